import type { EventOf } from "../core/ledger/events.ts";
import type { Verdict } from "../core/verdict/verdict.ts";
import { exact, paragraphs, who } from "./markdown.ts";
import { renderReasons } from "./render-reason.ts";

const RECORDED = "The ledger records this as a bypass.";

export function renderBypassedMerge(merge: EventOf<"merged">, base: string, { reasons }: Verdict): string {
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
