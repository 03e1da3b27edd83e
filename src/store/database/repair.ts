import type { z } from "zod";
import { BrokenRow } from "../../core/errors.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import { Work } from "../../core/jobs.ts";
import { LedgerEntry } from "../../core/ledger/ledger-entry.ts";
import { KeptPolicy, PolicyReading } from "../../core/policy/in-force.ts";
import { RecordedPush } from "../../core/provenance/attribute-commits.ts";
import { Dispatch } from "../../core/run/dispatch.ts";
import { RunAnswer, RunState } from "../../core/run/run.ts";
import { DispatchHint, Notice } from "../../core/thread/notice.ts";
import { Execution, Objective, Offer, StoredPullRequest } from "../../core/thread/state.ts";
import { Group } from "../../core/verdict/standing.ts";
import { FINISHED } from "../deliveries.ts";
import { documentIn } from "../ledger/documents.ts";
import { LinkProgress } from "../objectives.ts";
import { enqueue, enqueueAll } from "../queue/queue.ts";
import { deleteRows, parseColumn, parseOrNull, type Row, updateRows } from "../rows.ts";
import { StoredSpan } from "../spans.ts";
import { DAMAGED, StoredStanding } from "../standings.ts";
import type { Db, Tables } from "../tables.ts";
import { readRows } from "./copy-store.ts";
import { rereadOpenThreads } from "./distrust-github.ts";

interface Stored {
  key: string[];
  /** The schema of each column that holds JSON. */
  json(row: Row): Partial<Record<string, z.ZodType>>;
  /** What becomes of a damaged row. Left out, it holds authority or evidence, and nothing can safely take its place. */
  mend?: "delete" | "next-pass" | Row;
}

export const STORED_JSON: Partial<Record<keyof Tables, Stored>> = {
  repositories: {
    key: ["id"],
    json: () => ({ policy: PolicyReading, last_valid_policy: KeptPolicy }),
    mend: { policy: null, last_valid_policy: null },
  },
  deliveries: { key: ["id"], json: ({ done }) => ({ notice: done ? undefined : Notice }), mend: FINISHED },
  jobs: { key: ["key"], json: () => ({ job: Work }), mend: "delete" },
  backlog: { key: ["key"], json: () => ({ job: Work }), mend: "delete" },
  dispatch_hints: { key: ["id"], json: () => ({ hint: DispatchHint }), mend: "delete" },
  merge_groups: { key: ["repository_id", "commit_id"], json: () => ({ state: Group }), mend: "next-pass" },
  spans: { key: ["repository_id", "after_id", "before_id"], json: () => ({ span: StoredSpan }), mend: "delete" },
  standings: {
    key: ["proposal_id", "commit_id", "name"],
    json: () => ({ standing: StoredStanding }),
    mend: { standing: JSON.stringify(DAMAGED) },
  },
  links: { key: ["proposal_id", "issue"], json: () => ({ progress: LinkProgress }), mend: { progress: "null" } },
  proposals: { key: ["id"], json: ({ base }) => ({ state: base === null ? Execution : StoredPullRequest }) },
  objectives: { key: ["repository_id", "issue"], json: () => ({ state: Objective }) },
  offers: { key: ["repository_id", "issue", "id"], json: () => ({ offer: Offer.nullable() }), mend: "delete" },
  pushed_commits: { key: ["repository_id", "commit_id"], json: () => ({ push: RecordedPush }) },
  runs: { key: ["repository_id", "run_id"], json: () => ({ state: RunState }) },
  run_answers: { key: ["repository_id", "run_id", "attempt"], json: () => ({ answer: RunAnswer }) },
  dispatches: { key: ["session"], json: () => ({ dispatch: Dispatch }) },
  documents: { key: ["digest"], json: () => ({}) },
  ledger: { key: ["repository_id", "seq"], json: () => ({ body: LedgerEntry }) },
};

export interface Damage {
  table: keyof Tables;
  key: Row;
  message: string;
  mend: Stored["mend"];
}

/** Every row that the App would refuse to read, in a database of this version or an older one. */
export function findDamage(source: Db): Promise<Damage[]> {
  return source.transaction().execute(async (db) => {
    // Many actions can share a part that is damaged.
    const found = new Map<string, Damage>();
    for await (const { table, rows } of readRows(db)) {
      const stored = STORED_JSON[table];
      for (const row of stored ? rows : []) {
        const damage = await damageIn(db, table, stored as Stored, row);
        if (damage) found.set(damage.message, damage);
      }
    }
    return [...found.values()];
  });
}

async function damageIn(db: Db, table: keyof Tables, { key, json, mend }: Stored, row: Row): Promise<Damage | null> {
  try {
    if (table === "documents") await documentIn(db, row.digest as Digest, row.body as string);
    for (const [column, schema] of Object.entries(json(row)))
      if (schema && row[column] !== null)
        parseColumn(schema, row[column] as string, table, ...key.map((one) => `${row[one]}`));
    return null;
  } catch (error) {
    if (!(error instanceof BrokenRow)) throw error;
    const values = Object.fromEntries(key.map((one) => [one, row[one] ?? null]));
    // An action fails for a part of it, which is another row.
    if (table === "documents") values.digest = error.row;
    return { table, key: values, message: error.message, mend };
  }
}

/** Mends what can be. Then every open thread is read again, and each job that had failed is tried again. */
export async function repair(db: Db, damage: Damage[], now: number): Promise<void> {
  for (const { table, key, mend } of damage) {
    if (mend === "delete") await deleteRows(db, table, key);
    else if (typeof mend === "object") await updateRows(db, table, key, mend);
  }
  const failed = await db.selectFrom("jobs").select("job").where("last_error", "is not", null).execute();
  const retried = failed.flatMap(({ job }) => parseOrNull(Work, job) ?? []);
  const lost = damage.flatMap(({ table, key }) => (table === "jobs" ? (jobWithKey(`${key.key}`) ?? []) : []));
  await enqueueAll(db, [...retried, ...lost], now);
  if (damage.length === 0) return;
  await rereadOpenThreads(db, now);
  // A job that was deleted may have been about to take a green away. A check that is up to date costs no request.
  const places = db.selectFrom("standings").select(["repository_id as repository", "commit_id", "name"]).distinct();
  for (const { commit_id, ...place } of await places.execute())
    await enqueue(db, { kind: "check", commit: commit_id as Oid, ...place }, now);
}

/** Null unless the key says all of the job. No event brings a chore back, and a search starts again from the beginning. */
function jobWithKey(key: string): Work | null {
  const [repository, kind, number] = key.split("/");
  const job = { kind, repository: Number(repository), since: 0, ...(number && { number: Number(number) }) };
  return Work.safeParse(job).data ?? null;
}
