import type { Oid } from "../../core/ids.ts";
import type { Job, ThreadJob } from "../../core/jobs.ts";
import { isNoCommit } from "../../core/provenance/trail.ts";
import { pullRequestId } from "../../core/thread/state.ts";
import { GREEN_IN_DOUBT } from "../../core/verdict/publishing.ts";
import { checkName, type Departure, gatesSeveral, groupId, type Mode } from "../../core/verdict/standing.ts";
import { readCurrentPolicy } from "../policy/read-policy.ts";
import type { Commit, Green, ListedPull, Move, Ports } from "../ports.ts";
import { departure, lastMode, unevaluated } from "../publish/standings.ts";

const GROUP_BRANCH = /^refs\/heads\/gh-readonly-queue\/(.+)\/pr-\d+-[0-9a-f]+$/;
const UNREAD = "It has not been read since the database was restored";

interface Listing {
  pulls: ListedPull[];
  moves: Move[];
}

/** A green goes to the job that has to judge it again, or is withdrawn for the way in which its owner left. */
type Fate = ThreadJob | Extract<Job, { kind: "group" }> | Departure;

/**
 * A restored database knows nothing of the greens that were published after `since`, and a new pull request at such a
 * commit would inherit one. This looks at every commit that can have been proposed since then.
 */
export async function withdrawForgottenGreens(ports: Ports, { since }: { since: number }): Promise<Commit> {
  const { github, repository } = ports;
  const pulls = await github.readPullsSince(since);
  if (pulls.length === 0) return [];
  const moves = await github.readMovesSince(since);
  const listing = { pulls, moves };
  await settleGreens(ports, listing, [
    ...pulls.map(({ head }) => head.sha),
    ...moves.flatMap(({ before, after }) => [before, after]).filter((id) => !isNoCommit(id)),
  ]);
  const open = pulls.filter(({ state }) => state === "open");
  await ports.commit([["due", open.map(({ number }) => ({ kind: "pull-request", repository, number }))]]);

  // Forks cost the most and come last, so that a failure there leaves no other green standing.
  const forked: Oid[][] = [];
  for (const pull of pulls.filter(({ head }) => head.repo?.id !== repository)) {
    forked.push(await github.readCommitsEverProposed(pull));
  }
  await settleGreens(ports, listing, forked.flat());
  return [];
}

async function settleGreens(ports: Ports, listing: Listing, commits: Oid[]): Promise<void> {
  const greens = await ports.github.readGreens(ports.appId, [...new Set(commits)]);
  if (greens.length === 0) return;
  const hasLanded = await readLanding(ports, listing.pulls);
  for (const green of greens) {
    const fate = fateOf(ports.repository, green, listing);
    if (typeof fate === "string" && (await hasLanded(green))) continue;
    await ports.commit(adopt(ports.repository, green, fate, await lastMode(ports.state)));
  }
}

/** As after any merge, a green stays if its commit has landed and no other gated branch could take it. */
async function readLanding(ports: Ports, pulls: ListedPull[]): Promise<(green: Green) => Promise<boolean>> {
  const [{ policy }, source] = await readCurrentPolicy(ports);
  return async ({ commit, name }) => {
    if (source === null || gatesSeveral(policy)) return false;
    const { name: defaultBranch, tip } = source.defaultBranch;
    const isGatedBy = (branch: string): boolean => checkName(branch, defaultBranch, policy) === name;
    if (pulls.some(({ merged_at, head, base }) => merged_at !== null && head.sha === commit && isGatedBy(base.ref)))
      return true;
    return isGatedBy(defaultBranch) && (await ports.github.readAncestor(commit, tip)) !== null;
  };
}

function fateOf(repository: number, { commit, number }: Green, { pulls, moves }: Listing): Fate {
  const open = pulls.find(({ state, head }) => state === "open" && head.sha === commit);
  if (open) return { kind: "pull-request", repository, number: open.number };
  const group = moves.find(({ ref, before, after }) => GROUP_BRANCH.test(ref) && [before, after].includes(commit));
  if (group?.after === commit)
    return { kind: "group", repository, base: GROUP_BRANCH.exec(group.ref)?.[1] as string, commit };
  if (group) return "dequeued";
  const ended = pulls.find((one) => one.number === number && one.head.sha === commit);
  return !ended ? "moved" : ended.merged_at === null ? "closed" : "merged";
}

/** Records the green, and a standing at its place, so that whatever happens next finds something to take away. */
function adopt(repository: number, green: Green, fate: Fate, mode: Mode): Commit {
  const { commit, name, run } = green;
  const place = { commit, name };
  const judge = typeof fate === "string" ? null : fate;
  const number = judge?.kind === "pull-request" ? judge.number : green.number;
  const proposal = judge?.kind === "group" ? groupId(repository, commit) : pullRequestId(repository, number);
  const standing = typeof fate === "string" ? departure(number, fate) : unevaluated(UNREAD, mode);
  standing.text.statusComment = undefined;
  const placed = { proposal, repository, number, ...place, live: judge !== null, standing };
  const writes: Commit = [
    ["check", place, GREEN_IN_DOUBT],
    ["unless", ["stands-at", proposal, commit, [name]], [["standing", placed]]],
    ["due", [judge ?? { kind: "check", repository, ...place }], { urgent: judge === null }],
  ];
  return [["unless", ["knows-check-run", place, run], writes]];
}
