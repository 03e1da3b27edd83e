import type { Action } from "../core/action/action.ts";
import { nameOf } from "../core/action/action.ts";
import { isWithheld, outlineOf, standInFor } from "../core/action/withheld.ts";
import { canonicalJson } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import type { EventOf } from "../core/ledger/events.ts";
import { type Keyring, signWith } from "../core/ledger/signing.ts";
import type { Repository } from "../core/repository.ts";
import type { Binding } from "../core/verdict/binding.ts";
import { loadDocument } from "../store/ledger/documents.ts";
import { subjectsOfThread } from "../store/ledger/ledger.ts";
import type { Db } from "../store/tables.ts";
import { auditEntries, readSignedEntries, type SignedEntry } from "./audit-entries.ts";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";
const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "urn:countersign:receipt:v1";

export interface Envelope {
  payloadType: string;
  payload: string;
  signatures: { keyid: string; sig: string }[];
}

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
    const unauthorized = entries.flat().some(({ event }) => event.type === "merged" && !event.authorized);
    throw new UserError(
      `${unauthorized ? `#${number} was merged without authority` : `The ledger has no such merge or run in #${number}`}, ` +
        `so there is no receipt. \`countersign ledger show ${repository.owner}/${repository.name} ${number}\` tells what happened.`,
    );
  }
  const outline = withheld.get(use.binding.digest);
  const action = outline ? standInFor(outline) : await loadDocument<Action>(db, use.binding.digest);
  return seal(statementOf(repository, number, use, action), keyring);
}

function usesAmong(entries: SignedEntry[]): Use[] {
  const uses: Use[] = [];
  let decision: EventOf<"decided"> | null = null;
  for (const entry of entries) {
    const { event } = entry;
    if (event.type === "decided") decision = event;
    const merge = event.type === "merged" && event.authorized ? event : null;
    const fate = event.type === "concluded" ? event.fate : null;
    if (!merge && !(fate && ["started", "admitted", "handed-over"].includes(fate.kind))) continue;
    const used = merge ? merge.binding?.digest : "digest" in event && event.digest;
    if (decision?.verdict.outcome !== "success" || decision.facts.digest !== used) continue;
    const { digest, session, revision } = decision.facts;
    const run = fate && "run" in fate ? fate.run : null;
    uses.push({ entry, binding: { digest, session, revision } as Binding, decision, merge, run });
  }
  return uses;
}

function statementOf({ id, owner, name }: Repository, thread: number, use: Use, action: Action): object {
  const { entry, binding, decision, merge, run } = use;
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
      ...(merge && {
        merge: { by: merge.by, method: merge.method, head: merge.head, onto: merge.onto, commit: merge.commit },
      }),
      ...(run !== null && { run }),
      at: merge ? new Date(merge.at).toISOString() : entry.at,
      ledger: { seq: entry.seq, hash: entry.hash },
    },
  };
}

function seal(statement: object, keyring: Keyring): Envelope {
  const payload = Buffer.from(canonicalJson(statement));
  const prefix = Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `);
  const sig = Buffer.from(signWith(keyring, Buffer.concat([prefix, payload])), "hex").toString("base64");
  return { payloadType: PAYLOAD_TYPE, payload: payload.toString("base64"), signatures: [{ keyid: keyring.key, sig }] };
}
