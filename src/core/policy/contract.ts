import type { Account, Digest, Oid } from "../ids.ts";
import type { Policy } from "./policy.ts";

export type ChangeKind = "add" | "modify" | "delete";

export interface Criterion {
  id: string;
  paths: string[];
  workflows: string[];
  changes: ChangeKind[];
}

/** A named check from a named app that has to succeed on the head commit. */
export interface Obligation {
  id: string;
  check: string;
  app: number;
}

/** A check run that had not succeeded while its obligation was open. */
export interface Setback extends Omit<Obligation, "id"> {
  commit: Oid;
  run: number;
}

export interface Terms {
  criteria: Criterion[];
  obligations: Obligation[];
}

export type ObjectiveStatus = "active" | "suspended" | "completed" | "closed";

/** An accepted objective, as it binds the proposals that work under it. */
export interface BindingObjective extends Terms {
  issue: number;
  draft: Digest;
  /** Counts acceptances, so that the same text accepted again is a new contract. */
  acceptance: number;
  agents: number[];
  status: ObjectiveStatus;
}

/** One `/allow`. */
export interface Amendment {
  patterns: string[];
  by: Account;
  comment: string;
  /** Its giver approves only some paths, so it cannot take the place of anyone else's approval. */
  limited?: boolean;
  /** Its giver is ruled out, and this is the comment in which another who is had asked for the same. */
  seconded?: string;
}

export interface Contract {
  policy: Policy;
  objectives: BindingObjective[];
  amendments: Amendment[];
}

/** Every obligation once. Two that share an id but not a check are both kept, and one waiver covers both. */
export function obligationsOf({ policy, objectives }: Contract): Obligation[] {
  const all = [...policy.obligations, ...objectives.flatMap(({ obligations }) => obligations)];
  return [...new Map(all.map((one) => [JSON.stringify([one.id, one.check, one.app]), one])).values()];
}
