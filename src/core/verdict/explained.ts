/** The library exports these, so their declarations may need none of Node's types. */

import type { Match } from "../call/match-calls.ts";
import type { Sourced } from "../policy/origin.ts";
import type { RiskClass } from "./risk-class.ts";
import type { Outcome, Reason, Shortfall } from "./verdict.ts";

export interface Explained {
  class: RiskClass;
  outcome: Outcome;
  reasons: Reason[];
  needs: Shortfall[];
  allow: string | null;
}

export interface CallExplanation extends Explained {
  matches: (Match & Sourced)[];
}
