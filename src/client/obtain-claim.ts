import { randomBytes } from "node:crypto";
import type { RestEndpointMethodTypes } from "@octokit/rest";
import type { ClientAction } from "../core/action/client-action.ts";
import { digest, sameDigest } from "../core/digest.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { replyMarker } from "../markdown/markers.ts";
import { type Check, describeDenials, listChecks } from "./checks.ts";
import { type Client, connect, type TargetOptions } from "./connect.ts";
import { Patience, Refusal, Timeout } from "./patience.ts";
import { publishable } from "./publishable.ts";

/** How long the App gets for an answer that needs no person. */
const ANSWER_MILLISECONDS = 60_000;
const FINAL = ["denied", "call-denied", "no-capability", "digest-mismatch"];

export interface Wanted {
  thread: number;
  action: ClientAction;
  /** In milliseconds. With 0, it leaves as soon as it is clear that a person is needed. */
  timeout: number;
  /** Where the App puts the check. */
  findCommit(client: Client): Promise<Oid>;
  /** The action's digest as things stand after the wait. */
  recompute(): Promise<Digest>;
}

interface Asking extends Wanted {
  client: Client;
  patience: Patience;
  commit: Oid;
  nonce: string;
  digest: Digest;
}

/** Proposes an action, waits for its approval and claims it. Returns only if this call, and no other, may execute it. */
export async function obtainClaim(target: TargetOptions, wanted: Wanted, say: Patience["say"]): Promise<Digest> {
  const { action, timeout } = wanted;
  const json = await publishable(action);
  const client = await connect(target);
  const patience = new Patience(timeout || ANSWER_MILLISECONDS, say);
  const commit = await patience.persist(() => wanted.findCommit(client));
  const nonce = randomBytes(16).toString("hex");
  const asking = { ...wanted, client, patience, commit, nonce, digest: digest(action) };

  const proposal = `/countersign propose ${nonce} ${commit}\n\n\`\`\`json\n${json}\n\`\`\``;
  const { revision } = await awaitApproval(asking, await postComment(asking, proposal));

  const current = await wanted.recompute();
  patience.renew(ANSWER_MILLISECONDS);
  const claim = `/countersign claim ${asking.digest}@${revision} ${nonce} ${current}`;
  const posted = await postComment(asking, claim);
  if (!sameDigest(current, asking.digest)) {
    throw new Refusal(
      `digest-mismatch: ${asking.digest} was approved, but the ${action.kind} is now ${current}. ` +
        "That voids the approval.",
    );
  }
  await awaitClaim(asking, posted);
  return asking.digest;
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
    if (check.conclusion === "success") return check;
    const { reasons, lines } = check.report;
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
