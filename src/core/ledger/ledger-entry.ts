import type { Digest } from "../ids.ts";
import type { LedgerEvent } from "./events.ts";

export const FIRST_PREV = "0".repeat(64) as Digest;

export interface LedgerEntry {
  v: 1 | 2;
  repository: number;
  seq: number;
  prev: Digest;
  at: string;
  /** What the entry is about: a proposal, an objective, a run, a merge group or a push. */
  proposal: string;
  event: LedgerEvent;
}

/** A place in a chain. Whoever has noted one can tell if the chain was later cut or rewritten before it. */
export interface ChainHead {
  seq: number;
  hash: Digest;
}

/** The subject of every `redacted` entry in a repository, so that they are found without reading the whole chain. */
export function redactionsOf(repository: number): string {
  return `${repository}/redactions`;
}

/** 2 for an entry that a verifier of version 1 would misread. */
export function versionOf(event: LedgerEvent): LedgerEntry["v"] {
  const ruledOut = event.type === "approved" && event.ruledOut;
  return ruledOut || event.type === "released" || event.type === "redacted" ? 2 : 1;
}

/** The documents that an export has to give before this event. */
export function documentsOf(event: LedgerEvent): Digest[] {
  switch (event.type) {
    case "revised":
      return [event.contract];
    case "objective-accepted":
      return [event.text];
    case "decided":
      return [event.builtIn, event.facts.contract, ...(event.facts.digest ? [event.facts.digest] : [])];
    case "carried-over":
      return [event.builtIn, event.from.digest, event.to.digest, event.proof];
    default:
      return [];
  }
}
