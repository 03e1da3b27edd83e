import type { Oid } from "../../core/ids.ts";
import type { Job, ThreadJob } from "../../core/jobs.ts";
import { isNoCommit } from "../../core/provenance/trail.ts";
import { checkName, gatesSeveral } from "../../core/verdict/required-check.ts";
import type { Standing } from "../../core/verdict/standing.ts";
import { readGreens } from "../../github/checks.ts";
import { readAncestor } from "../../github/comparison.ts";
import { readCommitsEverProposed, readMovesSince, readPullsSince } from "../../github/past-heads.ts";
import { readPolicySource } from "../../github/repository.ts";
import { GROUP_GONE } from "../../markdown/render-group.ts";
import { renderDeparture, renderUnevaluated } from "../../markdown/render-standing.ts";
import { knowsCheckRun } from "../../store/check-runs.ts";
import { saveCheck } from "../../store/checks.ts";
import { enqueue, enqueueAll } from "../../store/queue/queue.ts";
import { findStandings, saveStanding } from "../../store/standings.ts";
import type { Db } from "../../store/tables.ts";
import type { Gate } from "../gate.ts";
import { modeInDoubt, readPolicy } from "../policy/read-policy.ts";
import type { Green, ListedPull, Move } from "../ports.ts";
import { pullRequestId } from "../threads/pull-request-state.ts";

const GROUP_BRANCH = /^refs\/heads\/gh-readonly-queue\/(.+)\/pr-\d+-[0-9a-f]+$/;

interface Listing {
  pulls: ListedPull[];
  moves: Move[];
}

/** A green goes to the job that has to judge it again, or gives way to a standing that withdraws it. */
type Fate = { judge: ThreadJob | Extract<Job, { kind: "group" }> } | { withdrawal: Standing };

/**
 * A restored database knows nothing of the greens that were published after `since`, and a new pull request at such a
 * commit would inherit one. This looks at every commit that can have been proposed since then.
 */
export async function withdrawForgottenGreens(gate: Gate, since: number): Promise<void> {
  const { github, repository } = gate;
  const pulls = await readPullsSince(github, since);
  if (pulls.length === 0) return;
  const moves = await readMovesSince(github, since);
  const listing = { pulls, moves };
  await settleGreens(gate, listing, [
    ...pulls.map(({ head }) => head.sha),
    ...moves.flatMap(({ before, after }) => [before, after]).filter(isCommit),
  ]);
  const open = pulls.filter(({ state }) => state === "open");
  await enqueueAll(
    gate.db,
    open.map(({ number }) => ({ kind: "pull-request", repository, number })),
    gate.now(),
  );

  // Forks cost the most and come last, so that a failure there leaves no other green standing.
  const forked: Oid[][] = [];
  for (const pull of pulls.filter(({ head }) => head.repo?.id !== repository)) {
    forked.push(await readCommitsEverProposed(github, pull));
  }
  await settleGreens(gate, listing, forked.flat());
}

async function settleGreens(gate: Gate, listing: Listing, commits: Oid[]): Promise<void> {
  const greens = await readGreens(gate.github, gate.appId, [...new Set(commits)]);
  if (greens.length === 0) return;
  const hasLanded = await readLanding(gate, listing.pulls);
  for (const green of greens) {
    const fate = fateOf(gate.repository, green, listing);
    if ("withdrawal" in fate && (await hasLanded(green))) continue;
    await gate.db.transaction().execute((db) => adopt(db, gate, green, fate));
  }
}

/** As after any merge, a green stays if its commit has landed and no other gated branch could take it. */
async function readLanding(gate: Gate, pulls: ListedPull[]): Promise<(green: Green) => Promise<boolean>> {
  const readAt = gate.now();
  const source = await readPolicySource(gate.github);
  const { policy } = await readPolicy(gate, source, readAt);
  return async ({ commit, name }) => {
    if (source === null || gatesSeveral(policy)) return false;
    const { name: defaultBranch, tip } = source.defaultBranch;
    const isGatedBy = (branch: string): boolean => checkName(branch, defaultBranch, policy) === name;
    if (pulls.some(({ merged_at, head, base }) => merged_at !== null && head.sha === commit && isGatedBy(base.ref)))
      return true;
    return isGatedBy(defaultBranch) && (await readAncestor(gate.github, commit, tip)) !== null;
  };
}

/** A branch that does not exist is at an id of zeros. */
function isCommit(id: Oid): boolean {
  return !isNoCommit(id);
}

function fateOf(repository: number, { commit, number }: Green, { pulls, moves }: Listing): Fate {
  const open = pulls.find(({ state, head }) => state === "open" && head.sha === commit);
  if (open) return { judge: { kind: "pull-request", repository, number: open.number } };
  const group = moves.find(({ ref, before, after }) => GROUP_BRANCH.test(ref) && [before, after].includes(commit));
  if (group?.after === commit) {
    return { judge: { kind: "group", repository, base: GROUP_BRANCH.exec(group.ref)?.[1] as string, commit } };
  }
  if (group) return { withdrawal: GROUP_GONE };
  const ended = pulls.find((one) => one.number === number && one.head.sha === commit);
  return { withdrawal: renderDeparture(number, !ended ? "moved" : ended.merged_at === null ? "closed" : "merged") };
}

/** Records the green, and a standing at its place, so that whatever happens next finds something to take away. */
async function adopt(db: Db, gate: Gate, green: Green, fate: Fate): Promise<void> {
  const { repository } = gate;
  const { commit, name } = green;
  if (await knowsCheckRun(db, repository, green, green.run)) return;
  await saveCheck(db, repository, green, { fingerprint: null, passing: true, publishedAt: 0 });
  const judge = "judge" in fate ? fate.judge : null;
  const number = judge?.kind === "pull-request" ? judge.number : green.number;
  const proposal = judge?.kind === "group" ? `${repository}/group/${commit}` : pullRequestId(repository, number);
  const stands = (await findStandings(db, { proposal })).some(
    (one) => one.live && one.commit === commit && one.name === name,
  );
  if (!stands) {
    const standing =
      "withdrawal" in fate
        ? fate.withdrawal
        : renderUnevaluated("It has not been read since the database was restored", await modeInDoubt(db, repository));
    const placed = { proposal, repository, number, commit, name, live: judge !== null };
    await saveStanding(db, { ...placed, standing: { ...standing, statusComment: undefined } });
  }
  await enqueue(db, judge ?? { kind: "check", repository, commit, name }, gate.now(), { urgent: judge === null });
}
