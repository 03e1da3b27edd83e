/**
 * Holds each grant against its giver's own signature. It shares the signature's format and the reading of a command with
 * the App, and none of its rules.
 */
import { digest } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import type { EventOf } from "../core/ledger/events.ts";
import type { LedgerEntry } from "../core/ledger/ledger-entry.ts";
import { keysOf } from "../core/policy/agents.ts";
import type { Contract } from "../core/policy/contract.ts";
import { keyNamedIn } from "../core/signature/ssh.ts";
import { Signed, type Statement, verifySigned } from "../core/signature/statement.ts";
import type { Command } from "../core/thread/command.ts";
import { parseCommands } from "../markdown/parse-commands.ts";
import { Scratch } from "../store/ledger/scratch.ts";
import { type AllowedSigner, insistOnListed } from "./allowed-signers.ts";
import type { Documents } from "./documents.ts";
import { allowanceKey, type Dossier } from "./dossier.ts";
import { insist } from "./flaw.ts";

type Said = Pick<EventOf<"signed">, "by" | "comment">;
type Giver = Said["by"];

/** A `signed` entry, with the commands that have had no effect yet. Its digest follows a carried approval. */
type Signature = Omit<Statement, "commands"> & { key: string; unused: Command[] };

/** Who gave a grant, and with which key. */
type Backing = { by: Giver; key?: string };

/** What is kept about a proposal or an objective, by the start of its name. */
interface Kept {
  signature: Signature;
  grant: Backing;
  nonce: true;
  vouched: boolean;
  /** When an account last refused, and in which comment. */
  refusal: { at: number; comment: string };
  /** The revision since which nothing but an `/allow` has changed the contract. */
  steady: { since: number; terms: Digest };
}

export class Signatures {
  /** With a list, only a signature by one of its keys counts as one. */
  readonly counts = { signed: 0, unsigned: 0 };
  /** Whose grants rest on the App's word. */
  readonly unsignedBy = new Set<string>();
  readonly #memory = new Scratch();
  /** The list's lines by name, and by each id that has had such a name. */
  readonly #listed = new Map<string, Set<AllowedSigner>>();
  #now = 0;

  constructor(
    private readonly documents: Documents,
    private readonly signers?: AllowedSigner[],
  ) {
    for (const signer of signers ?? []) for (const name of signer.names) this.#list(name, [signer]);
  }

