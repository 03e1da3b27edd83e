import { HeldUp, PutOff, TooLarge, unlessBroken } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import type { PolicyInForce } from "../../core/policy/in-force.ts";
import { type Execution, pullRequestId } from "../../core/thread/state.ts";
import { checkAlone, departureFrom } from "../../core/verdict/check-at.ts";
import type { Place, PlacedStanding, Standing } from "../../core/verdict/standing.ts";
import { checkName, gatesSeveral, ownPlace, REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { type Obstacle, passes } from "../../core/verdict/verdict.ts";
import { STATUS_MARKER } from "../../markdown/markers.ts";
import type { Commit, LivePullRequest, Ports, Write } from "../ports.ts";
import { causeOf, departure, lastMode, obstructed, unevaluated } from "./standings.ts";

/** The writes that put a standing at its place, or take it away. Each queues the publishing that follows. */

export type Owner = Pick<PlacedStanding, "proposal" | "repository" | "number">;

/** The number of a standing that has no pull request or issue. */
export const NO_THREAD = 0;

/**
 * Makes `next` the owner's one live standing, or leaves it none. At each place that it leaves, `replace` gives what
 * takes over. Its `earlier` live ones can be read ahead of the commit: any other job that adds one makes the owner's due.
 */
export function stand(
  owner: Owner,
  earlier: PlacedStanding[],
  next: (Place & { standing: Standing }) | null,
  replace: (left: PlacedStanding) => Standing,
): Commit {
  const left = earlier
    .filter(({ commit, name }) => commit !== next?.commit || name !== next.name)
    .map((placed) => ({ ...placed, live: false, standing: replace(placed) }));
  const all = next ? [...left, { ...owner, ...next, live: true }] : left;
  const writes = all.map((placed): Write => ["standing-placed", placed]);
  if (all.some(({ standing }) => standing.text.statusComment)) writes.push(commentsDue(owner));
  if (earlier.find(({ standing }) => standing.label)?.standing.label !== next?.standing.label)
    writes.push(labelsDue(owner));
  return writes;
}

function labelsDue({ repository, number }: Omit<Owner, "proposal">): Write {
  return ["due", [{ kind: "labels", repository, number }]];
}

/** Has a thread's comments published. */
export function commentsDue({ repository, number }: Omit<Owner, "proposal">): Write {
  return ["due", [{ kind: "thread", repository, number }]];
}

/**
 * `standing` is null once it is closed or merged. With `refresh`, everything at its head is read and posted again.
 * `unseen` says that nothing was stored of it before this pass.
 */
export async function placePullRequest(
  ports: Ports,
  live: LivePullRequest,
  inForce: PolicyInForce,
  standing: Standing | null,
  { refresh = false, unseen = false } = {},
): Promise<Commit> {
  const { repository, state } = ports;
  const { number, base, head, group } = live;
  const proposal = pullRequestId(repository, number);
  const place = { commit: head, name: checkName(base, live.defaultBranch.name, inForce.policy) };
  const leaving = { ...place, state: live.state, several: gatesSeveral(inForce.policy) };
  const replace = ({ standing: last, ...left }: PlacedStanding): Standing => {
    const how = departureFrom(left, last.verdict, leaving);
    return how ? departure(number, how, how === "merged" ? last.text.statusComment : undefined) : last;
  };
  const earlier = await state.liveStandings(proposal);

  const writes: Commit = [];
  if (refresh) writes.push(["checks-forgotten", head]);
  if (refresh && inForce.policy.labels) writes.push(labelsDue({ repository, number }));
  if (unseen && (live.older !== null || live.posts.some(({ body }) => body.startsWith(STATUS_MARKER))))
    writes.push(["status-comment", proposal, { uncertain: true }]);
  if (standing && refresh) writes.push(["due", await othersAt(ports, live)]);
  if (standing) writes.push(...awaitSiblings(repository, live, inForce));
  writes.push(...stand({ proposal, repository, number }, earlier, standing && { ...place, standing }, replace));
  writes.push(["groups-woken", number, { base, group }]);
  // In case the group's own delivery was lost.
  if (group) writes.push(["due", [{ kind: "group", repository, base, commit: group }]]);
  return writes;
}

async function othersAt({ repository, state }: Ports, { number, head }: LivePullRequest): Promise<Job[]> {
  return (await state.findStandings({ repository, commit: head, unsettled: true }))
    .filter((one) => one.live && one.number !== number && one.proposal === pullRequestId(repository, one.number))
    .map((one) => ({ kind: "pull-request", repository, number: one.number }));
}

/** Another pull request with this head would inherit a green, so it holds the check shut until it has a verdict too. */
function awaitSiblings(repository: number, live: LivePullRequest, { policy, mode }: PolicyInForce): Commit {
  const commit = live.head;
  const standing = unevaluated("A pull request with this commit has not been read yet", mode);
  return live.siblings.map(({ number, base }) => {
    const proposal = pullRequestId(repository, number);
    const name = checkName(base, live.defaultBranch.name, policy);
    const hold: Commit = [
      ["standing", { proposal, repository, number, commit, name, live: true, standing }],
      ["due", [{ kind: "pull-request", repository, number }]],
    ];
    return ["unless", ["stands-at", proposal, commit, [name, REQUIRED_CHECK]], hold];
  });
}

/** When in doubt the gate is shut: a pass that failed fails the check until one succeeds. It may have found `head` and `name`. */
export async function shutPullRequest(
  { repository, state }: Ports,
  { number, head, name }: { number: number; head: Oid | null; name?: string },
  error: unknown,
): Promise<Commit> {
  const proposal = pullRequestId(repository, number);
  const earlier = await state.liveStandings(proposal);
  const [last] = earlier;
  const commit = head ?? last?.commit;
  if (!commit) return [];
  if (error instanceof PutOff && !(error instanceof HeldUp)) {
    // Waiting is no fault, so only a green has to go: its own, or one that it would inherit.
    const near = [...earlier, ...(await state.findStandings({ repository, commit }))];
    if (!near.some(({ standing }) => passes(checkAlone(standing.verdict).conclusion))) return [];
  }
  const cause = causeOf(error);
  const obstacle: Obstacle =
    error instanceof TooLarge
      ? { code: "too-large", limit: error.limit, of: error.of }
      : { code: "cannot-evaluate", cause };
  const mode = await lastMode(state);
  const standing = obstructed(obstacle, mode, Boolean((await unlessBroken(state.loadProposal(proposal)))?.governed));
  // With its base unread, it may have been retargeted to where another pull request's green would count for it.
  const inherits = (await state.loadCheck({ commit, name: REQUIRED_CHECK })).passing;
  const next = { commit, name: name ?? (last && !inherits ? last.name : REQUIRED_CHECK), standing };
  const repeated = last?.commit === commit && last.standing.text.summary === standing.text.summary;
  return [
    ["ledger", repeated ? [] : [{ subject: proposal, event: { type: "unevaluated", head: commit, cause } }]],
    ...stand({ proposal, repository, number }, earlier, next, () => departure(number, "moved")),
    ["groups-woken", number],
  ];
}

export async function placeExecution(
  { repository, state }: Ports,
  number: number,
  { id: proposal, kind, commit, claim }: Pick<Execution, "id" | "kind" | "commit" | "claim">,
  standing: Standing,
): Promise<Commit> {
  // A tool call keeps its digest when it is asked for from a newer commit.
  const replace = ({ standing: last }: PlacedStanding): Standing => {
    if (kind !== "tool") return standing;
    if (last.execution?.stage !== "pending" || last.execution.requests.length === 0) return last;
    const execution = { ...standing.execution, stage: "ended" as const, requests: last.execution.requests, claim };
    return { ...last, ...departure(number, "superseded", last.text.statusComment), execution };
  };
  const next = { ...ownPlace(commit, kind, proposal), standing };
  return stand({ proposal, repository, number }, await state.liveStandings(proposal), next, replace);
}

/**
 * Anyone with write access can edit or delete what the App wrote. This has a thread's status comments written again. With
 * `only`, it leaves those of executions that are over, apart from these comments.
 */
export async function repairStatusComments(
  { repository, state }: Ports,
  number: number,
  only?: number[],
): Promise<Commit> {
  const standings = await state.findStandings({ repository, number, unsettled: only && true });
  const proposals = [...standings.map(({ proposal }) => proposal), ...(await state.ownersOf(number, only ?? []))];
  const forgotten = proposals.map((proposal): Write => ["status-comment", proposal, { fingerprint: null }]);
  return [...forgotten, commentsDue({ repository, number })];
}
