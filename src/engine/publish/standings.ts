import type { PullRequestAction } from "../../core/action/pull-request-action.ts";
import { BrokenRow, GitHubError, TooLarge, unlessBroken } from "../../core/errors.ts";
import type { Account, Digest } from "../../core/ids.ts";
import { modeInDoubt, type PolicyInForce, type PolicyPreview } from "../../core/policy/in-force.ts";
import { trustableBots } from "../../core/provenance/governance.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { RunAnswer } from "../../core/run/run.ts";
import type { Decision, RunWord } from "../../core/thread/result.ts";
import type { StoredPullRequest } from "../../core/thread/state.ts";
import { checkAlone, decided, executionVerdict, type GroupVerdict } from "../../core/verdict/check-at.ts";
import { lostApprovals, NO_STEP, nextStep, nextStepToRun } from "../../core/verdict/next-step.ts";
import type { Departure, Group, Mode, PlacedStanding, Standing } from "../../core/verdict/standing.ts";
import { checkName, unenforced } from "../../core/verdict/standing.ts";
import type { Obstacle } from "../../core/verdict/verdict.ts";
import { STATUS_MARKER } from "../../markdown/markers.ts";
import { parseCommands } from "../../markdown/parse-commands.ts";
import { renderDeparture, renderGroup, renderVerdict } from "../../markdown/render-check.ts";
import { type ExecutionScene, renderExecution } from "../../markdown/render-execution.ts";
import type { Names } from "../../markdown/render-needs.ts";
import { renderLoss, renderPullRequest } from "../../markdown/render-pull-request.ts";
import type { LivePullRequest, Ports, StatePort } from "../ports.ts";
import type { Heads } from "../provenance/heads.ts";
import { describeSince } from "./describe-since.ts";

/**
 * Nothing is sent to GitHub by the pass that decides it. A pass makes a standing (here) and places it (`place.ts`),
 * which queues the two jobs that publish: `check` for the check run at a commit, and `thread` for comments.
 * Each standing is made in three steps: its verdict as data, what the core concludes from that, and then the text.
 */

interface JudgedPullRequest {
  live: LivePullRequest;
  inForce: PolicyInForce;
  heads: Heads;
  names: Names;
  reading: Reading;
  proposal: Readonly<StoredPullRequest>;
  /** Accepted objectives that the body links, and that do not name this agent. */
  foreignLinks: number[];
  decision: Decision & { action: PullRequestAction | null };
}

interface ShownPullRequest {
  standing: Standing;
  /** These two are for the caller to keep, and to pass in next time. */
  told: StoredPullRequest["told"];
  since: Reading["since"];
  announcements: { key: string; text: string; nodeId: string }[];
}

export async function pullRequestStanding(ports: Ports, judged: JudgedPullRequest): Promise<ShownPullRequest> {
  const { live, inForce, names, reading, proposal, foreignLinks, decision } = judged;
  const { digest, revision, governed, provenance, trail } = proposal;
  const { owner, name } = ports.github.repository;
  const verdict = decided(decision.verdict.reasons, inForce.mode);
  const step = governed ? nextStep(proposal, decision) : NO_STEP;
  const since = await describeSince(ports.objects, judged);
  const { lost, told } = lostApprovals(proposal, decision.verdict);
  const loginOf = ({ id, login }: Account): string => names.get(id) ?? login;
  const posted = checkName(live.base, live.defaultBranch.name, inForce.policy);
  const text = renderPullRequest({
    ...decision,
    conclusion: checkAlone(verdict).conclusion,
    step,
    proposal,
    names,
    since,
    mentions: lost.filter(({ first }) => first).map(({ by }) => loginOf(by)),
    unenforced: live.required && unenforced(live.required, posted, ports.appId),
    trustable: trustableBots(provenance?.traces ?? [], inForce.policy),
    repository: `${owner}/${name}`,
    diff: reading.mergeBase && { repositoryUrl: live.repositoryUrl, from: reading.mergeBase, to: live.head },
    plainReview: live.posts.some(({ approves, body }) => approves && parseCommands(body).length === 0),
    foreignLinks,
    preview: await previewMerge(ports, judged),
    commented: live.posts.some(({ by, body }) => by?.bot && body.startsWith(STATUS_MARKER)),
  });
  const standing: Standing = {
    verdict,
    sharing: {
      base: live.base,
      since: Math.max(live.createdAt, trail?.at ?? 0),
      outsider: provenance?.outsider ?? false,
    },
    lines: step.lines,
    ...(governed && { shows: digest ? { digest, revision } : undefined, button: step.button, quiet: live.draft }),
    detailsUrl: live.url,
    text,
  };
  // An edit that adds a mention notifies, but GitHub does not say that it does so twice, so later losses get a comment.
  const announcements = lost
    .filter(({ first }) => !first)
    .map(({ by, comment }) => ({ key: `lost/${comment}`, text: renderLoss(loginOf(by)), nodeId: live.nodeId }));
  return { standing, told, since: since?.keep ?? reading.since, announcements };
}

