import type { ChainHead } from "../core/ledger/ledger-entry.ts";
import { type CheckAt, type Concluded, shownConclusion } from "../core/verdict/check-at.ts";
import { printReport, readReport } from "../core/verdict/report.ts";
import type { CheckOutput, Departure, PlacedStanding, StandingText } from "../core/verdict/standing.ts";
import { type Conclusion, passes, type Reason } from "../core/verdict/verdict.ts";
import { count, exact, linesWithin, list, paragraphs } from "./markdown.ts";
import { renderLead } from "./render-next-step.ts";
import { renderReasons, TITLES } from "./render-reason.ts";

const MARKS = { success: "✅", neutral: "👀", action_required: "⏳", failure: "❌" };
const MAX_SUMMARY_BYTES = 65_535;
const CUT = "The rest is left out.";

export function heading(conclusion: Conclusion, title: string): string {
  return `### ${MARKS[conclusion]} Countersign: ${title}`;
}

/** A text that gives the thing to do and the reasons, worst first, and nothing more. */
export function renderVerdict(reasons: Reason[], conclusion: Conclusion): StandingText {
  const title = titleOf(reasons);
  const summary = paragraphs(renderLead(reasons, conclusion), renderReasons(reasons));
  return { title, summary, statusComment: paragraphs(heading(conclusion, title), summary) };
}

export function titleOf(reasons: Reason[]): string {
  const reason = reasons[0] as Reason;
  if (reason.code === "no-criterion" && reason.unasked) return "Waiting for permission";
  if (reason.code === "authorized" && reason.basis !== "approval") return "Needs no approval";
  return reason.code === "authorized" && reason.selfApproved ? "Self-approved" : TITLES[reason.code];
}

const VOID = "so its verdict no longer holds for this commit";

/** What replaces the text of a standing at a place that its owner has left. */
export function renderDeparture(number: number, how: Departure, { reasons: [reason] }: Concluded): StandingText {
  const [title, why] = {
    closed: ["Closed without a merge", `#${number} was closed, ${VOID}`],
    merged: ["Merged, and good for no other merge", `#${number} was merged, ${VOID}`],
    moved: ["No longer proposed", `#${number} moved on to another commit, ${VOID}`],
    retargeted: ["No longer proposed", `#${number} has another base now, ${VOID}`],
    superseded: ["Asked for again", "the same call was proposed from a newer commit, which has its check now"],
    dequeued: ["No longer in the merge queue", `this merge group was taken out of the queue, ${VOID}`],
  }[how] as [string, string];
  const farewell = paragraphs(
    `### Countersign: ${title}`,
    "Reopening starts a new session, which needs a new approval.",
  );
  const summary = paragraphs("**Nothing is asked at this commit.**", `- \`${reason}\`: ${why}.`);
  return { title, summary, statusComment: how === "closed" ? farewell : undefined };
}

export function renderFloor(floored: boolean): StandingText {
  return {
    title: floored ? "The organization's required policy holds here" : "No required policy holds here any more",
    summary: "**Nothing is asked at this commit.** Agents' hooks and MCP proxies read this check.",
  };
}

type Member = Concluded & Pick<PlacedStanding, "number" | "standing">;

export function renderGroup(members: Member[], stray: string[], conclusion: Conclusion): StandingText {
  const strayed = stray.length > 0;
  const worst = members.find((one) => one.conclusion === conclusion);
  const line = ({ number, reasons, standing: { text, shows } }: Member): string =>
    `- #${number}: ${text.title} (${reasons.map((code) => `\`${code}\``).join(", ")})${shows ? `, \`${shows.digest}@${shows.revision}\`` : ""}`;
  const title = passes(conclusion)
    ? "Every pull request in the group passes"
    : `#${worst?.number}: ${worst?.standing.text.title}`;
  const next = passes(conclusion) ? "Nothing more is needed" : `Follow the check of #${worst?.number}`;
  return {
    title: strayed ? "The group holds other changes" : title,
    summary: paragraphs(
      `**${strayed ? "Update the branches, and queue them again" : next}.**`,
      strayed &&
        `- \`digest-mismatch\`: this merge group changes ${list(stray.slice(0, 10).map(exact))}${stray.length > 10 ? " and more" : ""} in a way that none of its pull requests does. Let those ahead merge, update the branches of the rest, and queue them again.`,
      `This merge group holds ${count(members.length, "pull request")}, and passes only while each of them does.`,
      linesWithin(members, line, 40_000),
    ),
  };
}

/** The reason that holds back everyone at a commit, or null if nothing does. */
export function renderSharedHead(numbers: number[]): string | null {
  return numbers.length === 0 ? null : renderVerdict([{ code: "shared-head", numbers }], "failure").summary;
}

type Speaker = Pick<PlacedStanding, "number" | "standing"> & Partial<Pick<PlacedStanding, "live">>;

/** The one check run for all who stand at a place. */
export function renderCheck(check: CheckAt<Speaker>): CheckOutput {
  const { reasons, shared } = check;
  const { number, standing, live } = check.speaker;
  const { text, lines, denials, proposal, signing, floored, execution, shows, button, detailsUrl } = standing;
  // A dispatch whose ref has moved leaves a run behind, which is never brought up to date.
  const asks = execution && live === false ? undefined : standing.asks;
  const sharing = renderSharedHead(shared);
  const summary = paragraphs(sharing, sharing && `The verdict on #${number}:`, text.summary);
  return {
    conclusion: shownConclusion(check),
    title: sharing ? TITLES["shared-head"] : text.title,
    summary: withReport(
      summary,
      printReport({ thread: number, reasons, lines, denials, asks, proposal, signing, floored, execution }),
    ),
    text: text.details,
    detailsUrl,
    shows,
    button,
  };
}

/** GitHub refuses a longer summary, and the run before it would then stand. Only whole lines go, so no span is left open. */
function withReport(summary: string, report: string): string {
  const whole = paragraphs(summary, report);
  if (Buffer.byteLength(whole) <= MAX_SUMMARY_BYTES) return whole;
  const room = MAX_SUMMARY_BYTES - Buffer.byteLength(paragraphs(" ", CUT, report));
  const kept = linesWithin(summary.split("\n"), String, room, () => CUT);
  return paragraphs(kept, report);
}

/** Adds the head above the summary's last line, which is the report for programs. */
export function withChainHead(output: CheckOutput, head: ChainHead | null): CheckOutput {
  if (head === null) return output;
  const { summary } = output;
  const at = summary.lastIndexOf("\n") + 1;
  const line = `Ledger head \`${head.hash}\`, entry ${head.seq}.`;
  return { ...output, summary: `${summary.slice(0, at)}${line}\n\n${summary.slice(at)}` };
}

/** Keeps the end, which has the ledger's head and the report for programs. A denial's reason may quote the arguments. */
export function redactedSummary(shown: string): string {
  const report = readReport(shown);
  const summary = report?.denials
    ? shown.slice(0, shown.trimEnd().lastIndexOf("\n") + 1) + printReport({ ...report, denials: undefined })
    : shown;
  const end = summary.lastIndexOf("\nLedger head `");
  return `This check showed arguments that have since been redacted.\n${summary.slice(end < 0 ? summary.lastIndexOf("\n") : end)}`;
}
