import type { Entry, PullRequestAction } from "../core/action/pull-request-action.ts";
import type { Oid } from "../core/ids.ts";
import { concat } from "../core/lists.ts";
import { hasKey } from "../core/policy/agents.ts";
import type { PolicyPreview } from "../core/policy/in-force.ts";
import { floorOf } from "../core/policy/layers.ts";
import { originOfCriterion } from "../core/policy/origin.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { accountOf } from "../core/provenance/governance.ts";
import { SETTLED_MINUTES } from "../core/thread/command.ts";
import type { Decision } from "../core/thread/result.ts";
import type { Proposal } from "../core/thread/state.ts";
import type { Item } from "../core/verdict/assess.ts";
import { approvalLines, type NextStep, signingThread } from "../core/verdict/next-step.ts";
import { RISK_CLASSES } from "../core/verdict/risk.ts";
import type { StandingText, Unenforced } from "../core/verdict/standing.ts";
import type { Conclusion } from "../core/verdict/verdict.ts";
import { code, count, exact, fence, joined, linesWithin, list, paragraphs, pathOf } from "./markdown.ts";
import { heading, renderVerdict } from "./render-check.ts";
import { renderDigests, renderLead, renderNextStep, renderOverreach } from "./render-next-step.ts";
import { renderLayers, renderOrigin } from "./render-origin.ts";
import { type Names, renderGovernance, renderReasons } from "./render-reason.ts";
import { renderSigning } from "./render-signing.ts";

interface PullRequestScene extends Decision {
  conclusion: Conclusion;
  step: NextStep;
  proposal: Proposal;
  names: Names;
  action: PullRequestAction | null;
  /** How it differs from the last approval or, with none lost, from the previous digest. */
  since: { text: string; approval: boolean } | null;
  /** The logins of those whose approval was lost, to be told by a mention in the status comment. */
  mentions: string[];
  unenforced: Unenforced | null;
  /** The logins of the bots that are the only reason for the gate. */
  trustable: string[];
  /** As `owner/name`. */
  repository: string;
  diff: { repositoryUrl: string; from: Oid; to: Oid } | null;
  /** Accepted objectives that the body links, and that do not name this agent. */
  foreignLinks: number[];
  preview: PolicyPreview | null;
  /** The thread has a status comment already, which must not go on saying what is no longer so. */
  commented: boolean;
}

const UNENFORCED = {
  "not-required": "⚠️ **This check is not required** on the base branch, so it stops no merge.",
  "not-pinned": "⚠️ **This check is not pinned to this App**, so anyone with write access can post a passing one.",
};
const NEVER_COMES = `⚠️ **The base branch requires the check \`countersign\`, which will never come**, because the policy's \`branches\` leaves that branch out. Add it to \`branches\` in \`${POLICY_PATH}\`, or have an admin take the check out of that branch's rules.`;
const MAX_TRUSTABLE = 20;

export function renderPullRequest(scene: PullRequestScene): StandingText {
  const { verdict, conclusion, proposal, action, since } = scene;
  const { governed } = proposal;
  const brief = renderVerdict(verdict.reasons, conclusion);
  const { title } = brief;
  const unenforced = renderUnenforced(scene);
  const preview = scene.preview && renderPreview(scene.preview.voids);
  const waiting = verdict.outcome !== "success";
  if (governed === null) {
    const remark = preview || scene.commented ? paragraphs(heading(conclusion, title), preview) : undefined;
    const summary = paragraphs(brief.summary, preview, unenforced);
    return { title, summary, statusComment: waiting ? brief.statusComment : remark };
  }
  const link = action && renderDiffLink(scene, action);
  const essentials = paragraphs(
    renderLead(verdict.reasons, conclusion, { step: scene.step }),
    since?.approval && since.text,
    renderReasons(verdict.reasons),
    renderOverreach(scene.assessment, verdict.reasons, scene.contract.policy),
    preview,
    // Once it is green, a push that keeps the digest has no need to edit the status comment.
    waiting && link,
    waiting && renderNextStep(scene, proposal, scene.step, scene.names),
    renderReviewHint(scene),
    renderDigests(proposal, scene.assessment.class, verdict.reasons),
    renderObjectives(scene),
    since?.approval === false && since.text,
  );
  const hand = accountOf(governed);
  const keyed = hand && hasKey(hand, scene.contract.policy) ? ", and has a key in the policy" : "";
  const governance = `Governed because ${renderGovernance(governed)}${keyed}. \`/countersign help\` lists the commands.`;
  const mentions =
    scene.mentions.length > 0 && `${list(scene.mentions.map((login) => `@${login}`))}: your approval no longer holds.`;
  const remarks = paragraphs(
    renderRenewal(scene),
    unenforced,
    governance,
    renderLayers(scene.contract.policy),
    renderTrustable(scene),
  );
  return {
    title,
    summary: paragraphs(essentials, !waiting && link, remarks),
    details: action ? renderChanges(scene.assessment.items, scene.contract.policy) : undefined,
    statusComment: paragraphs(heading(conclusion, title), essentials, mentions),
  };
}

export function renderLoss(login: string): string {
  return `@${login}, your approval no longer holds. The status comment above says what changed, and gives the new line.`;
}

