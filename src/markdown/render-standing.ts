import type { PullRequestAction } from "../core/action/action.ts";
import type { Account, Oid } from "../core/ids.ts";
import type { Contract } from "../core/policy/contract.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import type { Proposal } from "../core/thread/proposal.ts";
import { printReference } from "../core/thread/resolve-reference.ts";
import type { Assessment } from "../core/verdict/assess.ts";
import { approvalLines } from "../core/verdict/next-step.ts";
import type { Standing } from "../core/verdict/standing.ts";
import { type Reason, type Verdict, verdictOf } from "../core/verdict/verdict.ts";
import { code, count, exact, fence, list, paragraphs } from "./markdown.ts";
import { renderChanges } from "./render-changes.ts";
import { type Names, renderNeeds } from "./render-needs.ts";
import { type PolicyPreview, renderPreview } from "./render-preview.ts";
import { renderGovernance, renderReasons, TITLES } from "./render-reason.ts";

export interface Scene {
  verdict: Verdict;
  proposal: Proposal;
  contract: Contract;
  mode: Policy["mode"];
  assessment: Assessment;
  names: Names;
  action: PullRequestAction | null;
  /** How it differs from the last approval or, with none lost, from the previous digest. */
  since: { text: string; approval: boolean } | null;
  /** Those whose approval was lost, to be told by a mention in the status comment. */
  mentions: Account[];
  draft: boolean;
  /** What is wrong with how the base branch requires this check. */
  unenforced: "not-required" | "not-pinned" | "never-comes" | null;
  /** The logins of the bots that are the only reason for the gate. */
  trustable: string[];
  /** As `owner/name`. */
  repository: string;
  url: string;
  diff: { repositoryUrl: string; from: Oid; to: Oid } | null;
  /** Someone used GitHub's own Approve review and no command. */
  plainReview: boolean;
  /** Accepted objectives that the body claims, and that do not name this agent. */
  foreignClaims: number[];
  preview: PolicyPreview | null;
  /** The thread has a status comment already, which must not go on saying what is no longer so. */
  commented?: boolean;
}

const MARKS = { success: "✅", neutral: "👀", action_required: "⏳", failure: "❌" };
const UNENFORCED = {
  "not-required": "⚠️ **This check is not required** on the base branch, so it stops no merge.",
  "not-pinned": "⚠️ **This check is not pinned to this App**, so anyone with write access can post a passing one.",
};
const NEVER_COMES = `⚠️ **The base branch requires the check \`countersign\`, which will never come**, because the policy's \`branches\` leaves that branch out. Add it to \`branches\` in \`${POLICY_PATH}\`, or have an admin take the check out of that branch's rules.`;
const DEPARTURES = {
  closed: "was closed",
  merged: "was merged",
  moved: "moved on to another commit",
  retargeted: "has another base now",
};
const MAX_TRUSTABLE = 20;
const OBSERVING = "The policy says `mode: observe`, so this check reports the verdict and blocks nothing.";

export function renderStanding(scene: Scene): Standing {
  const { verdict, proposal, action, since } = scene;
  const { digest, revision, governed } = proposal;
  const brief = renderVerdict(verdict, scene.mode);
  const unenforced = renderUnenforced(scene);
  const preview = scene.preview && renderPreview(scene.preview);
  if (governed === null) {
    const summary = paragraphs(brief.summary, preview, unenforced);
    return {
      ...brief,
      summary,
      statusComment:
        verdict.outcome !== "success"
          ? brief.statusComment
          : preview || scene.commented
            ? paragraphs(heading(brief), preview)
            : undefined,
      detailsUrl: scene.url,
    };
  }
  const waiting = verdict.outcome !== "success";
  const link = action && renderDiffLink(scene, action);
  const essentials = paragraphs(
    since?.approval && since.text,
    brief.summary,
    digest && `Digest \`${digest}\`, revision ${revision}, class ${scene.assessment.class.toUpperCase()}.`,
    renderObjectives(scene),
    preview,
    waiting && renderNextStep(scene),
    // Once it is green, a push that keeps the digest has no need to edit the status comment.
    waiting && link,
    since?.approval === false && since.text,
    waiting && scene.plainReview && "GitHub's own Approve review names no digest, so it does not count here by itself.",
  );
  const governance = `Governed because ${renderGovernance(governed)}. \`/countersign help\` lists the commands.`;
  const mentions =
    scene.mentions.length > 0 &&
    `${list(scene.mentions.map(({ login }) => `@${login}`))}: your approval no longer holds.`;
  return {
    ...brief,
    summary: paragraphs(
      essentials,
      !waiting && link,
      renderRenewal(scene),
      unenforced,
      governance,
      renderTrustable(scene),
    ),
    report: { ...brief.report, lines: waiting ? approvalLines(proposal, scene.assessment) : [] },
    text: action ? renderChanges(scene.assessment.items) : undefined,
    detailsUrl: scene.url,
    shows: digest ? { digest, revision } : undefined,
    button: hasButton(scene),
    statusComment: paragraphs(heading(brief), essentials, mentions),
    quiet: scene.draft,
  };
}

/** A button cannot `/allow`, so it is offered only where an approval is what is missing. */
export function hasButton({ verdict, assessment }: Pick<Scene, "verdict" | "assessment">): boolean {
  return verdict.shortfalls.length > 0 && assessment.overreach.length === 0;
}

