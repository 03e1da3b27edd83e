import { z } from "zod";
import { asWritten } from "../as-written.ts";
import { canonicalJson } from "../digest.ts";
import { Digest } from "../ids.ts";
import { EVENT_FORMS, LedgerEvent, versionOf } from "./events.ts";

export const FIRST_PREV = "0".repeat(64) as Digest;

const KNOWN = new Set(EVENT_FORMS.map(({ shape }) => shape.type.value));

/** An entry with an event of any type, even one that a later version added. */
const AnyEntry = z.object({
  v: z.literal([1, 2]),
  repository: z.int(),
  seq: z.int(),
  prev: Digest,
  at: z.string(),
  /** What the entry is about: a proposal, an objective, a run, a merge group or a push. */
  proposal: z.string(),
  event: z.looseObject({ type: z.string() }),
});

const KnownEntry = AnyEntry.extend({ event: LedgerEvent });
export type LedgerEntry = z.infer<typeof KnownEntry>;

/** For reading. A type or a field that this version does not know is accepted, and kept. */
export const LedgerEntry = asWritten(
  z.union([KnownEntry, AnyEntry.refine(({ event }) => !KNOWN.has(event.type), { abort: true })]),
) as z.ZodType<LedgerEntry>;

/** The bytes that are hashed and signed. */
export function entryText(entry: Omit<LedgerEntry, "v">): string {
  return canonicalJson(KnownEntry.parse({ ...entry, v: versionOf(entry.event) }));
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

/** The documents that an export has to give before this event. */
export function documentsOf(event: LedgerEvent): Digest[] {
  switch (event.type) {
    case "revised":
    case "restated":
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
