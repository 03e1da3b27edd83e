import type { PullRequestAction } from "../core/action.ts";
import { compareActions } from "../core/compare-actions.ts";
import type { Digest, Oid } from "../core/ids.ts";
import type { Policy } from "../core/policy.ts";
import type { Proposal } from "../core/proposal.ts";
import { printReference } from "../core/resolve-reference.ts";
import type { Standing } from "../core/standing.ts";
import { type Reason, type Verdict, verdictOf } from "../core/verdict.ts";
import { code, count, exact, fence, list, paragraphs } from "./markdown.ts";
import { renderChanges, renderDifference } from "./render-changes.ts";
import { renderGovernance, renderReasons, TITLES } from "./render-reason.ts";

export interface Scene {
  verdict: Verdict;
  proposal: Proposal;
  policy: Policy;
  action: PullRequestAction | null;
  previous: { digest: Digest; action: PullRequestAction } | null;
  url: string;
  diff: { repositoryUrl: string; from: Oid; to: Oid } | null;
  /** Someone used GitHub's own Approve review and no command. */
  plainReview: boolean;
}

const MARKS = { success: "✅", neutral: "👀", action_required: "⏳", failure: "❌" };
const OBSERVING = "The policy says `mode: observe`, so this check reports the verdict and blocks nothing.";

export function renderStanding(scene: Scene): Standing {
  const { verdict, proposal, action, previous } = scene;
  const { digest, revision, governed } = proposal;
  const brief = renderVerdict(verdict, scene.policy.mode);
  if (governed === null) return { ...brief, statusComment: undefined, detailsUrl: scene.url };
  const waiting = verdict.outcome !== "success";
  const essentials = paragraphs(
    brief.summary,
    digest && `Digest \`${digest}\`, revision ${revision}.`,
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
    text: action ? renderChanges(action.changes) : undefined,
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
  const brief = {
    conclusion: closed ? ("failure" as const) : ("action_required" as const),
    title: closed ? "Closed without a merge" : "No longer proposed",
    summary: `- \`${closed ? "session-mismatch" : "approval-needed"}\`: #${number} ${happened}, so its verdict no longer holds for this commit.`,
  };
  const farewell = paragraphs(
    `### Countersign: ${brief.title}`,
    "Reopening starts a new session, which needs a new approval.",
  );
  return { ...brief, statusComment: closed ? farewell : undefined };
}

function heading({ conclusion, title }: Pick<Standing, "conclusion" | "title">): string {
  return `### ${MARKS[conclusion]} Countersign: ${title}`;
}

/** The lines that approve the proposal as it stands. */
export function approvalLines(proposal: Proposal): string[] {
  const reference = proposal.session && printReference(proposal);
  return reference ? [`/approve ${reference}`] : [];
}

function renderNextStep({ proposal, policy }: Scene): string | null {
  const lines = approvalLines(proposal);
  if (lines.length === 0) return null;
  const { permission, exclude } = policy.approvers;
  const excluded = exclude.map((party) => (party === "author" ? "the author" : "those who pushed changes"));
  const except = excluded.length > 0 ? `, except ${list(excluded)},` : "";
  return paragraphs(`Anyone with ${code(permission)} permission${except} can approve by commenting:`, fence(lines));
}

function renderDiffLink({ diff }: Scene, action: PullRequestAction): string | null {
  if (diff === null) return null;
  const into = exact(action.base.replace("refs/heads/", ""));
  return `[See the diff](${diff.repositoryUrl}/compare/${diff.from}..${diff.to}) of ${count(action.changes.length, "change")} into ${into}, pinned to \`${diff.from.slice(0, 7)}..${diff.to.slice(0, 7)}\`.`;
}
