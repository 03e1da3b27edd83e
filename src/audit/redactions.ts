import type { Outline } from "../core/action/withheld.ts";
import type { Digest } from "../core/ids.ts";
import { documentsOf, type LedgerEntry } from "../core/ledger/ledger-entry.ts";
import type { Documents } from "./documents.ts";
import { insist } from "./flaw.ts";

/** Holds what is withheld against the `redacted` entries, which come after the entries that name it. */
export class Redactions {
  readonly #recorded = new Map<Digest, Outline>();

  constructor(private readonly documents: Documents) {}

  follow({ proposal, event }: LedgerEntry): void {
    const whole = documentsOf(event);
    if (event.type === "decided" && proposal.split("/")[1] === "execution" && event.facts.digest) whole.pop();
    if (event.type === "merged" && event.binding) whole.push(event.binding.digest);
    for (const digest of whole) {
      insist(
        !this.documents.withheld.has(digest),
        `the document ${digest} is withheld, which only the arguments of a dispatch, command or tool call may be`,
      );
    }
    if (event.type === "redacted") this.#recorded.set(event.digest, event.outline);
    const used = event.type === "claimed" ? event.binding.digest : event.type === "dispatching" && event.digest;
    insist(!used || !this.#recorded.has(used), "it runs an action that had been redacted");
  }

  /** Call it after the last entry. */
  insistAllRecorded(): void {
    for (const [digest, { kind, name }] of this.documents.withheld) {
      const recorded = this.#recorded.get(digest);
      insist(recorded, `the document ${digest} is withheld, and no entry records its redaction`);
      insist(
        recorded.kind === kind && recorded.name === name,
        `the outline of ${digest} is not the one that its redaction records`,
      );
    }
  }
}
