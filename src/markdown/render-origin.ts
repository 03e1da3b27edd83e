/** Says where a rule came from, in a repository whose policy extends its organization's or stands on a floor. */
import type { Origin, Sourced } from "../core/policy/origin.ts";
import type { Policy } from "../core/policy/policy.ts";

const ORIGINS: Record<Origin, string> = {
  floor: "the organization's required policy",
  organization: "the organization's policy",
  repository: "this repository's policy",
};

/** To follow the words that name the rule. */
export function renderOrigin({ from }: Sourced): string {
  return from ? ` (from ${ORIGINS[from]})` : "";
}

export function renderLayers({ floor, inherited, required }: Policy): string | null {
  if (required) return "The organization's policy is required, and decides this alone.";
  if (!floor) return inherited ? "This repository's policy extends the organization's." : null;
  return `The organization's policy is required, so this has to satisfy both that and this repository's${inherited ? ", which extends it" : ""}.`;
}
