import type { ExecutionAction } from "../core/action/action.ts";
import { cut } from "../core/cut.ts";
import { digest } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import { withoutColours } from "../core/printable.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { count, joined } from "../markdown/markdown.ts";
import { callLine, exactJson, renderHidden } from "../markdown/render-arguments.ts";
import { renderCaller } from "../markdown/render-call.ts";
import { appsOwnLines, type Line, unmarked } from "./line.ts";
import { readCall } from "./read-call.ts";
import { objectsOf, readChanges } from "./read-changes.ts";
import type { Gated } from "./repositories.ts";
import { diffSince, showChanges, wholeDiff } from "./show-changes.ts";
import { captionOf, type InboxItem } from "./waiting.ts";

/** An action whose digest has been computed here, and is the check's. */
export interface Shown {
  /** What it is, in a few words. */
  scope: string;
  lines(): AsyncIterable<Line[]>;
  /** Where only what changed since the caller's approval is shown. */
  whole?: Shown;
  /** For right above the question, by when the start of `lines` has scrolled away. */
  recap?: Line[];
}

const KINDS = { pull_request: "Pull request", dispatch: "Dispatch", command: "Command", tool: "Tool call" };
const HEADING_COLUMNS = 68;
/** It leaves room for the question on a screen of 24 rows by 80. */
const RECAP_COLUMNS = 1200;

/** Null for a call whose arguments are not to be had. It throws if a pull request has another digest than its check. */
export async function showProposal(
  { client }: Gated,
  github: RepositoryConnection,
  item: InboxItem,
): Promise<Shown | null> {
  if (item.kind !== "pull_request") {
    const action = await readCall(client, item);
    const lines = async function* (): AsyncGenerator<Line[]> {
      yield showCall(action as ExecutionAction, item);
    };
    return action && { scope: "the exact arguments", lines, recap: recapOf(action, item) };
  }
  const { number, commit: head, approved } = item;
  const { action, earlier } = await readChanges(github, { number, head, appId: client.appId, approved });
  const computed = digest(action);
  if (computed !== item.digest) {
    throw new UserError(
      `Its changes have the digest ${computed}, but the check shows ${item.digest}. If it has just been changed, try again. Otherwise comment /countersign there.`,
    );
  }
  const newTexts = () => objectsOf(github).texts;
  const changes = `${count(action.changes.length, "changed file")} into ${action.base.replace("refs/heads/", "")}`;
  const why = { first: "", again: ", as you approved it before", changed: ", since what you approved cannot be found" };
  const whole = { scope: `the whole diff: ${changes}`, lines: () => showChanges(wholeDiff(action), newTexts) };
  if (!earlier) return { ...whole, scope: whole.scope + why[item.look] };
  const files = diffSince(earlier, action);
  const scope = `only what differs from the ${approved?.slice(0, 16)} that you approved: ${files.length} of ${changes}`;
  return { scope, lines: () => showChanges(files, newTexts), whole };
}

/** Whose it is, and why it waits. */
export function showHeading(item: InboxItem): Line[] {
  const { kind, draft, summary, reasons } = item;
  const { asks } = item.report;
  const title = kind === "pull_request" ? item.title : cut(captionOf(item), HEADING_COLUMNS);
  const isReason = (line: string): boolean => reasons.some((code) => line.startsWith(`- \`${code}\``));
  const isOverreach = (line: string): boolean => kind === "pull_request" && /^- `.*` is (HIGH|CRITICAL): /.test(line);
  const why = appsOwnLines(summary).filter((line) => isReason(line) || isOverreach(line));
  return [
    [`${KINDS[kind]}: ${title}`, "bold"],
    [joined(" · ", [asks?.agent && `by ${asks.agent}`, asks && `class ${asks.class.toUpperCase()}`, draft && "draft"])],
    ...why.map((line): Line => [unmarked(line), "dim"]),
  ];
}

function recapOf(action: ExecutionAction, { kind }: InboxItem): Line[] {
  const whole = callLine(action);
  const kept = cut(whole, RECAP_COLUMNS);
  const mark: Line = [
    `! CUT: that is only the start of ${count(whole.length, "character")}. All of it is above.`,
    "yellow",
  ];
  return [[""], [`${KINDS[kind]}: ${kept}`, "bold"], ...(kept.endsWith("…") ? [mark] : [])];
}

function showCall(action: ExecutionAction, { summary }: InboxItem): Line[] {
  const json = exactJson(action);
  const texts = (action.kind !== "workflow_dispatch" && action.show) || [];
  const warnings = [
    ...appsOwnLines(summary).filter((line) => /^(⚠️ \*\*)?This commit is /.test(line)),
    ...renderHidden(action).split("\n"),
    renderCaller(action),
    /(?<!\\)(\\\\)*\\\{/.test(json) ? "`\\{N × …}` stands for N of that character." : "",
  ];
  return [
    [""],
    ...json.split("\n").map((line): Line => [`  ${line}`]),
    ...texts.flatMap(({ name, text }): Line[] => {
      const plain = withoutColours(text);
      const note = plain === text ? "" : ", without its colours";
      const lines = plain.replace(/\n$/, "").split("\n");
      return [
        [""],
        [`The proposer's own text ${JSON.stringify(name)}${note}. Nothing checks that it is true:`, "yellow"],
        ...lines.map((line): Line => [`│ ${line}`]),
      ];
    }),
    ...warnings.filter(Boolean).map((line): Line => [`! ${unmarked(line)}`, "yellow"]),
  ];
}
