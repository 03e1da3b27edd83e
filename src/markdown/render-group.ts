import type { Policy } from "../core/policy/policy.ts";
import type { Standing } from "../core/verdict/standing.ts";
import { passes, SEVERITY } from "../core/verdict/verdict.ts";
import { count, exact, linesWithin, list, paragraphs } from "./markdown.ts";

/** The worst verdict of a merge group's pull requests, and its own if it holds something that they do not. */
export function renderGroup(
  members: { number: number; standing: Standing }[],
  stray: string[],
  mode: Policy["mode"],
): Standing {
  const worst = members.reduce((a, b) => (SEVERITY[b.standing.conclusion] > SEVERITY[a.standing.conclusion] ? b : a));
  const strayed = stray.length > 0;
  const conclusion = strayed ? (mode === "observe" ? "neutral" : "failure") : worst.standing.conclusion;
  const line = ({ number, standing: { title, report, shows } }: (typeof members)[number]): string =>
    `- #${number}: ${title} (${report.reasons.map((code) => `\`${code}\``).join(", ")})${shows ? `, \`${shows.digest}@${shows.revision}\`` : ""}`;
  const reasons = members.flatMap(({ standing }) =>
    passes(standing.conclusion) === passes(conclusion) ? standing.report.reasons : [],
  );
  return {
    conclusion,
    title: strayed
      ? "The group holds other changes"
      : passes(conclusion)
        ? "Every pull request in the group passes"
        : `#${worst.number}: ${worst.standing.title}`,
    summary: paragraphs(
      strayed &&
        `- \`digest-mismatch\`: this merge group changes ${list(stray.slice(0, 10).map(exact))}${stray.length > 10 ? " and more" : ""} in a way that none of its pull requests does. Let those ahead merge, update the branches of the rest, and queue them again.`,
      `This merge group holds ${count(members.length, "pull request")}, and passes only while each of them does.`,
      linesWithin(members, line, 40_000, (left) => `And ${left} more.`),
    ),
    report: { reasons: [...new Set([...(strayed ? ["digest-mismatch"] : []), ...reasons])], lines: [] },
    members: members.map(({ number }) => number),
  };
}

export const GROUP_GONE: Standing = {
  conclusion: "failure",
  title: "No longer in the merge queue",
  summary:
    "- `session-mismatch`: this merge group was taken out of the queue, so its verdict no longer holds for this commit.",
  report: { reasons: ["session-mismatch"], lines: [] },
};
