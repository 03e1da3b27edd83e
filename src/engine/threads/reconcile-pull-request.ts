import { GitHubError } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import type { Comment } from "../../core/thread/command.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { emptyDigest, endSession } from "../../core/thread/proposal.ts";
import { checkName } from "../../core/verdict/required-check.ts";
import type { Standing } from "../../core/verdict/standing.ts";
import { readPullRequest } from "../../github/pull-request.ts";
import { linkedIssues } from "../../markdown/linked-issues.ts";
import type { Delivery } from "../../store/deliveries.ts";
import { pendingDeliveries } from "../../store/deliveries.ts";
import { loadProposal } from "../../store/proposals.ts";
import type { Gate } from "../gate.ts";
import { People } from "../policy/people.ts";
import { readOwners } from "../policy/read-owners.ts";
import { Heads } from "../provenance/heads.ts";
import { readCommits } from "../provenance/read-head.ts";
import { followPushes } from "../provenance/trace-provenance.ts";
import { repairStatusComments, shutPullRequest } from "../publish/place.ts";
import { advance } from "./advance.ts";
import type { Heard } from "./conversation.ts";
import { Docket } from "./docket.ts";
import type { Outcome } from "./hear.ts";
import { answer, hear } from "./hear.ts";
import { Hearing } from "./hearing.ts";
import { judgePullRequest } from "./judge-pull-request.ts";
import { Pass } from "./pass.ts";
import type { PullRequestState } from "./pull-request-state.ts";
import { mayLeave, newPullRequestState, pullRequestId, threadOf } from "./pull-request-state.ts";
import { noteMerge, recordMerge } from "./record-merge.ts";
import { route } from "./route.ts";
import { savePullRequest } from "./save-pull-request.ts";

type Whereabouts = { head: Oid | null; name?: string; merged?: boolean };

/** One pass over a pull request: read, decide, record. Publishing is queued in the transaction that records. */
export async function reconcilePullRequest(gate: Gate, number: number): Promise<void> {
  const deliveries = await pendingDeliveries<ThreadNotice>(gate.db, {
    kind: "pull-request",
    repository: gate.repository,
    number,
  });
  const whereabouts: Whereabouts = { head: deliveries.map(({ notice }) => headOf(notice)).findLast(Boolean) ?? null };
  try {
    await reconcile(gate, number, deliveries, whereabouts);
  } catch (error) {
    if (!whereabouts.merged) await gate.commit(await shutPullRequest(gate, { number, ...whereabouts }, error));
    throw error;
  }
}

async function reconcile(
  gate: Gate,
  number: number,
  deliveries: Delivery<ThreadNotice>[],
  whereabouts: Whereabouts,
): Promise<void> {
  const { db, github, repository } = gate;
  const notices = deliveries.map(({ notice }) => notice);
  const stored = await loadProposal<PullRequestState>(db, pullRequestId(repository, number));
  const people = new People(github);
  const comment = notices.findLast((notice) => notice.kind === "commented")?.comment;
  if (comment && !comment.by.bot && comment.commands.some(({ name }) => name === "approve"))
    people.expect(comment.by.login);
  const readAt = gate.now();
  const live = await readPullRequest(github, number, whereabouts.head ?? stored?.trail?.head ?? null, (branch) =>
    mayLeave(branch, stored, notices),
  );
  const open = live.state === "OPEN";
  whereabouts.head = live.head;
  whereabouts.merged = live.state === "MERGED";
  if (whereabouts.merged && (await recordMerge(gate, live, stored, deliveries))) return;
  if (open && live.baseTip === null) throw new GitHubError("The base branch no longer exists");
  const pass = await Pass.begin(gate, number, { source: live, posts: live.posts, readAt }, deliveries, people);
  const place = { commit: live.head, name: checkName(live.base, live.defaultBranch.name, pass.inForce.policy) };
  whereabouts.name = place.name;

  const state = stored ?? newPullRequestState(repository, live);
  const base = { name: live.base, tip: live.baseTip ?? live.defaultBranch.tip };
  const heads = new Heads(pass, base, live.listed && { listed: live.listed, known: state.reading });
  const hearing = await Hearing.open(pass, state, {
    action: (digest) => heads.action(digest),
    owners: (paths) => readOwners(pass, base.tip, paths, state),
    empty: emptyDigest(`refs/heads/${live.base}`),
  });
  const docket = await Docket.open(pass, { ...threadOf(repository, live), objectives: state.objectives }, notices);
  const listener = route(
    docket,
    (command, one) => hearing.obey(command, one),
    () => state.digests,
  );
  // Whether a closed pull request is governed is found out only when it is reopened, and a denial has to wait for that.
  const waits = ({ commands }: Comment): boolean =>
    live.state === "CLOSED" && state.governed === null && commands.some(({ name }) => name === "deny");
  const heard = (await pass.conversation.unanswered()).filter(({ comment }) => !waits(comment));
  const outcomes: Outcome[] = [];
  const hearUntil = async (time: number): Promise<void> => {
    while (heard[0] && heard[0].comment.at < time) {
      outcomes.push(await hear(heard.shift() as Heard, listener));
    }
  };

  let standing: Standing | null = null;
  if (open) {
    const [pushes, reading] = await Promise.all([
      followPushes(gate, live, state.trail, notices),
      readCommits(heads, live, pass.inForce, state.reading),
    ]);
    const earlier = state.reading;
    state.reading = reading;
    state.claims = linkedIssues(live.body, `${github.repository.owner}/${github.repository.name}`);
    const passage = { pass, live, hearing, heads, pushes, earlier, notices };
    await advance(passage, hearUntil);
    await hearUntil(Number.POSITIVE_INFINITY);
    standing = await judgePullRequest(passage);
    state.base = live.base;
  } else {
    if (whereabouts.merged && stored) noteMerge(pass, live, state);
    endSession(state, live.state === "MERGED" ? "merged" : "closed", hearing.record);
    await hearUntil(Number.POSITIVE_INFINITY);
  }
  await docket.settle();
  await answer(pass, outcomes);

  const refresh = outcomes.some((outcome) => outcome.refresh);
  if (refresh || notices.some(({ kind }) => kind === "status-tampered")) {
    const repairs = await repairStatusComments(gate, number);
    pass.write((db) => gate.write(db, repairs));
  }
  // A merged layer of a stack names the branch below it again.
  await savePullRequest(pass, whereabouts.merged ? { ...live, base: state.base } : live, state, standing, {
    refresh,
    unseen: !stored,
  });
  // Who pushed is of use only once the pull request is open again.
  const kept = (notice: ThreadNotice): boolean =>
    notice.kind === "commented" ? waits(notice.comment) : !open && ["pushed", "opened"].includes(notice.kind);
  await pass.commit(deliveries.filter(({ notice }) => !kept(notice)));
}

function headOf(notice: ThreadNotice): Oid | null {
  return notice.kind === "pushed" ? notice.push.after : "head" in notice ? notice.head : null;
}
