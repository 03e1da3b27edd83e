import { policyObstacles } from "../../core/policy/in-force.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Standing } from "../../core/verdict/standing.ts";
import type { Obstacle } from "../../core/verdict/verdict.ts";
import { readRebaseable } from "../../github/pull-request.ts";
import { enqueueLater } from "../../store/queue/queue.ts";
import { readProposedPolicy } from "../policy/read-policy.ts";
import type { Passage } from "./advance.ts";
import { pullRequestStanding } from "../publish/standings.ts";

/** How soon to look again while GitHub may not have caught up with itself. */
const SOON = 5000;

/** Gathers the facts of an open pull request, decides, and says what GitHub should show. */
export async function judgePullRequest(passage: Passage): Promise<Standing> {
  const { pass, live, hearing, heads, pushes } = passage;
  const { gate, inForce } = pass;
  const state = hearing.proposal;
  const reading = state.reading as Reading;
  const action = state.digest && (await heads.action(state.digest));
  // An invalid one is read again, since it may only have named an account that did not exist yet.
  if (reading.policy === undefined || (reading.policy && "problems" in reading.policy))
    reading.policy = await readProposedPolicy(gate, live, reading.mergeBase, action);
  const rebaseable = reading.conflict ? await readRebaseable(gate.github, live.number, live.head) : false;
  const obstacles = [
    ...policyObstacles(inForce, action, reading.policy),
    reading.obstacle,
    rebaseable !== false && reading.conflict,
  ].filter((obstacle): obstacle is Obstacle => Boolean(obstacle));
  // Commits that were too many to read may hold an agent's.
  const governed = state.governed !== null || reading.mergeBase === null;
  const first = state.decided === null;
  const { verdict, contract, assessment, deadlines } = await hearing.decide(live.head, { governed, obstacles });
  state.unproved = verdict.reasons.flatMap((reason) =>
    reason.code === "obligation-open" ? [reason.obligation.id] : [],
  );
  // A typo must not leave a repository in observe mode after it meant to enforce.
  state.mode = inForce.invalid ? "enforce" : contract.policy.mode;

  // A check that ends just now is announced to whoever stands at the commit, and this pull request does not yet.
  const arriving = state.obligations.length > 0 && (first || pushes.chain.length > 0);
  const lagging = rebaseable === null || arriving || pushes.stray.some(({ before }) => before === live.head);
  const againAt = Math.min(...deadlines, lagging ? gate.now() + SOON : Number.POSITIVE_INFINITY);
  if (Number.isFinite(againAt)) {
    pass.write((db) =>
      enqueueLater(db, { kind: "pull-request", repository: gate.repository, number: live.number }, againAt),
    );
  }

  const shown = await pullRequestStanding(gate, {
    live,
    inForce,
    heads,
    names: pass.people.names,
    reading,
    proposal: state,
    foreignLinks: state.foreignClaims,
    decision: { verdict, contract, assessment, action },
  });
  state.told = shown.told;
  reading.since = shown.since;
  for (const { key, text, nodeId } of shown.announcements) pass.conversation.announce(key, text, nodeId);
  return shown.standing;
}
