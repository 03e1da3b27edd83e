import type { Digest } from "../core/ids.ts";
import type { EventOf } from "../core/ledger/events.ts";
import type { RunAnswer } from "../core/run/run.ts";
import type { News, RunWord } from "../core/thread/result.ts";
import { checkAlone } from "../core/verdict/check-at.ts";
import type { Standing } from "../core/verdict/standing.ts";
import type { Verdict } from "../core/verdict/verdict.ts";
import { code, exact, paragraphs, who } from "./markdown.ts";
import { SUSPENDED } from "./render-draft.ts";
import { renderFate, renderMoved } from "./render-execution.ts";
import { renderReasons } from "./render-reason.ts";
import { NOT_IN_A_REVIEW } from "./render-reply.ts";

const RECORDED = "The ledger records this as a bypass.";

/** A comment that answers nobody. */
export function renderNews(news: News, repositoryUrl: string): string {
  switch (news.kind) {
    case "uncounted":
      return `@${news.to.login}, what you granted in a review no longer counts. ${NOT_IN_A_REVIEW} Comment the lines that the check prints.`;
    case "suspended":
      return paragraphs(SUSPENDED, news.offer);
    case "ref-moved":
      return renderMoved(news.ref, news.lines);
    case "bypassed-merge":
      return renderBypassedMerge(news.merged, news.base, news.verdict);
    case "bypassed-run": {
      const { by, fate, digest, problem } = news;
      const detail = digest
        ? `Its digest is \`${digest}\`.`
        : problem
          ? `It cannot be proposed: ${code(problem)}.`
          : "GitHub did not tell its inputs, so it has no digest. Propose it with `/dispatch`.";
      return paragraphs(
        "### ❌ Countersign: a dispatch went round the gate",
        `${who(by)} started it. ${renderFate(fate, repositoryUrl)} ${detail}`,
      );
    }
  }
}

/** What a run that waits at its gate is told. `standing` is that of its execution, once that has been settled. */
export function renderRunAnswer(word: RunWord & { digest?: Digest }, standing: Standing | null): RunAnswer {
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

function renderBypassedMerge(merge: EventOf<"merged">, base: string, { reasons }: Verdict): string {
  const { by, commit, binding } = merge;
  return paragraphs(
    "### ❌ Countersign: this merge went round the gate",
    `${by ? who(by) : "Someone"} merged it into ${exact(base)} as ${commit} without authority. The verdict at that moment:`,
    renderReasons(reasons),
    binding && `What was merged has the digest \`${binding.digest}\`.`,
    `${RECORDED} An approval cannot be given afterwards: read what landed, and revert it if it should not have.`,
  );
}

export function renderBypassedPush(push: Extract<EventOf<"bypassed">, { how: "push" }>): string {
  const { by, branch, before, after, forced } = push;
  return paragraphs(
    "### ❌ Countersign: a push went round the gate",
    `${who(by)} ${forced ? "force-pushed" : "pushed"} ${after} straight to ${exact(branch)}` +
      `${before ? `, which was at ${before}` : ""}.`,
    `${RECORDED} Read what landed, and take this agent off the list of those who may bypass the branch's rules.`,
  );
}

export function renderCrowded(limit: number): string {
  return `This issue has more than ${limit.toLocaleString("en-US")} comments, which is more than the App reads. It obeys no command here, and runs nothing that was proposed here. Go on in a new issue. If this one is an objective, closing it ends that.`;
}
