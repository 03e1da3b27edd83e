/** What a reviewer's comment says, and what became of it. */
import { type Check, listChecks } from "../client/checks.ts";
import type { Client } from "../client/connect.ts";
import { Timeout } from "../client/errors.ts";
import { Patience } from "../client/patience.ts";
import { UserError } from "../core/errors.ts";
import type { Command } from "../core/thread/command.ts";
import { PRINTED_DIGITS } from "../core/verdict/next-step.ts";
import { replyMarker } from "../markdown/markers.ts";
import { parseCommands } from "../markdown/parse-commands.ts";
import type { Waiting } from "./waiting.ts";

const ANSWER_MILLISECONDS = 30_000;
/** The App's reaction and its check are written by two jobs, in either order. */
const LOOKS_AFTER_REACTION = 6;
const LINES = ["approve", "allow", "waive", "accept", "revoke"];

/** The one command of a `--line`. A `/waive` may leave out the digest. */
export function commandOf(line: string): Command {
  const [command, ...others] = parseCommands(bound(line, `${"0".repeat(64)}@1`));
  if (command?.name === "malformed") throw new UserError(`${JSON.stringify(line)} is no command: ${command.problem}.`);
  if (command && others.length === 0 && /^\/[a-z]+( .*\S)?$/.test(line) && LINES.includes(command.name)) return command;
  throw new UserError(`--line takes one line that starts with /${LINES.join(", /")}.`);
}

function bound(line: string, reference: string): string {
  return line.replace(/^\/approve(?=( session)?$)|^\/waive \S+$/, `$& ${reference}`);
}

/** The lines to post: those `given`, or else the check's. Each names the whole digest, and no other. */
export function linesFor({ lines, digest, revision }: Waiting, given?: string[]): string[] {
  const reference = `${digest}@${revision}`;
  const allows = lines.filter((line) => line.startsWith("/allow "));
  if (!given && !lines.some((line) => line.startsWith("/approve "))) return [];
  return (given ?? [...allows, "/approve"]).map((line) =>
    bound(line.replace(/ [0-9a-f]{12,64}@\d+(?=( session)?$)/, ""), reference),
  );
}

/** A proposal, or a draft, which has no revision and no lines. */
export type Digested = Pick<Waiting, "digest"> & Partial<Pick<Waiting, "revision" | "lines">>;

/** What `--digest` takes for it. A check prints the whole digest once an earlier one has had the same first digits. */
export function referenceTo({ digest, revision, lines = [] }: Digested): string {
  const prefix = lines.some((line) => line.includes(digest)) ? digest : digest.slice(0, PRINTED_DIGITS);
  return revision === undefined ? prefix : `${prefix}@${revision}`;
}

/** The whole digest is posted in place of what was `given`, so the App cannot tell that that fits an earlier one too. */
export function isNamedBy(given: string, one: Digested): boolean {
  const [prefix = "", revision] = given.split("@");
  const [least = "", current] = referenceTo(one).split("@");
  return one.digest.startsWith(prefix) && prefix.length >= least.length && (revision ?? current) === current;
}

/** Whether every line that names a digest names this proposal as it stands. */
export function areFor({ digest, revision }: Waiting, given: string[]): boolean {
  return given.every((line) => {
    const command = parseCommands(line)[0];
    const named = command && "reference" in command && command.reference;
    return !named || (digest.startsWith(named.prefix) && named.revision === revision);
  });
}

/** A denial that names a call's digest leaves the rest of its thread alone. */
export function denialOf({ kind, digest }: Waiting, reason: string): string {
  if (kind !== "pull_request") return `/deny ${digest.slice(0, 16)} ${reason}`.trim();
  return /^[0-9a-f]{12}/i.test(reason) ? `/deny - ${reason}` : `/deny ${reason}`.trim();
}

export interface Outcome {
  comment: number;
  /** The check that followed the comment. */
  check?: Check;
  /** The App's reply, in Markdown. */
  reply?: string;
  /** The comment has a 👍. */
  obeyed: boolean;
}

/** Posts once, and waits a short while for the App's answer. */
export async function post(client: Client, number: number, body: string, item?: Waiting): Promise<Outcome> {
  const { octokit, repository, appId } = client;
  const thread = { ...repository, issue_number: number };
  const { data: posted } = await octokit.issues.createComment({ ...thread, body });
  const outcome: Outcome = { comment: posted.id, obeyed: false };
  const patience = new Patience(client, ANSWER_MILLISECONDS, () => {});
  const look = async (): Promise<void> => {
    outcome.check = item && (await readLaterCheck(client, item));
    if (outcome.check?.report.reasons.includes("authorized")) return;
    const since = { ...thread, since: posted.created_at, per_page: 100 };
    const comments = await octokit.paginate(octokit.issues.listComments, since);
    const marker = replyMarker(`comment/${posted.id}`);
    const reply = comments.find((one) => one.performed_via_github_app?.id === appId && one.body?.startsWith(marker));
    outcome.reply = reply?.body?.slice(marker.length).trim();
    outcome.obeyed = Boolean(comments.find(({ id }) => id === posted.id)?.reactions?.["+1"]);
  };
  try {
    for (let looks = item ? LOOKS_AFTER_REACTION : 1; looks > 0; looks -= Number(outcome.obeyed)) {
      await patience.pause("");
      await patience.persist(look);
      if (outcome.check || outcome.reply) break;
    }
  } catch (error) {
    if (!(error instanceof Timeout)) throw error;
  }
  return outcome;
}

/** A call's run is brought up to date in place, so it is told from the earlier one by what it says. */
async function readLaterCheck(client: Client, { commit, kind, run, report }: Waiting): Promise<Check | undefined> {
  const isOwn = (check: Check): boolean =>
    check.report.thread === report.thread &&
    check.report.proposal === report.proposal &&
    Boolean(check.report.execution) === (kind !== "pull_request");
  const check = (await listChecks(client, commit, undefined, isOwn)).find(isOwn);
  return check && (check.id > run || JSON.stringify(check.report) !== JSON.stringify(report)) ? check : undefined;
}
