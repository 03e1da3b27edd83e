import type { Proposal } from "../thread/proposal.ts";
import { printReference } from "../thread/resolve-reference.ts";
import { allowPatterns } from "./allow-patterns.ts";
import type { Assessment } from "./assess.ts";

/** The lines that approve the proposal as it stands, with the `/allow` that its overreach needs. */
export function approvalLines(proposal: Proposal, { overreach }: Assessment): string[] {
  const reference = proposal.session && printReference(proposal);
  if (!reference) return [];
  const patterns = allowPatterns(overreach.map(({ path }) => path.text));
  return [...(patterns.length > 0 ? [`/allow ${patterns.join(" ")}`] : []), `/approve ${reference}`];
}
