import { randomBytes } from "node:crypto";
import type { RestEndpointMethodTypes } from "@octokit/rest";
import type { ClientAction } from "../core/action/client-action.ts";
import { digest, sameDigest } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import { siteOfApi } from "../core/github-site.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { printable } from "../core/printable.ts";
import { replyMarker } from "../markdown/markers.ts";
import { renderSigning } from "../markdown/render-signing.ts";
import { type Check, describeDenials, listChecks } from "./checks.ts";
import { type Client, connect, type Target } from "./connect.ts";
import { Refusal, type Standing, Timeout } from "./errors.ts";
import { findCommit } from "./find-commit.ts";
import { findThread } from "./find-thread.ts";
import { ANSWER_MILLISECONDS, Patience } from "./patience.ts";

const REPORT_MILLISECONDS = 5000;
const FINAL = ["denied", "call-denied", "no-capability", "digest-mismatch"];
const FOR_A_PERSON = ["approval-needed", "no-criterion", "denied"];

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
  isAnswered?: boolean;
}

export interface Claim {
  digest: Digest;
  ticket: { digest: string; thread: number; nonce: string };
  report(outcome: { exit: number } | { ok: boolean }): Promise<void>;
}

/** Proposes an action, waits for its approval and claims it. Returns only if this call, and no other, may execute it. */
export async function obtainClaim(target: Target, wanted: Wanted): Promise<Claim> {
  const { action, timeout, signal } = wanted;
  const { owner, repo } = target.repository;
  const named = digest(action);
  const standing: Standing = { digest: named, url: null, reasons: [], lines: [] };
  let awaited = "";
  const say = (text: string): void => {
    awaited = text;
    wanted.onProgress?.(text, structuredClone(standing));
  };
  const client = connect(target, signal);
  const patience = new Patience(client, timeout || ANSWER_MILLISECONDS, say, signal);
  try {
    const commit = await patience.persist(() => findCommit(client, action, wanted.publish));
    const thread = wanted.issue ?? (await patience.persist(() => findThread(client, action.session, wanted, signal)));
    const nonce = randomBytes(16).toString("hex");
    const asking = { ...wanted, client, patience, thread, commit, nonce, digest: named, standing };
    if (action.session !== undefined)
      await standBy(asking, `${siteOfApi(target.api).web}/${owner}/${repo}/issues/${thread}`);
    await proposeAndClaim(asking);
    signal?.throwIfAborted();
    const ticket = { digest: named, thread, nonce };
    return { digest: named, ticket, report: (outcome) => report(target, ticket, outcome) };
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
  const proposal = await postComment(
    asking,
    `/countersign propose ${nonce} ${commit} unfinished\n\n\`\`\`json\n${json}\n\`\`\``,
  );
  standing.url = proposal.html_url;
  const { revision } = await awaitApproval(asking, proposal);

  Object.assign(standing, { reasons: [], lines: [] });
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
export async function report(
  target: Target,
  ticket: Claim["ticket"],
  outcome: Parameters<Claim["report"]>[0],
): Promise<void> {
  if ("exit" in outcome && outcome.exit !== outcome.exit >>> 0) throw new UserError("`exit` has to be an exit code.");
  const word = "exit" in outcome ? `exit=${outcome.exit}` : outcome.ok ? "ok" : "error";
  const client = connect(target, AbortSignal.timeout(REPORT_MILLISECONDS));
  const patience = new Patience(client, REPORT_MILLISECONDS, () => {});
  await postComment({ ...ticket, client, patience }, `/countersign done ${ticket.digest} ${ticket.nonce} ${word}`);
}

/**
 * While this session's earlier request for the same call waits for a person, another would only add a comment. This
 * grants nothing: whatever comes of it, the caller goes on to propose and claim under a nonce of its own.
 */
async function standBy(asking: Asking, url: string): Promise<void> {
  for (;;) {
    const [check] = await readChecks(asking, () => true);
    if (check?.report.execution?.stage !== "pending") return;
    if (!check.report.reasons.some((code) => FOR_A_PERSON.includes(code))) return;
    asking.standing.url = url;
    await waitOn(asking, check);
  }
}

async function awaitApproval(asking: Asking, proposal: Posted): Promise<Check> {
  for (;;) {
    const checks = await readChecks(asking, (one) => answers(one, asking));
    const check = ownPending(asking, checks);
    if (check?.conclusion === "success") return check;
    if (check) await waitOn(asking, check);
    else {
      const later = (await heedReply(asking, proposal)).filter(
        ({ id, user }) => id > proposal.id && user?.id !== proposal.user?.id,
      );
      // The run that answered this request may have been written over before it was seen.
      const answered = checks[0]?.report.execution?.requests ?? [];
      if (later.some(({ body }) => answered.some((nonce) => body?.startsWith(`/countersign propose ${nonce}`))))
        throw new Refusal("Another account's request took this one's place. Propose it again.");
      await asking.patience.pause(
        `It is proposed, and App ${asking.client.appId} has yet to answer ${proposal.html_url}`,
      );
    }
  }
}

/** Pauses over a check that has not passed. Throws if waiting is of no use, or is not wanted. */
async function waitOn({ patience, timeout, standing }: Asking, check: Check): Promise<void> {
  const { reasons, lines, signing } = check.report;
  Object.assign(standing, { reasons, lines });
  const steps = [renderSigning(signing?.thread), `To approve, comment on ${standing.url} with:`, ...lines];
  const broken = reasons.includes("policy-invalid");
  const way = broken ? describeRepair(check, standing) : lines.length > 0 ? steps : [];
  const said = [describe(check), ...way].filter(Boolean).join("\n");
  if (reasons.some((code) => FINAL.includes(code))) throw new Refusal(said);
  const until = broken ? "Once the policy can be used" : "Not approved yet. Once it is";
  if (timeout === 0) throw new Timeout(`${until}, run this again. ${said}`);
  await patience.pause(said);
}

/** Only the App knows which policy it is, and what is wrong with it. */
function describeRepair({ summary }: Check, { url }: Standing): string[] {
  const [, cause = "the policy has to be repaired."] = /^- `policy-invalid`: (.*)/m.exec(summary) ?? [];
  return [`No approval clears this: ${printable(cause)}`, `The details are at ${url}`];
}

async function awaitClaim(asking: Asking, claim: Posted): Promise<void> {
  const isWon = ({ report: { execution } }: Check): boolean =>
    [execution?.claim, ...(execution?.claims ?? [])].includes(asking.nonce);
  for (;;) {
    const checks = await readChecks(asking, (one) => isWon(one) || answers(one, asking));
    if (checks.some(isWon)) return;
    ownPending(asking, checks);
    await heedReply(asking, claim);
    await asking.patience.pause("It is approved, and the App has yet to confirm the claim.");
  }
}

/** What the App has said of this action in this thread, newest first, at least as far back as a check that is `sought`. */
async function readChecks(asking: Asking, sought: (check: Check) => boolean): Promise<Check[]> {
  const { client, patience, commit, action, digest, thread } = asking;
  const concerns = (check: Check): boolean => check.digest === digest && check.report.thread === thread;
  const list = () => listChecks(client, commit, `countersign/${action.kind}`, (one) => concerns(one) && sought(one));
  return (await patience.persist(list)).filter(concerns);
}

function answers({ report }: Check, { nonce }: Asking): boolean {
  return report.execution?.requests.includes(nonce) ?? false;
}

/** The check that answers this request, if there is one yet. Throws if the request can no longer win. */
function ownPending(asking: Asking, checks: Check[]): Check | undefined {
  const own = checks.find((check) => answers(check, asking));
  const stage = own?.report.execution?.stage;
  // A run that has no conclusion yet is written over, so a later request can leave no trace of this one.
  if (!own && !(asking.isAnswered && checks.length > 0)) return undefined;
  asking.isAnswered = true;
  if (stage === "pending" && own === checks[0]) return own;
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
function postComment(
  { client, patience, thread }: Pick<Asking, "client" | "patience" | "thread">,
  body: string,
): Promise<Posted> {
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

/** The App replies to a comment only to refuse it. If it has not, this gives the comments from about then on. */
async function heedReply({ client, patience, thread }: Asking, to: Posted): Promise<Posted[]> {
  const { octokit, repository, appId } = client;
  const marker = replyMarker(`comment/${to.id}`);
  // A minute early, because `since` may leave out the second that it names.
  const since = new Date(Date.parse(to.created_at) - 60_000).toISOString();
  const query = { ...repository, issue_number: thread, since, per_page: 100 };
  const comments = await patience.persist(() => octokit.paginate(octokit.issues.listComments, query));
  const reply = comments.find((one) => one.performed_via_github_app?.id === appId && one.body?.startsWith(marker));
  if (reply?.body) throw new Refusal(reply.body.slice(marker.length).trim());
  return comments;
}