  /** `before` is the dossier as the entry found it. */
  audit(entry: LedgerEntry, before: Dossier): void {
    const { proposal, event } = entry;
    if (this.signers) this.#now = Math.max(this.#now, Date.parse(entry.at));
    if (event.type === "signed") this.#admit(entry, event, before);
    if (event.type === "approved" || event.type === "waived") this.#approve(proposal, event, before);
    if (event.type === "allowed") {
      const same = (one: Command): boolean =>
        one.name === "allow" && one.patterns.join("\n") === event.patterns.join("\n");
      this.#grant(proposal, event, allowanceKey(event), same, before);
    }
    if (event.type === "objective-accepted") {
      const same = (one: Command, signature: Signature): boolean =>
        one.name === "accept" &&
        signature.digest === event.draft &&
        event.agents.every(({ login }) =>
          one.agents.some((named) => [named, `${named}[bot]`].includes(login.toLowerCase())),
        );
      this.#grant(proposal, event, event.draft, same, before);
    }
    if (event.type === "revoked" && before.deniers.includes(event.of.id)) this.#lift(proposal, event, before);
    if ((event.type === "denied" || event.type === "revoked") && event.at !== undefined) {
      const { at, comment, by } = event;
      if (at >= (this.#get("refusal", proposal, by.id)?.at ?? 0))
        this.#set("refusal", { at, comment }, proposal, by.id);
    }
    if (event.type === "carried-over") {
      const name = [proposal, event.by.id, event.comment];
      const signature = this.#get("signature", ...name);
      if (signature) this.#set("signature", { ...signature, digest: event.to.digest }, ...name);
    }
    if (event.type === "revised" || event.type === "restated") this.#revise(proposal, event);
    if (event.type === "decided") this.#weigh(entry, event);
  }

  /** Whether someone's signature is behind the last decision that authorized the proposal. */
  isVouchedFor(proposal: string): boolean {
    return this.#get("vouched", proposal) === true;
  }

  close(): void {
    this.#memory.close();
  }

  #admit({ repository, proposal }: LedgerEntry, event: EventOf<"signed">, { revision }: Dossier): void {
    const { by, comment } = event;
    const whose = `the signature of ${by.login}`;
    const [signed, key] = [Signed.safeParse(event).data, keyNamedIn(event.signature)];
    insist(signed && key, `${whose} cannot be read`);
    const verified = verifySigned(signed, [key]);
    if ("fault" in verified) insist(false, `${whose} does not hold (${verified.fault})`);
    const { commands, ...statement } = signed.statement;
    const here = statement.repository === repository && String(statement.thread) === proposal.split("/")[2];
    insist(here, `${whose} is for another repository or thread`);
    // A line that was printed with an `/allow` outlasts the one revision that this starts.
    insist(statement.revision >= revision - 1, `${whose} is for another revision`);
    const nonce = [String(statement.thread), key, statement.nonce];
    insist(!this.#get("nonce", ...nonce), `${whose} has served before`);
    this.#set("nonce", true, ...nonce);
    insistOnListed(this.#linesOf(by), by, key, statement.time);
    this.#set("signature", { ...statement, key, unused: parseCommands(commands.join("\n")) }, proposal, by.id, comment);
  }

  #approve(proposal: string, event: EventOf<"approved" | "waived">, before: Dossier): void {
    const { by, comment, binding } = event;
    const waives = event.type === "waived" ? event.obligation : null;
    const { allows, repeats } = event.type === "approved" ? event : {};
    const name = [proposal, by.id, comment];
    const signature = this.#get("signature", ...name);
    if (signature) {
      const fits = signature.digest === binding.digest && signature.revision <= binding.revision;
      insist(fits, `the signature of ${by.login} is for another digest or revision`);
      // Only a button gives that permission.
      insist(!allows, `the signature of ${by.login} is for other commands`);
    }
    // An `/allow` puts a standing grant on record again, under the revision that it starts.
    const standing = before.grants.find((one) => one.by === by.id && one.comment === comment && one.waives === waives);
    if (standing && (standing.repeats || !repeats) && (standing.allows || !allows)) {
      if (signature) this.#checkInForce(proposal, event, signature, before);
      return;
    }
    const same = (one: Command): boolean =>
      waives === null
        ? one.name === "approve" && (!repeats || one.repeats === true)
        : one.name === "waive" && one.obligation === waives.toLowerCase();
    this.#grant(proposal, event, JSON.stringify([by.id, comment, waives]), same, before);
  }

  #lift(proposal: string, event: EventOf<"revoked">, before: Dossier): void {
    const { by, of } = event;
    const same = (one: Command): boolean =>
      one.name === "revoke" && !one.grantsOnly && (one.login ? one.login === of.login.toLowerCase() : by.id === of.id);
    const backing = this.#grant(proposal, event, "lifted", same, before);
    if (before.contract && before.session)
      insistOnKey(backing, this.documents.get(before.contract), "counts the lifting of a denial");
  }

  /** Uses up the command that stands for a grant, if its comment was signed. */
  #grant(
    proposal: string,
    said: Said,
    what: string,
    fits: (command: Command, signature: Signature) => boolean,
    before: Dossier,
  ): Backing {
    const { by, comment } = said;
    const signature = this.#get("signature", proposal, by.id, comment);
    if (signature) {
      this.#checkInForce(proposal, said, signature, before);
      const index = signature.unused.findIndex((one) => fits(one, signature));
      insist(index >= 0, `the signature of ${by.login} is for other commands, or has served before`);
      signature.unused.splice(index, 1);
      this.#set("signature", signature, proposal, by.id, comment);
    }
    insist(
      signature || this.#linesOf(by).every(({ after }) => this.#now < after),
      `it records a grant by ${by.login}, who is on the list of signers, without their signature. ` +
        'If they had no key yet, say so there with valid-after="YYYYMMDD"',
    );
    const backing = { by, key: signature?.key };
    this.#set("grant", backing, proposal, what);
    const trusted = this.#isTrusted(backing);
    this.counts[trusted ? "signed" : "unsigned"]++;
    if (!trusted) this.unsignedBy.add(by.login);
    return backing;
  }

