import type { Outline } from "../core/action/action.ts";
import { canonicalJson } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import type { EventOf } from "../core/ledger/events.ts";
import { documentsOf, type LedgerEntry } from "../core/ledger/ledger-entry.ts";
import type { BuiltIn } from "../core/policy/built-in-risk.ts";
import { unlimited } from "../core/policy/comparisons.ts";
import type { Contract } from "../core/policy/contract.ts";
import { assess } from "../core/verdict/assess.ts";
import type { Called } from "../core/verdict/call-needs.ts";
import { decide, type Facts, LOGIC } from "../core/verdict/decide.ts";
import type { Verdict } from "../core/verdict/verdict.ts";
import { Scratch } from "../store/ledger/scratch.ts";
import type { AllowedSigner } from "./allowed-signers.ts";
import { checkRestated } from "./check-restated.ts";
import { Documents } from "./documents.ts";
import { allowanceKey, type Dossier, follow, newDossier } from "./dossier.ts";
import { Flaw, insist } from "./flaw.ts";
import { Signatures } from "./signatures.ts";

/** Holds what each entry says against the entries before it, and against the core. */
export class Auditor {
  readonly documents = new Documents();
  readonly signatures: Signatures;
  readonly #memory = new Scratch();
  readonly #redacted = new Map<Digest, Outline>();

  constructor(signers?: AllowedSigner[]) {
    this.signatures = new Signatures(this.documents, signers);
  }

  /** Gives the proposal's dossier as the entry leaves it. */
  audit(entry: LedgerEntry): Dossier {
    const { repository, proposal, event } = entry;
    this.#checkWithheld(entry);
    const before = this.#memory.get(proposal);
    const dossier: Dossier = before ? JSON.parse(before) : newDossier();
    const found = { ...dossier };
    const { contract, authority } = found;
    follow(dossier, event);
    if (event.type === "repeatable") this.#checkRepeatable(event.binding.digest, contract as Digest, authority?.called);
    if (event.type === "restated") this.#checkRestated(dossier, contract, event.contract);
    if (event.type === "decided") replay(event, this.documents);
    if (event.type === "objective-accepted") this.#memory.set(`${proposal}/${event.draft}`, "");
    if (event.type === "revised") this.#checkContract(repository, dossier, this.documents.get(event.contract));
    this.signatures.audit(entry, found);
    const after = JSON.stringify(dossier);
    if (after !== before) this.#memory.set(proposal, after);
    return dossier;
  }

  /** Checks what only the last entry settles. */
  finish(): void {
    for (const [digest, { kind, name }] of this.documents.withheld) {
      const recorded = this.#redacted.get(digest);
      insist(recorded, `the document ${digest} is withheld, and no entry records its redaction`);
      const same = recorded.kind === kind && recorded.name === name;
      insist(same, `the outline of ${digest} is not the one that its redaction records`);
    }
  }

  close(): void {
    this.documents.close();
    this.signatures.close();
    this.#memory.close();
  }

  /** Holds what is withheld against the `redacted` entries, which come after the entries that name it. */
  #checkWithheld({ proposal, event }: LedgerEntry): void {
    const whole = documentsOf(event);
    if (event.type === "decided" && proposal.split("/")[1] === "execution" && event.facts.digest) whole.pop();
    if (event.type === "merged" && event.binding) whole.push(event.binding.digest);
    for (const digest of whole) {
      insist(
        !this.documents.withheld.has(digest),
        `the document ${digest} is withheld, which only the arguments of a dispatch, command or tool call may be`,
      );
    }
    if (event.type === "redacted") this.#redacted.set(event.digest, event.outline);
    const used = event.type === "claimed" ? event.binding.digest : event.type === "dispatching" && event.digest;
    insist(!used || !this.#redacted.has(used), "it runs an action that had been redacted");
  }

  #checkRepeatable(digest: Digest, contract: Digest, called?: Called): void {
    const { documents } = this;
    const { policy } = documents.get<Contract>(contract);
    const layers = [{ ...policy, ...called }, ...(policy.floor ? [{ ...policy.floor, ...called?.floor }] : [])];
    for (const { calls = [], matches = [] } of layers) {
      const asking = matches.flatMap(({ id, fit }) =>
        calls.filter((one) => one.id === id && one.approvals > 0).map(({ repeat }) => repeat && fit !== "unread"),
      );
      insist(asking.length > 0 && asking.every(Boolean), "it lets a call repeat that the policy allows only once");
    }
    insist(
      documents.withheld.has(digest) || "session" in documents.action(digest),
      "it lets a call repeat in no session",
    );
  }

  #checkRestated({ grants }: Dossier, from: Digest | null, to: Digest): void {
    const { documents } = this;
    const approved = [...new Set(grants.map(({ binding }) => binding.digest))];
    insist(from && approved.every((one) => documents.has(one)), "it keeps a revision of what was never decided");
    const actions = approved.map((one) => documents.action(one));
    checkRestated(documents.get(from), documents.get(to), actions);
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

/** Every logic that a release has recorded decisions under. */
const LOGICS: Record<number, (facts: Facts, builtIn: BuiltIn) => Verdict> = {
  [LOGIC]: (facts, builtIn) => decide(facts, assess(facts.action, facts.contract, facts, builtIn)),
};

/** Decides again from the recorded facts, and insists on the recorded verdict. */
function replay({ facts, verdict, logic, builtIn }: EventOf<"decided">, documents: Documents): void {
  const judge = LOGICS[logic];
  insist(judge, `it was decided under logic ${logic}, which only a newer Countersign can replay`);
  const action = facts.digest && documents.action(facts.digest);
  const contract = documents.get<Contract>(facts.contract);
  const found = unlimited(() => judge({ ...facts, action, contract }, documents.get<BuiltIn>(builtIn)));
  if (meaningOf(found) === meaningOf(verdict)) return;
  const [recorded, replayed] = [verdict, found].map(
    ({ outcome, reasons }) => `${outcome} (${reasons.map(({ code }) => code).join(", ")})`,
  );
  const details = recorded === replayed ? " with other details" : "";
  throw new Flaw(`it records ${recorded}, but its facts give ${replayed}${details}`);
}

/** The order of reasons can follow the order of a policy's keys, which a document does not keep. */
function meaningOf({ outcome, reasons, shortfalls }: Verdict): string {
  return [outcome, ...reasons.map(canonicalJson).sort(), canonicalJson(shortfalls)].join();
}
