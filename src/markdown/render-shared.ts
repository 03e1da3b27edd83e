import { printReport } from "../core/verdict/report.ts";
import { type CheckOutput, contenders, type Standing } from "../core/verdict/standing.ts";
import { passes, SEVERITY } from "../core/verdict/verdict.ts";
import { linesWithin, paragraphs } from "./markdown.ts";
import { renderReasons, TITLES } from "./render-reason.ts";

const MAX_SUMMARY_BYTES = 65_535;
const CUT = "The rest is left out.";

interface Sharer {
  number: number;
  standing: Standing;
}

/** The reason that holds back everyone at a commit, or null if nothing does. */
export function renderSharedReason(all: Sharer[]): string | null {
  const sharers = contenders(all);
  if (sharers.length < 2 || sharers.every(({ standing }) => passes(standing.conclusion))) return null;
  return renderReasons([{ code: "shared-head", numbers: sharers.map(({ number }) => number) }]);
}

/** The one check run for all who stand at a commit: the worst of theirs. */
export function renderSharedCheck(sharers: Sharer[]): CheckOutput {
  const worst = contenders(sharers).reduce((a, b) =>
    SEVERITY[b.standing.conclusion] >= SEVERITY[a.standing.conclusion] ? b : a,
  );
  const {
    statusComment: _,
    members: __,
    quiet: ___,
    base: _base,
    since: _since,
    outsider: _outsider,
    report: own,
    ...output
  } = worst.standing;
  const shared = renderSharedReason(sharers);
  const report = { thread: worst.number, ...own };
  if (shared === null) return { ...output, summary: withReport(output.summary, printReport(report)) };
  const reported = printReport({ ...report, reasons: ["shared-head", ...report.reasons] });
  const summary = withReport(paragraphs(shared, `The verdict on #${worst.number}:`, output.summary), reported);
  return { ...output, conclusion: "failure", title: TITLES["shared-head"], summary };
}

/** GitHub refuses a longer summary, and the run before it would then stand. Only whole lines go, so no span is left open. */
function withReport(summary: string, report: string): string {
  const whole = paragraphs(summary, report);
  if (Buffer.byteLength(whole) <= MAX_SUMMARY_BYTES) return whole;
  const room = MAX_SUMMARY_BYTES - Buffer.byteLength(paragraphs(" ", CUT, report));
  return paragraphs(
    linesWithin(
      summary.split("\n"),
      (line) => line,
      room,
      () => CUT,
    ),
    report,
  );
}