/** A standing that gives its reasons and nothing more. */
export function renderVerdict({ outcome, reasons }: Verdict, mode: Policy["mode"]): Standing {
  const [first] = reasons as [Reason];
  const observed = mode === "observe" && first.code !== "not-governed";
  const title = titleOf(first);
  const brief = {
    conclusion: observed ? ("neutral" as const) : outcome,
    title,
    summary: paragraphs(observed && OBSERVING, renderReasons(reasons)),
    report: { reasons: [...new Set(reasons.map(({ code }) => code))], lines: [] },
  };
  return { ...brief, statusComment: paragraphs(heading(brief), brief.summary) };
}

function titleOf(reason: Reason): string {
  if (reason.code === "authorized" && reason.basis !== "approval") return "Needs no approval";
  return reason.code === "authorized" && reason.selfApproved ? "Self-approved" : TITLES[reason.code];
}

export function renderUnevaluated(cause: string, mode: Policy["mode"]): Standing {
  return renderVerdict(verdictOf([{ code: "cannot-evaluate", cause }]), mode);
}

/** What replaces a green that a pull request leaves behind, which any other could inherit. */
export function renderDeparture(number: number, how: keyof typeof DEPARTURES): Standing {
  const closed = how === "closed";
  const reason = closed ? "session-mismatch" : "approval-needed";
  const brief = {
    report: { reasons: [reason], lines: [] },
    conclusion: closed ? ("failure" as const) : ("action_required" as const),
    title: closed
      ? "Closed without a merge"
      : how === "merged"
        ? "Merged, and good for no other merge"
        : "No longer proposed",
    summary: `- \`${reason}\`: #${number} ${DEPARTURES[how]}, so its verdict no longer holds for this commit.`,
  };
  const farewell = paragraphs(
    `### Countersign: ${brief.title}`,
    "Reopening starts a new session, which needs a new approval.",
  );
  return { ...brief, statusComment: closed ? farewell : undefined };
}

export function heading({ conclusion, title }: Pick<Standing, "conclusion" | "title">): string {
  return `### ${MARKS[conclusion]} Countersign: ${title}`;
}

export function renderNextStep({
  proposal,
  contract,
  assessment,
  verdict,
  names,
}: Pick<Scene, "proposal" | "contract" | "assessment" | "verdict" | "names">): string | null {
  const lines = approvalLines(proposal, assessment);
  if (lines.length === 0) return null;
  const overreach = assessment.overreach.length > 0;
  const open = verdict.reasons.flatMap((reason) => (reason.code === "obligation-open" ? [reason.obligation.id] : []));
  return paragraphs(
    renderNeeds(verdict.shortfalls, contract.policy, names),
    (overreach || verdict.shortfalls.length > 0 || proposal.denials.length > 0) &&
      paragraphs(
        overreach ? "To allow what goes beyond the contract and approve, comment:" : "To approve, comment:",
        fence(lines),
      ),
    open.length > 0 &&
      `An approver can let their word stand in for a proof: ${list(
        [...new Set(open)].slice(0, 20).map((id) => `\`/waive ${id} ${printReference(proposal)}\``),
        "disjunction",
      )}.`,
  );
}

function renderRenewal({ verdict: { reasons }, proposal, assessment }: Scene): string | false {
  return (
    reasons.some((reason) => reason.code === "authorized" && reason.basis === "approval") &&
    paragraphs(
      "`/approve cancel` takes your approval back. To renew it before it expires, or to add your own, comment:",
      fence(approvalLines(proposal, assessment)),
    )
  );
}

function renderUnenforced({ unenforced, repository }: Scene): string | null {
  if (unenforced === "never-comes") return NEVER_COMES;
  return (
    unenforced && `${UNENFORCED[unenforced]} An admin can fix that with ${code(`countersign protect ${repository}`)}.`
  );
}

function renderTrustable({ trustable }: Scene): string | null {
  if (trustable.length === 0) return null;
  const bots = trustable.slice(0, MAX_TRUSTABLE);
  return paragraphs(
    `Only the work of ${list(bots.map(code))} brings this under the gate. If that is no coding agent's, this line in \`${POLICY_PATH}\` makes it count as a person's:`,
    fence([`trusted: [${bots.map((login) => `"${login}"`).join(", ")}]`], "yaml"),
  );
}

function renderObjectives({ contract, foreignClaims }: Scene): string {
  const issues = (numbers: number[]): string => list(numbers.map((number) => `#${number}`));
  const own = contract.objectives.map(({ issue }) => issue);
  return [
    own.length > 0 && `It works under objective ${issues(own)}.`,
    foreignClaims.length > 0 && `It gains nothing from ${issues(foreignClaims)}, which was accepted for another agent.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function renderDiffLink({ diff }: Scene, action: PullRequestAction): string | null {
  if (diff === null) return null;
  const into = exact(action.base.replace("refs/heads/", ""));
  return `[See the diff](${diff.repositoryUrl}/compare/${diff.from}..${diff.to}) of ${count(action.changes.length, "change")} into ${into}, pinned to \`${diff.from.slice(0, 7)}..${diff.to.slice(0, 7)}\`.`;
}
