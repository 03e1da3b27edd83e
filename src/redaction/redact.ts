import { fingerprintOf, fingerprintOfInputs, isWithheld, outlineOf } from "../core/action/withheld.ts";
import type { Digest } from "../core/ids.ts";
import type { LedgerEvent } from "../core/ledger/events.ts";
import { redactionsOf } from "../core/ledger/ledger-entry.ts";
import { withholdDocument } from "../store/ledger/documents.ts";
import type { KeyFile } from "../store/ledger/key-file.ts";
import { appendToLedger, readRedactions } from "../store/ledger/ledger.ts";
import { EVERYWHERE, saveRedaction } from "../store/redactions.ts";
import type { Store } from "../store/store.ts";
import type { Scope } from "./find-traces.ts";
import { findTraces, type Target, type Trace } from "./find-traces.ts";
import { purgeRepository } from "./purge-repository.ts";
import { type Withdrawn, withdrawProposal } from "./withdraw-proposal.ts";
import { wordsOf } from "./words.ts";

export interface Redaction {
  /** The digests that were not withheld before. */
  digests: Digest[];
  proposals: Withdrawn[];
  words: string[];
}

/**
 * Removes an action's arguments from every table, ends the proposals that wait for it, and records that, in one
 * transaction. A job that read the arguments earlier finds the `redactions` table changed when it comes to store them.
 */
export async function redact(store: Store, key: KeyFile, target: Target, now: number): Promise<Redaction> {
  const locked = repositoriesOf(await findTraces(store.db, target));
  const done = await store.db.transaction().execute(async (db) => {
    await store.lock(db, locked);
    const traces = await findTraces(db, target);
    if (repositoriesOf(traces).some((repository) => !locked.includes(repository))) return null;
    const fresh = [target, ...traces].filter(({ action }) => !isWithheld(action));
    const redaction = { digests: digestsOf(fresh), words: wordsOf(fresh.map(({ action }) => action)) };
    await saveRedaction(db, EVERYWHERE, redaction.digests);
    for (const digest of redaction.digests) await withholdDocument(db, digest, outlineOf(target.action));
    const proposals: Withdrawn[] = [];
    for (const repository of repositoriesOf(traces)) {
      const own = traces.filter((one) => one.repository === repository);
      proposals.push(...(await redactIn({ db, key, repository, target, words: redaction.words, now }, own)));
    }
    return { ...redaction, proposals };
  });
  return done ?? redact(store, key, target, now);
}

async function redactIn(scope: Scope, traces: Trace[]): Promise<Withdrawn[]> {
  const { db, key, repository, target, now } = scope;
  const recorded = (await readRedactions(db, repository)).map(({ event }) => event.digest);
  const digests = digestsOf(traces).filter((digest) => !recorded.includes(digest));
  if (digests.length === 0) return [];
  await saveRedaction(db, repository, fingerprintsOf(target, traces));

  const idsOf = (digest: Digest): string[] =>
    traces.flatMap(({ proposal, ...one }) => (proposal && one.digest === digest ? [proposal.execution.id] : []));
  const events = digests.map((digest): { subject: string; event: LedgerEvent } => ({
    subject: redactionsOf(repository),
    event: { type: "redacted", digest, outline: outlineOf(target.action), proposals: idsOf(digest) },
  }));
  const withdrawn: Withdrawn[] = [];
  const proposals = new Map(traces.flatMap(({ proposal }) => (proposal ? [[proposal.execution.id, proposal]] : [])));
  for (const [subject, proposal] of proposals)
    withdrawn.push(await withdrawProposal(scope, proposal, (event) => void events.push({ subject, event })));
  await purgeRepository(scope, digests);
  await appendToLedger(db, repository, events, now, key);
  return withdrawn;
}

/** How the same arguments are known when they come again: at another commit, or typed as they were the first time. */
function fingerprintsOf({ action }: Target, traces: Trace[]): Digest[] {
  const lists = traces.flatMap(({ action, proposal }) => {
    const executor = proposal?.execution.executor;
    if (action.kind !== "workflow_dispatch") return [];
    return [Object.entries(action.inputs), executor?.kind === "app" ? executor.request.inputs : []];
  });
  const typed = lists.map(fingerprintOfInputs).filter((one) => one !== fingerprintOfInputs([]));
  return isWithheld(action) ? typed : [fingerprintOf(action), ...typed];
}

function repositoriesOf(traces: Trace[]): number[] {
  return [...new Set(traces.map(({ repository }) => repository))];
}

function digestsOf(traces: Target[]): Digest[] {
  return [...new Set(traces.map(({ digest }) => digest))];
}
