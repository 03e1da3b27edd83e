import { digest } from "../../core/digest.ts";
import type { EventOf } from "../../core/ledger/events.ts";
import { isAgent } from "../../core/policy/agents.ts";
import type { Contract } from "../../core/policy/contract.ts";
import { policyObstacles } from "../../core/policy/in-force.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { emptyDigest, endSession } from "../../core/thread/proposal.ts";
import { checkName } from "../../core/verdict/required-check.ts";
import { REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { readLanded } from "../../github/landed.ts";
import { readStackBranch } from "../../github/pull-request.ts";
import { linkedIssues } from "../../markdown/linked-issues.ts";
import { renderBypassedMerge } from "../../markdown/render-bypass.ts";
import type { Delivery } from "../../store/deliveries.ts";
import { loadDocument } from "../../store/ledger/documents.ts";
import { enqueue } from "../../store/queue/queue.ts";
import type { Gate } from "../gate.ts";
import { readOwners } from "../policy/read-owners.ts";
import { policyBefore, readProposedPolicy } from "../policy/read-policy.ts";
import type { LivePullRequest } from "../ports.ts";
import { Heads } from "../provenance/heads.ts";
import { readCommits } from "../provenance/read-head.ts";
import { followPushes, heritageWrites } from "../provenance/trace-provenance.ts";
import type { Passage } from "./advance.ts";
import { advance } from "./advance.ts";
import { Docket } from "./docket.ts";
import type { Outcome } from "./hear.ts";
import { answer, hear } from "./hear.ts";
import { Hearing } from "./hearing.ts";
import { Pass } from "./pass.ts";
import type { PullRequestState } from "./pull-request-state.ts";
import { mayLeave, newPullRequestState, threadOf } from "./pull-request-state.ts";
import { route } from "./route.ts";
import { savePullRequest } from "./save-pull-request.ts";

/** The notices that tell of a pull request's life, as against talk about one that merged before the App came. */
const WITNESSED: ThreadNotice["kind"][] = ["opened", "pushed", "redirected", "merged"];

/**
 * The one pass that judges a merged pull request as it stood at the merge, and records what landed. It leaves the job
 * due, for whatever was said since. False if there is nothing to record.
 */
export async function recordMerge(
  gate: Gate,
  found: LivePullRequest,
  stored: PullRequestState | null,
  deliveries: Delivery<ThreadNotice>[],
): Promise<boolean> {
  const { db, github, repository } = gate;
  const { number } = found;
  const state = stored ?? newPullRequestState(repository, found);
  const witnessed = deliveries.filter(({ notice }) => WITNESSED.includes(notice.kind));
  if (state.merged || (state.trail === null && witnessed.length === 0) || isLeftAlone(state, found, witnessed))
    return false;

  const notices = witnessed.map(({ notice }) => notice);
  const plain = found.base === found.defaultBranch.name && !mayLeave(found.base, state, notices);
  // A merged layer of a stack names the branch below it again, not the one that it landed on.
  const stacked = plain ? null : await readStackBranch(github, number);
  const target = stacked ?? ((found.lastRetargeted?.id ?? null) === state.retargeted ? state.base : found.base);
  const merge = await readLanded(github, { number, base: target, head: found.head });
  const base = { name: target, tip: merge.tip };
  const live = {
    ...found,
    base: target,
    baseTip: merge.tip,
    rebaseMergeAllowed: merge.method === "rebase",
    mergeCommitAllowed: merge.method !== "squash",
  };
  const contract = state.session && state.contract ? await loadDocument<Contract>(db, state.contract) : null;
  let inForce = await policyBefore(gate, live, base);
  // By now the last valid policy may be the one that this merge brought.
  if (inForce.invalid && contract) inForce = { ...inForce, policy: contract.policy, digest: digest(contract.policy) };

  const pass = await Pass.begin(gate, number, { inForce, posts: live.posts }, deliveries);
  const heads = new Heads(pass, base);
  const hearing = await Hearing.open(pass, state, {
    action: (one) => heads.action(one),
    owners: (paths) => readOwners(pass, base.tip, paths, state),
    empty: emptyDigest(`refs/heads/${target}`),
  });
  // Until the merge the thread was open, and a command in it may have been for a dispatch, a program or a tool call.
  const thread = { ...threadOf(repository, live), open: true, objectives: state.objectives };
  const docket = await Docket.open(pass, thread, []);
  const listener = route(
    docket,
    (command, one) => hearing.obey(command, one),
    () => state.digests,
  );
  const heard = await pass.conversation.unanswered();
  const outcomes: Outcome[] = [];
  // A comment from the very second of the merge may have come after it.
  const hearUntil = async (time: number): Promise<void> => {
    for (const one of heard.splice(0, heard.filter(({ comment }) => comment.at < Math.min(time, merge.at)).length))
      outcomes.push(await hear(one, listener));
  };

  const followed = await followPushes(gate, live, state.trail, notices);
  // The branch is often deleted or used again after the merge.
  const pushes = { ...followed, stray: followed.stray.filter(({ at }) => at < merge.at) };
  const earlier = state.reading;
  state.reading = await readCommits(heads, live, inForce, earlier);
  if (!contract) state.claims = linkedIssues(live.body, `${github.repository.owner}/${github.repository.name}`);
  // The merge itself closes the issues of its objectives.
  const passage = { pass, live, hearing, heads, pushes, earlier, notices, objectives: contract?.objectives };
  await advance(passage, hearUntil);
  await hearUntil(merge.at);
  if (state.governed || state.reading.mergeBase === null) await judge(passage, merge);
  else noteMerge(pass, live, state);
  const heirs = await heritageWrites(gate, live, state.provenance?.traces ?? [], inForce.policy, merge);
  pass.write((db) => gate.write(db, heirs));
  endSession(state, "merged", hearing.record);
  state.approvals = [];
  state.merged = true;

  thread.open = false;
  for (const execution of docket.pending) await docket.resume(await docket.caseOf(execution));
  await docket.settle();
  await answer(pass, outcomes);
  await savePullRequest(pass, live, state, null);
  pass.write((db, now) => enqueue(db, { kind: "pull-request", repository, number }, now));
  await pass.commit(witnessed);
  return true;
}

/** A person's pull request, merged as the App last saw it. */
function isLeftAlone(state: PullRequestState, live: LivePullRequest, witnessed: Delivery<ThreadNotice>[]): boolean {
  const unchanged =
    state.trail?.head === live.head && witnessed.every(({ notice }) => !["pushed", "redirected"].includes(notice.kind));
  const redirected =
    (live.lastRetargeted !== null && live.base !== state.base) || (live.lastReopened?.id ?? null) !== state.reopened;
  return state.governed === null && unchanged && !redirected && Boolean(state.reading?.mergeBase);
}

/** Records, once, that an agent merged a pull request that was not governed. */
export function noteMerge(pass: Pass, { head, merge: { by, commit } }: LivePullRequest, state: PullRequestState): void {
  if (state.merged || state.governed || !by || !isAgent(by, pass.inForce.policy)) return;
  pass.recorder(state.id)({ type: "noted", how: "merge", by, head, commit });
  state.merged = true;
}

async function judge(
  { pass, live, hearing, heads }: Passage,
  merge: Awaited<ReturnType<typeof readLanded>>,
): Promise<void> {
  const { proposal: state, record } = hearing;
  const { policy, invalid } = pass.inForce;
  const reading = state.reading as Reading;
  const action = state.digest && (await heads.action(state.digest));
  const proposed = await readProposedPolicy(pass.gate, live, reading.mergeBase, action);
  const obstacles = [...policyObstacles(pass.inForce, action, proposed), reading.obstacle, reading.conflict].filter(
    (one) => one !== null,
  );
  state.decided = null;
  const { verdict } = await hearing.decide(live.head, { governed: true, obstacles }, merge.at);
  state.unproved = verdict.reasons.flatMap((one) => (one.code === "obligation-open" ? [one.obligation.id] : []));

  const { digest, session, revision } = state;
  const required = checkName(live.base, live.defaultBranch.name, policy) === REQUIRED_CHECK;
  const observed = policy.mode === "observe" && invalid === null;
  const merged: EventOf<"merged"> = {
    type: "merged",
    ...merge,
    head: live.head,
    binding: digest && session && { digest, session, revision },
    authorized: verdict.outcome === "success",
    required,
  };
  record(merged);
  if (merged.authorized || !required) return;
  const reasons = [...new Set(verdict.reasons.map(({ code }) => code))];
  record({ type: "bypassed", how: "merge", by: merge.by, commit: merge.commit, digest, reasons, observed });
  if (!observed) pass.conversation.announce("bypassed", renderBypassedMerge(merged, live.base, verdict));
}
