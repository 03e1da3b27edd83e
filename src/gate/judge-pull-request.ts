import { REQUIRED_CHECK, type Standing } from "../core/standing.ts";
import type { Obstacle, ReasonCode } from "../core/verdict.ts";
import { readRebaseable } from "../github/read-pull-request.ts";
import type { Requirements } from "../github/read-required.ts";
import { enqueueLater } from "../store/queue.ts";
import { STATUS_MARKER } from "../thread/markers.ts";
import { parseCommands } from "../thread/parse-commands.ts";
import { renderStanding } from "../thread/render-standing.ts";
import type { Passage } from "./advance.ts";
import { checkName } from "./await-siblings.ts";
import { describeSince } from "./describe-since.ts";
import { previewPolicy, readProposedPolicy } from "./preview-policy.ts";
import type { Reading } from "./pull-request-state.ts";
import { tellOfLoss } from "./tell-of-loss.ts";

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
  if (reading.policy === undefined) reading.policy = await readProposedPolicy(gate, live, reading.mergeBase, action);
  const repairs = action?.changes.length === 1 && reading.policy !== null && "digest" in reading.policy;
  const rebaseable = reading.conflict ? await readRebaseable(gate.github, live.number, live.head) : false;
  const obstacles = [!repairs && inForce.invalid, reading.obstacle, rebaseable !== false && reading.conflict].filter(
    (obstacle): obstacle is Obstacle => Boolean(obstacle),
  );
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
  return renderStanding({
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
    unenforced:
      checkName(live.base, live.defaultBranch.name, contract.policy) === REQUIRED_CHECK
        ? unenforced(live.required, gate.appId)
        : null,
    repository: `${gate.github.repository.owner}/${gate.github.repository.name}`,
    url: live.url,
    diff: reading.mergeBase && { repositoryUrl: live.repositoryUrl, from: reading.mergeBase, to: live.head },
    plainReview: live.posts.some(({ approves, body }) => approves && parseCommands(body).length === 0),
    foreignClaims: state.foreignClaims,
    preview: reading.policy && (await previewPolicy(pass, live, state.id, reading.policy)),
    commented: live.posts.some(({ by, body }) => by?.bot && body.startsWith(STATUS_MARKER)),
  });
}

function unenforced(required: Requirements | null, appId: number): "not-required" | "not-pinned" | null {
  if (required === null || required.classic.includes(REQUIRED_CHECK)) return null;
  const rules = required.rulesets.filter(({ name }) => name === REQUIRED_CHECK);
  return rules.length === 0 ? "not-required" : rules.some(({ app }) => app === appId) ? null : "not-pinned";
}
