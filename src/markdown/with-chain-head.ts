import type { ChainHead } from "../core/ledger/ledger-entry.ts";
import type { CheckOutput } from "../core/verdict/standing.ts";

/** Adds the head above the summary's last line, which is the report for programs. */
export function withChainHead(output: CheckOutput, head: ChainHead | null): CheckOutput {
  if (head === null) return output;
  const { summary } = output;
  const at = summary.lastIndexOf("\n") + 1;
  const line = `Ledger head \`${head.hash}\`, entry ${head.seq}.`;
  return { ...output, summary: `${summary.slice(0, at)}${line}\n\n${summary.slice(at)}` };
}
