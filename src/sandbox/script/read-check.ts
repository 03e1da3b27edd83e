import MarkdownIt from "markdown-it";

export interface CheckRun {
  id: number;
  name: string;
  head_sha: string;
  conclusion: string | null;
  external_id: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
}

/** A check run as a person reads it. */
export interface Check {
  id: number;
  name: string;
  head: string;
  conclusion: string | null;
  digest: string;
  revision: number;
  reasons: string[];
  /** What the check tells an approver to paste. Empty if it offers nothing. */
  linesToCopy: string;
  title: string;
  summary: string;
  text: string;
}

const REASON_CODES = new Set([
  "authorized",
  "not-governed",
  "approval-needed",
  "obligation-open",
  "approval-expired",
  "digest-mismatch",
  "revision-mismatch",
  "session-mismatch",
  "no-criterion",
  "no-capability",
  "call-denied",
  "objective-inactive",
  "denied",
  "policy-invalid",
  "ambiguous-merge-base",
  "rebase-needed",
  "shared-head",
  "too-large",
  "cannot-evaluate",
]);

const markdown = new MarkdownIt({ html: true });

export function readCheck({ id, name, head_sha, conclusion, external_id, output }: CheckRun): Check {
  const [digest = "", revision] = (external_id ?? "").split("@");
  const blocks = markdown.parse(output.summary ?? "", {});
  const codeSpans = blocks.flatMap((block) => block.children ?? []).filter((span) => span.type === "code_inline");
  return {
    id,
    name,
    head: head_sha,
    conclusion,
    digest,
    revision: Number(revision),
    reasons: [...new Set(codeSpans.map((span) => span.content))].filter((code) => REASON_CODES.has(code)),
    linesToCopy: blocks.find((block) => block.type === "fence" && block.info === "")?.content.trim() ?? "",
    title: output.title ?? "",
    summary: output.summary ?? "",
    text: output.text ?? "",
  };
}
