import { policyObstacles } from "../../core/policy/in-force.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { trustableBots } from "../../core/provenance/governance.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import { checkName } from "../../core/verdict/required-check.ts";
import type { Standing } from "../../core/verdict/standing.ts";
import { REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import type { Obstacle, ReasonCode } from "../../core/verdict/verdict.ts";
import { readRebaseable } from "../../github/pull-request.ts";
import { STATUS_MARKER } from "../../markdown/markers.ts";
import { parseCommands } from "../../markdown/parse-commands.ts";
import type { Scene } from "../../markdown/render-standing.ts";
import { renderStanding } from "../../markdown/render-standing.ts";
import { enqueueLater } from "../../store/queue/queue.ts";
import { previewPolicy, readProposedPolicy } from "../policy/read-policy.ts";
import type { LivePullRequest } from "../ports.ts";
import { describeSince } from "../publish/describe-since.ts";
import { tellOfLoss } from "../publish/tell-of-loss.ts";
import type { Passage } from "./advance.ts";
import { sharingOf } from "./pull-request-state.ts";

/** How soon to look again while GitHub may not have caught up with itself. */
const SOON = 5000;

const LOSSES: ReasonCode[] = ["digest-mismatch", "revision-mismatch", "session-mismatch", "approval-expired"];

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

  const lost = verdict.reasons.flatMap((reason) =>
    LOSSES.includes(reason.code) && "by" in reason ? [reason.by].flat() : [],
  );
  const standing = renderStanding({
    verdict,
    proposal: state,
    contract,
    mode: state.mode,
    assessment,
    names: pass.people.names,
    action,
    since: action && verdict.outcome !== "success" ? await describeSince(passage, action, verdict) : null,
    mentions: tellOfLoss(passage, lost),
    draft: live.draft,
    unenforced: unenforced(live, contract.policy, gate.appId),
    trustable: trustableBots(state.provenance?.traces ?? [], contract.policy),
    repository: `${gate.github.repository.owner}/${gate.github.repository.name}`,
    url: live.url,
    diff: reading.mergeBase && { repositoryUrl: live.repositoryUrl, from: reading.mergeBase, to: live.head },
    plainReview: live.posts.some(({ approves, body }) => approves && parseCommands(body).length === 0),
    foreignClaims: state.foreignClaims,
    preview: reading.policy && (await previewPolicy(pass, live, state.id, reading.policy)),
    commented: live.posts.some(({ by, body }) => by?.bot && body.startsWith(STATUS_MARKER)),
  });
  return { ...standing, ...sharingOf(state, live) };
}

function unenforced(
  { required, base, defaultBranch }: LivePullRequest,
  policy: Policy,
  appId: number,
): Scene["unenforced"] {
  if (required === null) return null;
  const classic = required.classic.includes(REQUIRED_CHECK);
  const rules = required.rulesets.filter(({ name }) => name === REQUIRED_CHECK);
  if (checkName(base, defaultBranch.name, policy) !== REQUIRED_CHECK)
    return classic || rules.length > 0 ? "never-comes" : null;
  if (classic) return null;
  return rules.length === 0 ? "not-required" : rules.some(({ app }) => app === appId) ? null : "not-pinned";
}
