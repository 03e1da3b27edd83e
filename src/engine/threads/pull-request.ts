import { digest } from "../../core/digest.ts";
import { GitHubError } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import type { Contract } from "../../core/policy/contract.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { awaitsMergeRecord } from "../../core/thread/order.ts";
import type { StoredPullRequest } from "../../core/thread/state.ts";
import { checkName } from "../../core/verdict/standing.ts";
import { People } from "../policy/people.ts";
import { policyBefore, readPolicy } from "../policy/read-policy.ts";
import type { Commit, Ports } from "../ports.ts";
import { shutPullRequest } from "../publish/place.ts";
import { passOver, type Visit } from "./pass.ts";
import { type Found, PullRequestVisit } from "./pull-request-visit.ts";

/** The notices that tell of a pull request's life, as against talk about one that merged before the App came. */
const WITNESSED: ThreadNotice["kind"][] = ["opened", "pushed", "redirected", "merged"];

/** One pass over a pull request. When in doubt the gate is shut: a pass that fails fails the check until one succeeds. */
export async function reconcilePullRequest(ports: Ports, job: ThreadJob): Promise<Commit> {
  const { github, state } = ports;
  const { number } = job;
  const reached: { head: Oid | null; name?: string; merged?: boolean } = { head: null };
  // After a merge it is too late to shut, and the check would go on saying that the App had failed.
  ports.onFailure(async (error) => (reached.merged ? [] : shutPullRequest(ports, { number, ...reached }, error)));
  const deliveries = await state.pendingDeliveries<ThreadNotice>(job);
  const notices = deliveries.map(({ notice }) => notice);
  reached.head = notices.map(headOf).findLast(Boolean) ?? null;
  const stored = await state.loadPullRequest(number);

  const people = new People(github);
  const comment = notices.findLast((notice) => notice.kind === "commented")?.comment;
  if (comment && !comment.by.bot && comment.commands.some(({ name }) => name === "approve"))
    people.expect(comment.by.login);
  const readAt = ports.now();
  const hint = reached.head ?? stored?.trail?.head ?? null;
  const live = await github.readPullRequest(number, hint, (branch) => mayLeave(branch, stored, notices));
  Object.assign(reached, { head: live.head, merged: live.state === "MERGED" });

  const found = { job, live, stored, deliveries, people };
  const merge = live.state === "MERGED" && (await visitMerge(ports, found));
  if (merge) return passOver(ports, merge);
  if (live.state === "OPEN" && live.baseTip === null) throw new GitHubError("The base branch no longer exists");
  const inForce = await readPolicy(ports, live, readAt);
  reached.name = checkName(live.base, live.defaultBranch.name, inForce.policy);
  const visit = new PullRequestVisit(ports, found, inForce);
  return passOver(ports, live.state === "OPEN" ? visit.open() : visit.closed());
}

/** The pull request as it stood at its merge, with the base and the policy of that moment. Null if there is nothing to record. */
async function visitMerge(ports: Ports, found: Found): Promise<Visit | null> {
  const { github, state } = ports;
  const { live, stored, deliveries } = found;
  const witnessed = deliveries.filter(({ notice }) => WITNESSED.includes(notice.kind));
  const notices = witnessed.map(({ notice }) => notice);
  if (!awaitsMergeRecord(stored, live, notices)) return null;
  const { number, head } = live;
  const plain = live.base === live.defaultBranch.name && !mayLeave(live.base, stored, notices);
  // A merged layer of a stack names the branch below it again, not the one that it landed on.
  const stacked = plain ? null : await github.readStackBranch(number);
  const base = stacked ?? (stored && (live.lastRetargeted?.id ?? null) === stored.retargeted ? stored.base : live.base);
  const merge = await github.readLanded({ number, base, head });
  const methods = { rebaseMergeAllowed: merge.method === "rebase", mergeCommitAllowed: merge.method !== "squash" };
  const landed = { ...live, ...methods, base, baseTip: merge.tip, listed: null };
  const contract = stored?.session && stored.contract ? await state.loadDocument<Contract>(stored.contract) : null;
  let inForce = await policyBefore(ports, landed, { name: base, tip: merge.tip });
  // By now the last valid policy may be the one that this merge brought.
  if (inForce.invalid && contract) inForce = { ...inForce, policy: contract.policy, digest: digest(contract.policy) };
  const atMerge = contract && { at: merge.at, objectives: contract.objectives };
  return new PullRequestVisit(ports, { ...found, live: landed }, inForce, atMerge).merged(merge, witnessed);
}

function headOf(notice: ThreadNotice): Oid | null {
  return notice.kind === "pushed" ? notice.push.after : "head" in notice ? notice.head : null;
}

/** Whether a pull request that targets this branch may land on another: it last did, or it has been stacked since. */
function mayLeave(branch: string, stored: StoredPullRequest | null, notices: ThreadNotice[]): boolean {
  return (stored !== null && stored.base !== branch) || notices.some(({ kind }) => kind === "redirected");
}
