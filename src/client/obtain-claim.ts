import { randomBytes } from "node:crypto";
import type { RestEndpointMethodTypes } from "@octokit/rest";
import type { ClientAction } from "../core/action/client-action.ts";
import { digest, sameDigest } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { replyMarker } from "../markdown/markers.ts";
import { type Check, describeDenials, listChecks } from "./checks.ts";
import { type Client, connect, type Target } from "./connect.ts";
import { Refusal, type Standing, Timeout } from "./errors.ts";
import { findCommit } from "./find-place.ts";
import { Patience } from "./patience.ts";

/** How long the App gets for an answer that needs no person. */
const ANSWER_MILLISECONDS = 60_000;
const REPORT_MILLISECONDS = 5000;
const FINAL = ["denied", "call-denied", "no-capability", "digest-mismatch"];

export interface Wanted {
  action: ClientAction;
  /** The action's text for the thread. */
  json: string;
  issue?: number;
  publish: boolean;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** In milliseconds. With 0, it leaves as soon as it is clear that a person is needed. */
  timeout: number;
  signal?: AbortSignal;
  onProgress?(message: string, standing: Standing): void;
  /** The action as things stand after the wait. */
  recompute(): Promise<ClientAction>;
}

interface Asking extends Wanted {
  client: Client;
  patience: Patience;
  thread: number;
  commit: Oid;
  nonce: string;
  digest: Digest;
  /** Kept up to date, for whoever is told of progress or of a failure. */
  standing: Standing;
}

export interface Claim {
  digest: Digest;
  report(outcome: { exit: number } | { ok: boolean }): Promise<void>;
}

/** Proposes an action, waits for its approval and claims it. Returns only if this call, and no other, may execute it. */
export async function obtainClaim(target: Target, wanted: Wanted): Promise<Claim> {
  const { action, timeout, signal } = wanted;
  const named = digest(action);
  const standing: Standing = { digest: named, url: null, reasons: [], lines: [] };
  let awaited = "";
  const say = (text: string): void => {
    awaited = text;
    wanted.onProgress?.(text, structuredClone(standing));
  };
  const client = connect(target, signal);
  const patience = new Patience(timeout || ANSWER_MILLISECONDS, say, signal);
  try {
    const commit = await patience.persist(() => findCommit(client, action, wanted.publish));
    const thread = wanted.issue;
    if (thread === undefined) throw new UserError("Give --issue.");
    const nonce = randomBytes(16).toString("hex");
    const asking = { ...wanted, client, patience, thread, commit, nonce, digest: named, standing };
    await proposeAndClaim(asking);
    signal?.throwIfAborted();
    return { digest: named, report: (outcome) => report(target, asking, outcome) };
  } catch (caught) {
    const outOfTime = signal?.aborted && signal.reason?.name === "TimeoutError";
    const error = outOfTime
      ? new Timeout(`The time is up. ${awaited}`.trim())
      : signal?.aborted
        ? signal.reason
        : caught;
    throw error instanceof Refusal || error instanceof Timeout ? Object.assign(error, standing) : error;
  }
}

async function proposeAndClaim(asking: Asking): Promise<void> {
  const { action, json, nonce, commit, patience, standing } = asking;
  const proposal = await postComment(asking, `/countersign propose ${nonce} ${commit}\n\n\`\`\`json\n${json}\n\`\`\``);
  standing.url = proposal.html_url;
  const { revision } = await awaitApproval(asking, proposal);

  const current = digest(await asking.recompute());
  patience.renew(ANSWER_MILLISECONDS);
  const posted = await postComment(asking, `/countersign claim ${asking.digest}@${revision} ${nonce} ${current}`);
  if (!sameDigest(current, asking.digest)) {
    standing.reasons = ["digest-mismatch"];
    throw new Refusal(
      `digest-mismatch: ${asking.digest} was approved, but the ${action.kind} is now ${current}. ` +
        "That voids the approval.",
    );
  }
  await awaitClaim(asking, posted);
}

