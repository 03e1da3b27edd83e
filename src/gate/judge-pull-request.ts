import type { PullRequestAction } from "../core/action.ts";
import { decide, expiry, type Facts } from "../core/decide.ts";
import { digest } from "../core/digest.ts";
import { POLICY_PATH } from "../core/policy.ts";
import type { Standing } from "../core/standing.ts";
import type { Obstacle } from "../core/verdict.ts";
import { readRebaseable } from "../github/read-pull-request.ts";
import { parseCommands } from "../thread/parse-commands.ts";
import { renderStanding } from "../thread/render-standing.ts";
import type { Passage } from "./advance.ts";
import { type PolicyInForce, readPolicyFile } from "./read-policy.ts";

/** How soon to look again while GitHub has not caught up with itself. */
const SOON = 5000;

export interface Judgement {
  standing: Standing;
  /** When the verdict could change with no event. */
  againAt: number | null;
}

/** Gathers the facts of an open pull request, decides, and records the verdict if it is news. */
export async function judgePullRequest(passage: Passage, inForce: PolicyInForce): Promise<Judgement> {
  const { gate, live, state, heads, pushes, hearing, record } = passage;
  const { reading, session, revision, author, pushers, denials } = state;
  const action = state.digest && (await heads.action(state.digest));
  const rebaseable = reading?.conflict ? await readRebaseable(gate.github, live.number, live.head) : false;
  const invalid = inForce.problems.length > 0 && !(await repairsPolicy(passage, action));
  const obstacles = [
    invalid && ({ code: "policy-invalid", problems: inForce.problems } as const),
    reading?.obstacle,
    rebaseable !== false && reading?.conflict,
  ].filter((obstacle): obstacle is Obstacle => Boolean(obstacle));
  const approvals: Facts["approvals"] = [];
  for (const approval of state.approvals) {
    const rights =
      approval.lost.length > 0 ? { role: "none" as const } : await hearing.conversation.rights(approval.by);
    approvals.push({ ...approval, rights });
  }
  // Commits that were too many to read may hold an agent's.
  const governed = state.governed !== null || reading?.mergeBase === null;
  const known = { governed, digest: state.digest, session, revision, author, pushers, obstacles, approvals, denials };
  const { policy } = inForce;
  const now = gate.now();
  const verdict = decide({ ...known, action, policy, now });

  const decided = digest([live.head, known, verdict]);
  if (decided !== state.decided) {
    record({ type: "decided", head: live.head, facts: { ...known, policy: inForce.digest, now }, verdict });
  }
  state.decided = decided;
  // A typo must not leave a repository in observe mode after it meant to enforce.
  state.mode = inForce.problems.length > 0 ? "enforce" : policy.mode;

  const earlier = state.digests.findLast((other) => other !== null && other !== state.digest);
  const standing = renderStanding({
    verdict,
    proposal: state,
    policy: { ...policy, mode: state.mode },
    action,
    previous:
      earlier && verdict.outcome !== "success" ? { digest: earlier, action: await heads.action(earlier) } : null,
    url: live.url,
    diff: reading?.mergeBase ? { repositoryUrl: live.repositoryUrl, from: reading.mergeBase, to: live.head } : null,
    plainReview: live.posts.some(({ approves, body }) => approves && parseCommands(body).length === 0),
  });
  const lagging = rebaseable === null || pushes.stray.some(({ before }) => before === live.head);
  const times = [
    ...state.approvals.filter(({ lost }) => lost.length === 0).map((approval) => expiry(approval, policy)),
    lagging ? now + SOON : now,
  ].filter((time) => time > now);
  return { standing, againAt: times.length > 0 ? Math.min(...times) : null };
}

/** It changes the policy file on the default branch and nothing else, and leaves it valid or gone. */
async function repairsPolicy({ gate, live }: Passage, action: PullRequestAction | null): Promise<boolean> {
  const [change, ...others] = action?.changes ?? [];
  if (!change || others.length > 0 || live.base !== live.defaultBranch.name) return false;
  if (!("path" in change) || change.path !== POLICY_PATH) return false;
  return change.after === null || "policy" in ((await readPolicyFile(gate, change.after.oid)) ?? {});
}