function renderReviewHint({ contract, verdict, step, assessment }: PullRequestScene): string | null {
  const suffices = step.lines.length === 1 && assessment.class !== "critical";
  if (!contract.policy.approvers.reviews || verdict.shortfalls.length === 0 || !suffices) return null;
  const whose = contract.policy.approvers.keys ? " from someone without a key" : "";
  return `GitHub's own Approve review${whose} counts too, except for ${SETTLED_MINUTES} minutes after a change to what is proposed or to its contract.`;
}

function renderRenewal({ verdict: { reasons }, proposal, assessment, contract }: PullRequestScene): string | null {
  if (!reasons.some((reason) => reason.code === "authorized" && reason.basis === "approval")) return null;
  return paragraphs(
    "`/approve cancel` takes your approval back. To renew it before it expires, or to add your own, comment:",
    fence(approvalLines(proposal, assessment)),
    renderSigning(signingThread(proposal, contract.policy), "/approve"),
  );
}

function renderUnenforced({ unenforced, repository }: PullRequestScene): string | null {
  const fix = `An admin can fix that with ${code(`countersign protect ${repository}`)}.`;
  return unenforced === "never-comes" ? NEVER_COMES : unenforced && `${UNENFORCED[unenforced]} ${fix}`;
}

function renderTrustable({ trustable, contract }: PullRequestScene): string | null {
  if (trustable.length === 0) return null;
  const bots = trustable.slice(0, MAX_TRUSTABLE);
  const where = floorOf(contract.policy) ? `, both here and in the organization's required policy,` : "";
  return paragraphs(
    `Only the work of ${list(bots.map(code))} brings this under the gate. If that is no coding agent's, this line in \`${POLICY_PATH}\`${where} makes it count as a person's:`,
    fence([`trusted: [${bots.map((login) => `"${login}"`).join(", ")}]`], "yaml"),
  );
}

function renderObjectives({ contract, foreignLinks }: PullRequestScene): string {
  const issues = (numbers: number[]): string => list(numbers.map((number) => `#${number}`));
  const own = contract.objectives.map(({ issue }) => issue);
  return joined(" ", [
    own.length > 0 && `It works under objective ${issues(own)}.`,
    foreignLinks.length > 0 && `It gains nothing from ${issues(foreignLinks)}, which was accepted for another agent.`,
  ]);
}

function renderDiffLink({ diff }: PullRequestScene, action: PullRequestAction): string | null {
  if (diff === null) return null;
  const into = exact(action.base.replace("refs/heads/", ""));
  return `[See the diff](${diff.repositoryUrl}/compare/${diff.from}..${diff.to}) of ${count(action.changes.length, "change")} into ${into}, pinned to \`${diff.from.slice(0, 7)}..${diff.to.slice(0, 7)}\`.`;
}

function renderPreview(voids: number | null): string {
  const effect =
    voids === null
      ? "means the same, so merging it voids 0 approvals"
      : `as things stand, merging it voids ${count(voids, "approval")} on other open proposals`;
  return `**This changes the policy**, and is judged under the one in force. The new policy is valid, and ${effect}.`;
}

/** GitHub holds 65,535 bytes in each of a check's summary and text. */
const TEXT_BUDGET = 60_000;

const TYPES: Record<string, string> = { "100755": " (executable)", "120000": " (symlink)", "160000": " (submodule)" };

function renderItem({ change, move, criterion, forbiddenTo }: Item, policy: Policy): string {
  const { before, after } = change;
  const verb = before === null ? "added" : after === null ? "deleted" : "modified";
  const side = ({ mode, oid }: Entry): string => `\`${mode} ${oid}\`${TYPES[mode] ?? ""}`;
  const sides = [before, after].filter((entry) => entry !== null).map(side);
  return joined(" · ", [
    `- ${verb} ${pathOf(change)}${move ? ` (moved ${after ? "from" : "to"} ${pathOf(move.change)})` : ""}`,
    criterion && `covered by ${code(criterion)}${renderOrigin(originOfCriterion(policy, criterion))}`,
    forbiddenTo.length > 0 && `**outside the capability of ${list(forbiddenTo.map(code))}**`,
    sides.join(" → "),
  ]);
}

/** Those that no criterion covers come first, and within each half the highest class. */
function renderChanges(items: Item[], policy: Policy): string {
  const headings = new Map<Item | undefined, string>();
  const groups = [false, true].flatMap((covered) =>
    RISK_CLASSES.toReversed().map((risk) => {
      const group = items.filter((item) => item.class === risk && (item.criterion !== null) === covered);
      const heading = `\n#### ${risk.toUpperCase()}, ${covered ? "covered" : "not covered by a criterion"} (${group.length.toLocaleString("en-US")})\n\n`;
      headings.set(group[0], heading);
      return group;
    }),
  );
  const rest = (left: number): string =>
    `**${count(left, "more change")} left out.** The digest covers them all; \`countersign digest BASE HEAD --json\` lists them.`;
  return `### ${count(items.length, "change")}\n${linesWithin(concat(groups), (item) => (headings.get(item) ?? "") + renderItem(item, policy), TEXT_BUDGET, rest)}`;
}
