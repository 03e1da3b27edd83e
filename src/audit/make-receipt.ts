import type { Action, ExecutionAction, Outline } from "../core/action/action.ts";
import { isWithheld, nameOf, outlineOf, standInFor } from "../core/action/action.ts";
import { canonicalJson } from "../core/digest.ts";
import { BrokenRow, UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import type { EventOf } from "../core/ledger/events.ts";
import { documentsOf, type LedgerEntry, redactionsOf } from "../core/ledger/ledger-entry.ts";
import { isSignedBy, type Keyring, keyFromHex, STATEMENTS, sha256, signWith } from "../core/ledger/signing.ts";
import type { Contract } from "../core/policy/contract.ts";
import type { Repository } from "../core/repository.ts";
import { armor, keyNamedIn } from "../core/signature/ssh.ts";
import { NAMESPACE, statementText } from "../core/signature/statement.ts";
import { hasRun } from "../core/thread/state.ts";
import type { Binding } from "../core/verdict/binding.ts";
import { loadDocument } from "../store/ledger/documents.ts";
import { entryIn, type LedgerRow, readLedger, subjectsOfThread } from "../store/ledger/ledger.ts";
import type { Db } from "../store/tables.ts";
import { Auditor } from "./auditor.ts";
import { checkCarryOver } from "./check-merges.ts";
import type { Documents } from "./documents.ts";
import { Flaw } from "./flaw.ts";
import { type Envelope, PAYLOAD_TYPE, PREDICATE_TYPE, STATEMENT_TYPE, signedBytes } from "./receipt.ts";

/** Which of a thread's merges and runs is meant. */
export interface Choice {
  run?: number;
  /** The start of its digest. */
  digest?: string;
}

/** A merge or a run that had authority, and the entry that says it took place. */
interface Use {
  entry: SignedEntry;
  binding: Binding;
  decision: EventOf<"decided">;
  merge: EventOf<"merged"> | null;
  run: number | null;
  claimant: string | null;
  /** For a call whose approvals outlast it: which of their uses this is, from 1. */
  repeat?: number;
}

/** An in-toto statement in a DSSE envelope, for the thread's merge or else its latest run, among those that fit the choice. */
export async function makeReceipt(
  db: Db,
  repository: Repository,
  number: number,
  keyring: Keyring,
  choice: Choice = {},
): Promise<Envelope> {
  const entries: SignedEntry[][] = [];
  for (const subject of await subjectsOfThread(db, repository.id, number))
    entries.push(await readSignedEntries(db, subject, keyring));
  const withheld = await auditEntries(db, entries.flat(), keyring);
  const use = entries
    .flatMap(usesAmong)
    .filter(({ run, binding }) => (choice.run ?? run) === run && binding.digest.startsWith(choice.digest ?? ""))
    .sort((a, b) => Number(a.merge !== null) - Number(b.merge !== null) || a.entry.seq - b.entry.seq)
    .at(-1);
  if (!use) {
    const unauthorized = entries
      .flat()
      .some(({ event }) =>
        event.type === "merged" ? !event.authorized : event.type === "bypassed" && "commit" in event && event.commit,
      );
    throw new UserError(
      `${unauthorized ? `#${number} was merged without authority` : `The ledger has no such merge or run in #${number}`}, ` +
        `so there is no receipt. \`countersign ledger show ${repository.owner}/${repository.name} ${number}\` tells what happened.`,
    );
  }
  const outline = withheld.get(use.binding.digest);
  const action = outline ? standInFor(outline) : await loadDocument<Action>(db, use.binding.digest);
  const signatures = signaturesBehind(use, entries.flat(), await loadDocument(db, use.decision.facts.contract));
  return seal(statementOf(repository, number, use, action, signatures), keyring);
}

/** The signatures of its approvals, waivers and `/allow`s, in the form that `ssh-keygen -Y verify` takes. */
function signaturesBehind({ entry, decision }: Use, entries: SignedEntry[], { amendments }: Contract): object[] {
  const given = [...decision.facts.approvals.filter(({ lost }) => lost.length === 0), ...amendments];
  const comments = new Set([...given.map(({ comment }) => comment), ...amendments.map(({ seconded }) => seconded)]);
  return entries.flatMap(({ proposal, event }) => {
    if (event.type !== "signed" || proposal !== entry.proposal || !comments.has(event.comment)) return [];
    const { by, statement, signature } = event;
    const text = statementText(statement);
    return { by, key: keyNamedIn(signature), namespace: NAMESPACE, text, signature: armor(signature) };
  });
}

function usesAmong(entries: SignedEntry[]): Use[] {
  let uses: Use[] = [];
  let decision: EventOf<"decided"> | null = null;
  let [claimant, count]: [string | null, number] = [null, 0];
  for (const entry of entries) {
    const { event } = entry;
    if (event.type === "decided") decision = event;
    if (event.type === "session-started") count = 0;
    if (event.type === "claimed") [claimant, count] = [event.claimant, count + 1];
    if (event.type === "bypassed" && event.how === "withdrawn")
      uses = uses.filter(
        (use) => use.binding.session !== event.binding.session || use.claimant !== (event.claimant ?? use.claimant),
      );
    const merge = event.type === "merged" && event.authorized ? event : null;
    const fate = event.type === "concluded" ? event.fate : null;
    if (!merge && !(fate && hasRun(fate)) && event.type !== "repeatable") continue;
    const used = "binding" in event ? event.binding?.digest : "digest" in event && event.digest;
    if (decision?.verdict.outcome !== "success" || decision.facts.digest !== used) continue;
    const { digest, session, revision } = decision.facts;
    const run = fate && "run" in fate ? fate.run : null;
    const repeat = event.type === "repeatable" || (fate?.kind === "handed-over" && count > 1) ? count : undefined;
    uses.push({ entry, binding: { digest, session, revision } as Binding, decision, merge, run, claimant, repeat });
  }
  return uses;
}

function statementOf(
  { id, owner, name }: Repository,
  thread: number,
  use: Use,
  action: Action,
  signatures: object[],
): object {
  const { entry, binding, decision, merge, run, repeat } = use;
  const authorized = decision.verdict.reasons.find((reason) => reason.code === "authorized");
  const { code: _, ...authority } = authorized ?? { code: null };
  const fullName = `${owner}/${name}`;
  return {
    _type: STATEMENT_TYPE,
    subject: [
      action.kind === "pull_request"
        ? { name: `${fullName}@${action.base}`, digest: { gitCommit: merge?.commit } }
        : { name: nameOf(action), digest: { sha256: binding.digest } },
    ],
    predicateType: PREDICATE_TYPE,
    predicate: {
      repository: { id, name: fullName },
      thread,
      ...(action.kind !== "pull_request" && isWithheld(action) ? { withheld: outlineOf(action) } : { action }),
      binding,
      contract: decision.facts.contract,
      agents: decision.facts.agents,
      authority,
      ...(signatures.length > 0 && { signatures }),
      ...(merge && {
        merge: { by: merge.by, method: merge.method, head: merge.head, onto: merge.onto, commit: merge.commit },
      }),
      ...(run !== null && { run }),
      ...(repeat !== undefined && { repeat }),
      at: merge ? new Date(merge.at).toISOString() : entry.at,
      ledger: { seq: entry.seq, hash: entry.hash },
    },
  };
}

function seal(statement: object, keyring: Keyring): Envelope {
  const payload = Buffer.from(canonicalJson(statement));
  const sig = Buffer.from(signWith(keyring, signedBytes(PAYLOAD_TYPE, payload)), "hex").toString("base64");
  return { payloadType: PAYLOAD_TYPE, payload: payload.toString("base64"), signatures: [{ keyid: keyring.key, sig }] };
}

/**
 * Holds some proposals' entries to all that `verify` asks of them without a clone. A signature shows only that the App
 * wrote an entry, and the App decides from records that no signature covers. Gives the actions that are withheld.
 */
async function auditEntries(db: Db, entries: SignedEntry[], keyring: Keyring): Promise<Map<Digest, Outline>> {
  const auditor = new Auditor();
  const { documents } = auditor;
  try {
    const others = new Set<string>();
    for (const entry of entries) {
      await addDocuments(db, entry, documents);
      if (documents.withheld.size > 0) others.add(redactionsOf(entry.repository));
      if (entry.event.type !== "revised") continue;
      for (const { issue } of documents.get<Contract>(entry.event.contract).objectives)
        others.add(`${entry.repository}/objective/${issue}`);
    }
    let all = entries;
    for (const subject of others) {
      if (!entries.some(({ proposal }) => proposal === subject))
        all = all.concat(await readSignedEntries(db, subject, keyring));
    }
    for (const entry of all.toSorted((a, b) => a.seq - b.seq)) {
      try {
        const { contract } = auditor.audit(entry);
        if (entry.event.type === "carried-over")
          await checkCarryOver(entry.event, documents.get(contract as Digest), documents, null);
      } catch (error) {
        throw error instanceof Flaw ? refusal(entry.seq, `does not hold: ${error.message}`) : error;
      }
    }
    try {
      auditor.finish();
    } catch (cause) {
      throw new UserError(`In the database, ${(cause as Flaw).message}. Compare it with a backup.`, { cause });
    }
    return documents.withheld;
  } finally {
    auditor.close();
  }
}

async function addDocuments(db: Db, { seq, event }: SignedEntry, documents: Documents): Promise<void> {
  for (const digest of documentsOf(event)) {
    if (documents.has(digest)) continue;
    const document = await loadDocument<ExecutionAction>(db, digest).catch((error: Error) => {
      throw error instanceof BrokenRow ? refusal(seq, `names the document ${digest}, which was changed`) : error;
    });
    if (isWithheld(document)) documents.withheld.set(digest, outlineOf(document));
    else documents.add(digest, canonicalJson(document));
  }
}

type SignedEntry = LedgerEntry & { hash: Digest };

/**
 * The entries about one subject, each checked, so that nothing is signed again on the database's word. The chain is
 * read from the first of them to the last, since one that was deleted leaves the others' signatures valid.
 */
async function readSignedEntries(db: Db, subject: string, { succession }: Keyring): Promise<SignedEntry[]> {
  const keys = new Map(succession.map(({ key }) => [key, keyFromHex(key)]));
  const repository = Number.parseInt(subject, 10);
  const open = (row: LedgerRow): SignedEntry => {
    const { seq, body, signer, signature } = row;
    const [key, hash] = [keys.get(signer), sha256(body)];
    if (!key || !isSignedBy(key, STATEMENTS.entry(repository, seq, hash), signature))
      throw refusal(seq, "is not as the App signed it");
    return { ...entryIn(row), hash };
  };
  let [first, last] = [0, 0];
  for await (const { seq } of readLedger(db, { subject })) [first, last] = [first || seq, seq];

  const entries: SignedEntry[] = [];
  let previous: SignedEntry | undefined;
  for await (const row of readLedger(db, { repository }, last, first)) {
    const entry = open(row);
    if (previous && entry.prev !== previous.hash) throw refusal(entry.seq - 1, "is missing or was replaced");
    previous = entry;
    if (entry.proposal === subject) entries.push(entry);
  }
  return entries;
}

function refusal(seq: number, flaw: string): UserError {
  return new UserError(`Entry ${seq} in the database ${flaw}. Export the ledger and run \`countersign verify\`.`);
}