/** The wait's signal has no say here, since a call that was cancelled has an outcome too. */
async function report(target: Target, asking: Asking, outcome: Parameters<Claim["report"]>[0]): Promise<void> {
  const word = "exit" in outcome ? `exit=${outcome.exit}` : outcome.ok ? "ok" : "error";
  const client = connect(target, AbortSignal.timeout(REPORT_MILLISECONDS));
  const patience = new Patience(REPORT_MILLISECONDS, () => {});
  await postComment({ ...asking, client, patience }, `/countersign done ${asking.digest} ${asking.nonce} ${word}`);
}

async function awaitApproval(asking: Asking, proposal: Posted): Promise<Check> {
  const { patience, timeout } = asking;
  for (;;) {
    const check = ownPending(asking, await readChecks(asking));
    if (!check) {
      await heedReply(asking, proposal);
      await patience.pause(`App ${asking.client.appId} has not answered ${proposal.html_url} yet.`);
      continue;
    }
    const { reasons, lines } = check.report;
    Object.assign(asking.standing, { reasons, lines });
    if (check.conclusion === "success") return check;
    const offer = lines.length > 0 ? `\nTo approve, comment on ${proposal.html_url} with:\n${lines.join("\n")}` : "";
    if (reasons.some((code) => FINAL.includes(code))) throw new Refusal(describe(check) + offer);
    if (timeout === 0) throw new Timeout(`Not approved yet. Once it is, run this again. ${describe(check)}${offer}`);
    await patience.pause(describe(check) + offer);
  }
}

async function awaitClaim(asking: Asking, claim: Posted): Promise<void> {
  for (;;) {
    const checks = await readChecks(asking);
    if (checks.some(({ report }) => report.execution?.claim === asking.nonce)) return;
    ownPending(asking, checks);
    await heedReply(asking, claim);
    await asking.patience.pause("It is approved, and the App has yet to confirm the claim.");
  }
}

/** What the App has said of this action in this thread, newest first. */
async function readChecks({ client, patience, commit, action, digest, thread }: Asking): Promise<Check[]> {
  const checks = await patience.persist(() => listChecks(client, commit, `countersign/${action.kind}`));
  return checks.filter((check) => check.digest === digest && check.report.thread === thread);
}

/** The check that answers this request, if there is one yet. Throws if the request can no longer win. */
function ownPending({ nonce }: Asking, checks: Check[]): Check | undefined {
  const own = checks.find(({ report }) => report.execution?.requests.includes(nonce));
  const stage = own?.report.execution?.stage;
  if (!own || (stage === "pending" && own === checks[0])) return own;
  const cause =
    stage === "claimed" || stage === "consumed"
      ? "Another caller claimed the approval"
      : "This request has ended, or a later one took its place";
  throw new Refusal(`${cause}. Propose it again.`);
}

function describe({ title, report }: Check): string {
  return [`${title} (${report.reasons.join(", ")})`, ...describeDenials(report.denials)].join("\n");
}

type Posted = RestEndpointMethodTypes["issues"]["createComment"]["response"]["data"];

/** Posts a comment whose text is unique. If the answer is lost, it looks for the comment before it sends it again. */
function postComment({ client, patience, thread }: Asking, body: string): Promise<Posted> {
  const { octokit, repository } = client;
  const issue = { ...repository, issue_number: thread };
  let sent = false;
  return patience.persist(async () => {
    const earlier = sent ? await octokit.paginate(octokit.issues.listComments, { ...issue, per_page: 100 }) : [];
    sent = true;
    const found = earlier.find((comment) => comment.body === body);
    return found ?? (await octokit.issues.createComment({ ...issue, body })).data;
  });
}

/** The App replies to a comment only to refuse it. */
async function heedReply({ client, patience, thread }: Asking, to: Posted): Promise<void> {
  const { octokit, repository, appId } = client;
  const marker = replyMarker(`comment/${to.id}`);
  // A minute early, because `since` may leave out the second that it names.
  const since = new Date(Date.parse(to.created_at) - 60_000).toISOString();
  const query = { ...repository, issue_number: thread, since, per_page: 100 };
  const comments = await patience.persist(() => octokit.paginate(octokit.issues.listComments, query));
  const reply = comments.find((one) => one.performed_via_github_app?.id === appId && one.body?.startsWith(marker));
  if (reply?.body) throw new Refusal(reply.body.slice(marker.length).trim());
}
