import { sql } from "kysely";
import { z } from "zod";
import { BrokenRow, UserError } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import type { EventOf, LedgerEvent } from "../../core/ledger/events.ts";
import { type ChainHead, entryText, FIRST_PREV, LedgerEntry, redactionsOf } from "../../core/ledger/ledger-entry.ts";
import { STATEMENTS, sha256, signWith } from "../../core/ledger/signing.ts";
import { prepared } from "../prepared.ts";
import { findRows, parseColumn, parseOrNull } from "../rows.ts";
import type { Db, Tables } from "../tables.ts";
import { type KeyFile, positionOf } from "./key-file.ts";

const ROWS = 500;

const lastEntry = prepared((db, of: Partial<Tables["ledger"]>) =>
  db
    .selectFrom("ledger")
    .select(["seq", "hash", "signer"])
    .where(({ and }) => and(of))
    .orderBy("seq", "desc")
    .limit(sql.lit(1)),
);
const insertEntry = prepared((db, row: Tables["ledger"]) => db.insertInto("ledger").values(row));

/**
 * Adds entries to the repository's chain. Call it in the transaction that queues their effects. Each entry has a
 * signature of its own, so that appending to a chain that was rewritten in the database does not vouch for it.
 */
export async function appendToLedger(
  db: Db,
  repository: number,
  events: { subject: string; event: LedgerEvent }[],
  now: number,
  key: KeyFile,
): Promise<void> {
  if (events.length === 0) return;
  const [head] = (await lastEntry(db, { repository_id: repository })).rows;
  // Read after the head, so that a key never signs after its successor has.
  const keyring = key.read();
  if (head) positionOf(head.signer, keyring);
  let { seq, hash } = head ?? { seq: 0, hash: FIRST_PREV };
  for (const { subject: proposal, event } of events) {
    seq += 1;
    const at = new Date(now).toISOString();
    const body = entryText({ repository, seq, prev: hash as Digest, at, proposal, event });
    hash = sha256(body);
    const signature = signWith(keyring, STATEMENTS.entry(repository, seq, hash));
    const row = { repository_id: repository, seq, proposal_id: proposal, body, hash, signer: keyring.key, signature };
    await insertEntry(db, row);
  }
}

/** An entry as it is stored. Nothing in it is to be trusted until its signature has been checked. */
export interface LedgerRow extends ChainHead {
  repository: number;
  body: string;
  signer: string;
  signature: string;
}

type Redacted = LedgerEntry & { event: EventOf<"redacted"> };

export function entryIn({ repository, seq, body }: LedgerRow): LedgerEntry {
  return parseColumn(LedgerEntry, body, "ledger", repository, seq);
}

/** The repository's last entry or, with `subjects`, the last about one of them. */
export async function readChainHead(db: Db, repository: number, subjects?: string[]): Promise<ChainHead | null> {
  let head: ChainHead | null = null;
  for (const of of subjects?.map((subject) => ({ proposal_id: subject })) ?? [{ repository_id: repository }]) {
    const [row] = (await lastEntry(db, of)).rows;
    if (row && row.seq > (head?.seq ?? 0)) head = { seq: row.seq, hash: row.hash as Digest };
  }
  return head;
}

const selectEntries = prepared((db, of: Partial<Tables["ledger"]>, after: number, until: number) =>
  pageOf(db, of, after, until).select(["repository_id as repository", "seq", "body", "hash", "signer", "signature"]),
);

/** An entry is stored in its canonical form, which starts with `{"at":"`. */
const selectTimes = prepared((db, of: Partial<Tables["ledger"]>, after: number, until: number) =>
  pageOf(db, of, after, until).select(["seq", "proposal_id as subject", sql<string>`substr(body, 8, 24)`.as("at")]),
);

function pageOf(db: Db, of: Partial<Tables["ledger"]>, after: number, until: number) {
  const all = db.selectFrom("ledger").where(({ and }) => and(of));
  return all.where("seq", ">", after).where("seq", "<=", until).orderBy("seq").limit(sql.lit(ROWS));
}

/** A page at a time and in no transaction, since entries never change: a long read holds up no server. */
async function* inPages<R extends { seq: number }>(
  select: (after: number) => Promise<{ rows: R[] }>,
  from: number,
): AsyncGenerator<R> {
  for (let after = from - 1, more = true; more; ) {
    const { rows } = await select(after);
    yield* rows;
    after = rows.at(-1)?.seq ?? after;
    more = rows.length === ROWS;
  }
}

export function readLedger(
  db: Db,
  of: { repository: number } | { subject: string },
  until = Number.MAX_SAFE_INTEGER,
  from = 1,
): AsyncGenerator<LedgerRow> {
  const where = "subject" in of ? { proposal_id: of.subject } : { repository_id: of.repository };
  return inPages((after) => selectEntries(db, where, after, until), from) as AsyncGenerator<LedgerRow>;
}

