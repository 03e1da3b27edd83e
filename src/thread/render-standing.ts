import type { PullRequestAction } from "../core/action.ts";
import { allowPatterns } from "../core/allow-patterns.ts";
import type { Assessment } from "../core/assess.ts";
import { compareActions } from "../core/compare-actions.ts";
import type { Contract } from "../core/contract.ts";
import type { Digest, Oid } from "../core/ids.ts";
import type { Policy } from "../core/policy.ts";
import type { Proposal } from "../core/proposal.ts";
import { printReference } from "../core/resolve-reference.ts";
import type { Standing } from "../core/standing.ts";
import { type Reason, type Verdict, verdictOf } from "../core/verdict.ts";
import { count, exact, fence, list, paragraphs } from "./markdown.ts";
import { renderChanges, renderDifference } from "./render-changes.ts";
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
  previous: { digest: Digest; action: PullRequestAction } | null;
  url: string;
  diff: { repositoryUrl: string; from: Oid; to: Oid } | null;
  /** Someone used GitHub's own Approve review and no command. */
  plainReview: boolean;
  /** Accepted objectives that the body claims, and that do not name this agent. */
  foreignClaims: number[];
  preview: PolicyPreview | null;
}

const MARKS = { success: "✅", neutral: "👀", action_required: "⏳", failure: "❌" };
const OBSERVING = "The policy says `mode: observe`, so this check reports the verdict and blocks nothing.";

export function renderStanding(scene: Scene): Standing {
  const { verdict, proposal, action, previous } = scene;
  const { digest, revision, governed } = proposal;
  const brief = renderVerdict(verdict, scene.mode);
  const preview = scene.preview && renderPreview(scene.preview);
  if (governed === null) {
    const summary = paragraphs(brief.summary, preview);
    return {
      ...brief,
      summary,
      statusComment: preview ? paragraphs(heading(brief), preview) : undefined,
      detailsUrl: scene.url,
    };
  }
  const waiting = verdict.outcome !== "success";
  const essentials = paragraphs(
    brief.summary,
    digest && `Digest \`${digest}\`, revision ${revision}, class ${scene.assessment.class.toUpperCase()}.`,
    renderObjectives(scene),
    preview,
    waiting && renderNextStep(scene),
    action && renderDiffLink(scene, action),
    waiting &&
      action &&
      previous &&
      renderDifference(compareActions(previous.action, action), `digest \`${previous.digest.slice(0, 16)}\``),
    waiting && scene.plainReview && "GitHub's own Approve review names no digest, so it does not count here by itself.",
  );
  return {
    ...brief,
    summary: paragraphs(
      essentials,
      `Governed because ${renderGovernance(governed)}. \`/countersign help\` lists the commands.`,
    ),
    report: { ...brief.report, lines: waiting ? approvalLines(proposal, scene.assessment) : [] },
    text: action ? renderChanges(scene.assessment.items) : undefined,
    detailsUrl: scene.url,
    shows: digest ? { digest, revision } : undefined,
    statusComment: paragraphs(heading(brief), essentials),
  };
}

/** A standing that gives its reasons and nothing more. */
export function renderVerdict({ outcome, reasons }: Verdict, mode: Policy["mode"]): Standing {
  const [first] = reasons as [Reason];
  const observed = mode === "observe" && first.code !== "not-governed";
  const title = first.code === "authorized" && first.selfApproved ? "Self-approved" : TITLES[first.code];
  const brief = {
    conclusion: observed ? ("neutral" as const) : outcome,
    title,
    summary: paragraphs(observed && OBSERVING, renderReasons(reasons)),
    report: { reasons: [...new Set(reasons.map(({ code }) => code))], lines: [] },
  };
  return { ...brief, statusComment: paragraphs(heading(brief), brief.summary) };
}

export function renderUnevaluated(cause: string, mode: Policy["mode"]): Standing {
  return renderVerdict(verdictOf([{ code: "cannot-evaluate", cause }]), mode);
}

/** What replaces a green that a pull request leaves behind, which any other could inherit. */
export function renderDeparture(number: number, how: "closed" | "moved" | "retargeted"): Standing {
  const happened = { closed: "was closed", moved: "moved on to another commit", retargeted: "has another base now" }[
    how
  ];
  const closed = how === "closed";
  const reason = closed ? "session-mismatch" : "approval-needed";
  const brief = {
    report: { reasons: [reason], lines: [] },
    conclusion: closed ? ("failure" as const) : ("action_required" as const),
    title: closed ? "Closed without a merge" : "No longer proposed",
    summary: `- \`${reason}\`: #${number} ${happened}, so its verdict no longer holds for this commit.`,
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

/** The lines that approve the proposal as it stands, with the `/allow` that its overreach needs. */
export function approvalLines(proposal: Proposal, { overreach }: Assessment): string[] {
  const reference = proposal.session && printReference(proposal);
  if (!reference) return [];
  const patterns = allowPatterns(overreach.map(({ path }) => path.text));
  return [...(patterns.length > 0 ? [`/allow ${patterns.join(" ")}`] : []), `/approve ${reference}`];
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