/** What merging a change to the policy would do. Null for one that is invalid, since the verdict says so. */
async function previewMerge(
  { state, github, repository }: Ports,
  { live, inForce, proposal, reading: { policy } }: JudgedPullRequest,
): Promise<PolicyPreview | null> {
  if (!policy || "problems" in policy) return null;
  if (policy.digest === inForce.digest) return { voids: null };
  const heirs = live.shared?.id === repository ? await state.heirsOf(github.repository) : [];
  return { voids: await state.countApprovals([repository, ...heirs], proposal.id) };
}

/** `onIssue` says that its thread is one on which an objective can be accepted. */
export function executionStanding(scene: ExecutionScene & { url: string; onIssue: boolean }): Standing {
  const { execution, decision, url, onIssue } = scene;
  const { digest, revision, stage, requests, claim } = execution;
  const verdict = executionVerdict(execution, decision?.verdict);
  const step = decision ? nextStepToRun(execution, decision, onIssue) : NO_STEP;
  return {
    verdict,
    execution: { stage, requests, claim },
    shows: digest ? { digest, revision } : undefined,
    lines: step.lines,
    button: step.button,
    detailsUrl: url,
    text: renderExecution(scene, checkAlone(verdict), step),
  };
}

export function groupStanding(group: Group, found: PlacedStanding[], verdict: GroupVerdict | null): Standing {
  if (!verdict)
    return unevaluated("A pull request in this group is no longer open at the head that was queued", group.mode);
  const members = found.map((one) => ({ ...one, ...checkAlone(one.standing.verdict) }));
  return { verdict, lines: [], text: renderGroup(members, group.stray, checkAlone(verdict).conclusion) };
}

/** With `comment`, a status comment says so too. */
export function obstructed(obstacle: Obstacle, mode: Mode, comment = false): Standing {
  const verdict = decided([obstacle], mode);
  const { statusComment, ...text } = renderVerdict([obstacle], checkAlone(verdict).conclusion);
  return { verdict, lines: [], text: comment ? { ...text, statusComment } : text };
}

export function unevaluated(cause: string, mode: Mode): Standing {
  return obstructed({ code: "cannot-evaluate", cause }, mode);
}

/** What a check may say of an error. */
export function causeOf(error: unknown): string {
  const safe = error instanceof GitHubError || error instanceof TooLarge || error instanceof BrokenRow;
  return safe ? error.message : "The App failed; its log says why";
}

/** What takes over at a place that is left. A `statusComment` stays as it is. */
export function departure(number: number, how: Departure, statusComment?: string): Standing {
  const verdict = { kind: "left", how } as const;
  const text = renderDeparture(number, how, checkAlone(verdict));
  return { verdict, lines: [], text: statusComment ? { ...text, statusComment } : text };
}

/** The mode for work that failed, from the policy as it was last read. */
export async function lastMode(state: StatePort): Promise<Mode> {
  return modeInDoubt((await unlessBroken(state.loadPolicy())) ?? { reading: null });
}

/** What a run that waits at its gate is told. `standing` is that of its execution, once that has been settled. */
export function runAnswer(word: RunWord & { digest?: Digest }, standing: Standing | null): RunAnswer {
  const { digest } = word;
  switch (word.why) {
    case "granted":
      return { status: "granted", message: "Approved.", digest };
    case "taken-over": {
      const message = `session-mismatch: ${word.by.login} has since proposed the same dispatch, which took this run's place.`;
      return { status: "refused", message, digest };
    }
    case "not-proposed": {
      const why = "problem" in word.refusal ? word.refusal.problem : "too many dispatches of this workflow are waiting";
      return { status: "refused", message: `Not proposed: ${why}.` };
    }
    case "verdict": {
      const { text, lines, verdict } = standing as Standing;
      const message = `${text.title} (${checkAlone(verdict).reasons.join(", ")}).`;
      return { status: word.status, message, digest, lines, until: word.until };
    }
  }
}