/** When each entry was written and what it is about, at a small part of the cost of reading it. */
export async function* readTimes(db: Db, id: number, until: number): AsyncGenerator<{ subject: string; at: string }> {
  for await (const row of inPages((after) => selectTimes(db, { repository_id: id }, after, until), 1)) {
    if (Number.isNaN(Date.parse(row.at))) throw new BrokenRow("ledger", `${id}/${row.seq}`, "it has no time");
    yield row;
  }
}

async function entriesAbout(db: Db, subject: string, until?: number): Promise<LedgerEntry[]> {
  const entries: LedgerEntry[] = [];
  for await (const row of readLedger(db, { subject }, until)) entries.push(entryIn(row));
  return entries;
}

export async function readRedactions(db: Db, repository: number, until?: number): Promise<Redacted[]> {
  const entries = await entriesAbout(db, redactionsOf(repository), until);
  return entries.filter((entry): entry is Redacted => entry.event.type === "redacted");
}

/** A subject's entries, with the redactions of its arguments among them. */
export async function readHistory(db: Db, subject: string): Promise<LedgerEntry[]> {
  const entries = await entriesAbout(db, subject);
  if (!subject.includes("/execution/")) return entries;
  const redactions = await readRedactions(db, Number.parseInt(subject, 10));
  const own = redactions.filter(({ event }) => event.proposals.includes(subject));
  return [...entries, ...own].sort((a, b) => a.seq - b.seq);
}

/** The ids under which the ledger speaks of a pull request or an issue, and of what was proposed in its thread. */
export async function subjectsOfThread(db: Db, repository: number, number: number): Promise<string[]> {
  const rows = await findRows(db, "proposals", { repository_id: repository, number });
  const own = [`${repository}/pull/${number}`, `${repository}/objective/${number}`];
  // No signature covers these rows, so the id itself has to name the thread.
  const runs = rows.map(({ id }) => id).filter((id) => id.startsWith(`${repository}/execution/${number}/`));
  return [...new Set([...own, ...runs.sort((a, b) => a.length - b.length || (a < b ? -1 : 1))])];
}

/** Every key that has signed an entry, in the order of their first use. */
export async function readSigners(db: Db): Promise<string[]> {
  const firsts = await db
    .selectFrom("ledger")
    .select(({ fn }) => ["repository_id", "signer", fn.min("seq").as("seq")])
    .groupBy(["repository_id", "signer"])
    .execute();
  const used: { signer: string; at: number }[] = [];
  for (const { repository_id, signer, seq } of firsts) {
    for await (const row of readLedger(db, { repository: repository_id }, seq, seq))
      used.push({ signer, at: Date.parse(entryIn(row).at) });
  }
  return [...new Set(used.sort((a, b) => a.at - b.at).map(({ signer }) => signer))];
}

export interface Chains {
  entries: number;
  /** The first entry of each repository that does not follow from the one before it. */
  broken: { repository: number; seq: number }[];
}

/** Computes every ledger entry's hash again, and follows each repository's chain from its start. */
export async function checkChains(db: Db): Promise<Chains> {
  const chains: Chains = { entries: 0, broken: [] };
  const ledger = db.selectFrom("ledger");
  for (const { repository_id: repository } of await ledger.select("repository_id").distinct().execute()) {
    const chain = ledger.selectAll().where("repository_id", "=", repository).orderBy("seq").limit(ROWS);
    let last: { seq: number; hash: string } = { seq: 0, hash: FIRST_PREV };
    for (let rows = await chain.execute(); rows.length > 0; rows = await chain.where("seq", ">", last.seq).execute()) {
      const bad = rows.find((row, index) => !follows(row, rows[index - 1] ?? last));
      if (bad) {
        chains.broken.push({ repository, seq: bad.seq });
        break;
      }
      chains.entries += rows.length;
      last = rows.at(-1) ?? last;
    }
  }
  return chains;
}

/** Only its place is asked of an entry here, so that nothing which an entry says can prevent a backup. */
const Placed = z.object({ repository: z.number(), seq: z.number(), prev: z.string() });

function follows(row: Tables["ledger"], before: { seq: number; hash: string }): boolean {
  const entry = parseOrNull(Placed, row.body);
  const placed = entry?.repository === row.repository_id && entry.seq === row.seq && row.seq === before.seq + 1;
  return placed && entry.prev === before.hash && sha256(row.body) === row.hash;
}

export function requireIntact({ broken }: Chains, consequence: string): void {
  if (broken.length === 0) return;
  const places = broken.map(({ repository, seq }) => `entry ${seq} of repository ${repository}`).join(", ");
  throw new UserError(`The ledger's chain is broken at ${places}. ${consequence}`);
}
