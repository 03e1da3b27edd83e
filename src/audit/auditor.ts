import type { LedgerEntry } from "../core/ledger/ledger-entry.ts";
import type { Contract } from "../core/policy/contract.ts";
import { Scratch } from "../store/scratch.ts";
import type { Documents } from "./documents.ts";
import { allowanceKey, type Dossier, follow, newDossier } from "./dossier.ts";
import { insist } from "./flaw.ts";
import { Redactions } from "./redactions.ts";
import { replay } from "./replay.ts";

/** Holds what each entry says against the entries before it, and against the core. */
export class Auditor {
  readonly #memory = new Scratch();
  readonly #redactions: Redactions;

  constructor(private readonly documents: Documents) {
    this.#redactions = new Redactions(documents);
  }

  /** Gives the proposal's dossier as the entry leaves it. */
  audit(entry: LedgerEntry): Dossier {
    const { repository, proposal, event } = entry;
    this.#redactions.follow(entry);
    const before = this.#memory.get(proposal);
    const dossier: Dossier = before ? JSON.parse(before) : newDossier();
    follow(dossier, event);
    if (event.type === "decided") replay(event, this.documents);
    if (event.type === "objective-accepted") this.#memory.set(`${proposal}/${event.draft}`, "");
    if (event.type === "revised") this.#checkContract(repository, dossier, this.documents.get(event.contract));
    const after = JSON.stringify(dossier);
    if (after !== before) this.#memory.set(proposal, after);
    return dossier;
  }

  /** Checks what only the last entry settles. */
  finish(): void {
    this.#redactions.insistAllRecorded();
  }

  close(): void {
    this.#memory.close();
  }

  #checkContract(repository: number, { allowances }: Dossier, { objectives, amendments }: Contract): void {
    for (const { issue, draft } of objectives) {
      const accepted = this.#memory.has(`${repository}/objective/${issue}/${draft}`);
      insist(accepted, `its contract holds a draft of objective ${issue} that nobody accepted`);
    }
    for (const amendment of amendments) {
      const given = allowances.some(({ key }) => key === allowanceKey(amendment));
      insist(given, `its contract holds an /allow by ${amendment.by.login} that was never given, or no longer stood`);
    }
  }
}
