import type { Move } from "../action/moves.ts";
import type { Match } from "../call/match-calls.ts";
import type { Parties, Requirement } from "../policy/approver.ts";
import type { Called } from "./call-needs.ts";
import type { Classified, RiskClass } from "./risk.ts";

/** A change, or a call of a workflow, program or tool, as the contract sees it. */
export type Judged = Omit<Item, "change" | "move">;

export type Item = Classified;

/** What a proposal is, and what it would take, before anyone has answered. */
export interface Assessment {
  class: RiskClass;
  items: Item[];
  /** For a dispatch, command or tool call, which has no items. Its path is its name. */
  call: Judged | null;
  /** The entries of `calls` that deny it. */
  denied: Match[];
  /** HIGH and CRITICAL items that no criterion covers. */
  overreach: Judged[];
  /** There is no objective, so those go beyond nothing that was asked, and only wait for permission. */
  unasked: boolean;
  /** The patterns of an `/allow` that would cover those. */
  allow: string[];
  /** The first of each layer is for the proposal as a whole, from its general approvers. */
  requirements: Requirement[];
  /** The items whose code owners have to approve. */
  owned: Item[];
  /** The file of a workflow whose code owners have to approve its dispatch. */
  ownedWorkflow: string | null;
  /** Under a floor, what each of `layersOf` makes of it. A verdict is decided from these, and the rest is their sum. */
  layers?: Assessment[];
}

/** What an assessment rests on, besides the action and the contract. */
export interface Circumstances extends Parties {
  /** The files that were moved and edited, which only their texts can show. */
  moves?: Move[];
  called?: Called;
}