  #checkInForce(proposal: string, { by, comment }: Said, signature: Signature, { session, revision }: Dossier): void {
    // The signature may have been filed under the same id and another login.
    insistOnListed(this.#linesOf(by), by, signature.key, signature.time);
    const since = this.#get("steady", proposal)?.since ?? 0;
    insist(
      signature.session === session && since <= signature.revision && signature.revision <= revision,
      `the signature of ${by.login} is for another session or revision`,
    );
    const refusal = this.#get("refusal", proposal, by.id);
    insist(
      !refusal || refusal.comment === comment || refusal.at < signature.time * 1000,
      `the signature of ${by.login} was made before their own refusal`,
    );
  }

  #revise(proposal: string, event: EventOf<"revised" | "restated">): void {
    const { policy, objectives } = this.documents.get<Contract>(event.contract);
    const last = this.#get("steady", proposal);
    if (!policy.approvers.keys && !last) return;
    const terms = digest({ policy, objectives });
    const since = event.type === "restated" || last?.terms === terms ? (last?.since ?? 0) : event.revision;
    this.#set("steady", { since, terms }, proposal);
  }

  /** Whatever a decision that authorizes rests on has to be signed with the keys of its contract. */
  #weigh({ repository, proposal }: LedgerEntry, { facts, verdict }: EventOf<"decided">): void {
    const authorized = verdict.reasons.find((reason) => reason.code === "authorized");
    if (!authorized) return;
    const contract = this.documents.get<Contract>(facts.contract);
    if (!contract.policy.approvers.keys && !this.signers && this.counts.signed === 0) return;
    const inForce = facts.approvals.filter(
      ({ lost, binding }) =>
        lost.length === 0 && binding.session === facts.session && binding.revision === facts.revision,
    );
    const own = [
      ...inForce.map(({ by, comment, waives }) => [by, JSON.stringify([by.id, comment, waives])] as const),
      ...contract.amendments.map((one) => [one.by, allowanceKey(one)] as const),
    ].map(([{ login }, what]) => {
      const backing = this.#get("grant", proposal, what);
      const renamed = backing && backing.by.login !== login && this.#listed.has(login.toLowerCase());
      insist(!renamed, `it counts a grant by ${login} which was given under another login`);
      return backing;
    });
    const accepted = contract.objectives.map(({ issue, draft }) =>
      this.#get("grant", `${repository}/objective/${issue}`, draft),
    );
    for (const backing of [...own, ...accepted]) if (backing) insistOnKey(backing, contract, "counts a grant");
    const approvers = authorized.by.map(({ id }) => id);
    const vouched = own.some((one) => one && this.#isTrusted(one) && approvers.includes(one.by.id));
    this.#set("vouched", vouched, proposal);
  }

  #isTrusted({ by, key }: Backing): boolean {
    return key !== undefined && (!this.signers || this.#linesOf(by).length > 0);
  }

  /** An account that was once known by a listed login stays listed under any other. */
  #linesOf({ id, login }: Giver): AllowedSigner[] {
    const named = this.#listed.get(login.toLowerCase());
    if (named) this.#list(String(id), named);
    return [...(this.#listed.get(String(id)) ?? [])];
  }

  #list(name: string, signers: Iterable<AllowedSigner>): void {
    this.#listed.set(name, new Set([...(this.#listed.get(name) ?? []), ...signers]));
  }

  #get<K extends keyof Kept>(kind: K, ...name: (string | number)[]): Kept[K] | undefined {
    const json = this.#memory.get(JSON.stringify([kind, ...name]));
    return json && JSON.parse(json);
  }

  #set<K extends keyof Kept>(kind: K, value: Kept[K], ...name: (string | number)[]): void {
    this.#memory.set(JSON.stringify([kind, ...name]), JSON.stringify(value));
  }
}

function insistOnKey({ by, key }: Backing, { policy }: Contract, act: string): void {
  const keys = keysOf(by, policy);
  insist(
    keys.length === 0 || keys.some((one) => one === key),
    `it ${act} by ${by.login} that is not signed with a key that its contract gives them`,
  );
}
