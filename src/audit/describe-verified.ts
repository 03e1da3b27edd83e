import { printable } from "../core/printable.ts";
import { count } from "../markdown/markdown.ts";
import type { Verified } from "./verify-ledger.ts";

/** What a verification that passed has shown, and what it has not. */
export function describeVerified({ header, head, counts }: Verified, withClone: boolean): string[] {
  const { decisions, merges, claims, carried, bypasses, noted, withheld, outlined, exact, merged, lacking } = counts;
  const entries = `${head.seq.toLocaleString("en-US")} ${head.seq === 1 ? "entry" : "entries"}`;
  const findings = [
    exact > 0 && `${exact} landed exactly as approved`,
    merged > 0 && `${merged} landed as git's merge of the approved change`,
    lacking > 0 && `${lacking} could not be checked in this clone`,
  ];
  const landed = withClone ? findings.filter(Boolean).join(", ") : "add --git DIR to check what landed";
  return [
    `Verified ${entries} of ${printable(header.repository.name)}, exported at ${header.exported}.`,
    `  Repository id ${header.repository.id}: the entries are signed for this id, and the name is only a label`,
    `  ${count(decisions, "decision")} replayed`,
    withheld > 0 &&
      `  ${count(withheld, "action")} withheld, listed above: no arguments were held against a digest, and ` +
        `${count(outlined, "more decision")} could be replayed only from the kind and name that the redaction records`,
    merges > 0 && `  ${count(merges, "authorized merge")}: ${landed}`,
    carried > 0 &&
      `  ${count(carried, "approval")} carried over${withClone ? "" : ": add --git DIR to repeat the merges"}`,
    claims > 0 && `  ${count(claims, "authorized claim")} to run something`,
    bypasses > 0 && `  ${bypasses} ${bypasses === 1 ? "bypass" : "bypasses"} on record, listed above`,
    noted > 0 && `  ${count(noted, "event")} only noted, which broke no rule`,
    `  Head ${head.hash}`,
  ].filter((line) => line !== false);
}
