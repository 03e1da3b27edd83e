import { fingerprintOf, fingerprintOfInputs, isWithheld, outlineOf, standInFor } from "../core/action/action.ts";
import { BrokenRow } from "../core/errors.ts";
import type { Digest, Oid } from "../core/ids.ts";
import type { LedgerEvent, Recorder } from "../core/ledger/events.ts";
import { redactionsOf } from "../core/ledger/ledger-entry.ts";
import { applyAlone } from "../core/thread/apply.ts";
import type { Execution } from "../core/thread/state.ts";
import type { PlacedStanding } from "../core/verdict/standing.ts";
import { executionStanding } from "../engine/publish/standings.ts";
import { addOverwrite } from "../store/checks.ts";
import { loadReplies } from "../store/comments.ts";
import { withholdDocument } from "../store/ledger/documents.ts";
import type { KeyFile } from "../store/ledger/key-file.ts";
import { appendToLedger, readHistory, readRedactions } from "../store/ledger/ledger.ts";
import { releaseUses } from "../store/proposals.ts";
import { enqueue } from "../store/queue/queue.ts";
import { EVERYWHERE, saveRedaction } from "../store/redactions.ts";
import { deleteRows, findRow, updateRows } from "../store/rows.ts";
import { findStandings, saveStanding } from "../store/standings.ts";
import type { Store } from "../store/store.ts";
import { findTraces, mask, type Scope, type Target, type Trace, wordsOf } from "./find-traces.ts";
import { purgeRepository } from "./purge.ts";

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

type Held = NonNullable<Trace["proposal"]>;

export interface Withdrawn {
  id: string;
  repository: number;
  number: number;
  url: string;
  /** `sent` is a dispatch that was on its way to GitHub, and `over` one that had run or ended before. */
  outcome: "ended" | "sent" | "over";
}

/** Ends the proposal unless it is past stopping, and has the App show it without its arguments. */
async function withdrawProposal(scope: Scope, { execution, number }: Held, record: Recorder): Promise<Withdrawn> {
  const { db, repository, words, now } = scope;
  const { id } = execution;
  const outcome = await end(scope, execution, record);
  if (execution.executor.kind === "app") execution.executor.request.inputs = [];
  if (execution.fate?.kind === "rejected") execution.fate.message = mask(execution.fate.message, words);
  for (const denial of execution.denials) denial.why = mask(denial.why, words);
  await updateRows(db, "proposals", { id }, { open: 0, state: JSON.stringify(execution) });

  for (const { comment, reply } of await loadReplies(db, repository, number)) {
    // An objective's draft has to stay as it was shown.
    if (reply === null || reply.includes("/accept ") || mask(reply, words) === reply) continue;
    const key = { repository_id: repository, number, comment_key: comment };
    await updateRows(db, "answers", key, { reply: mask(reply, words) });
  }
  const url = await showWithheld(scope, execution);
  await enqueue(db, { kind: "thread", repository, number }, now);
  return { id, repository, number, url, outcome };
}

async function end({ db, repository }: Scope, execution: Execution, record: Recorder): Promise<Withdrawn["outcome"]> {
  const { stage } = execution;
  if (stage !== "pending" && stage !== "claimed") return "over";
  if (stage === "claimed") {
    const session = execution.session as string;
    await deleteRows(db, "dispatches", { session, state: "claimed" });
    if (await findRow(db, "dispatches", { session })) return "sent";
    await releaseUses(db, repository, session);
  }
  const { state, events } = applyAlone(execution, "redaction");
  Object.assign(execution, state.executions[0]);
  for (const { event } of events) record(event);
  return "ended";
}

/** Replaces each of its standings, and queues the overwriting of its check runs. Gives its thread's address. */
async function showWithheld({ db, repository, target, now }: Scope, execution: Execution): Promise<string> {
  const places = await findStandings(db, { proposal: execution.id });
  const { name, standing: shown } = places.find(({ live }) => live) as PlacedStanding;
  const url = shown.detailsUrl;
  if (!url) throw new BrokenRow("standings", execution.id, "it does not name its thread");
  const standing = executionStanding({
    execution,
    action: standInFor(outlineOf(target.action)),
    decision: null,
    names: new Map(),
    url,
    onIssue: false,
    repositoryUrl: url.replace(/\/\w+\/\d+$/, ""),
  });
  for (const placed of places) await saveStanding(db, { ...placed, standing });

  // A place that it left long ago has been pruned, but the ledger names its commit.
  const judged = (await readHistory(db, execution.id)).flatMap(({ event }) =>
    event.type === "decided" ? [event.head] : [],
  );
  for (const commit of new Set<Oid>([...places.map((one) => one.commit), ...judged]))
    for (const digest of execution.digests)
      await addOverwrite(db, { kind: "check", repository, commit, name }, digest as Digest, now);
  return url;
}
