import type { SelectQueryBuilder } from "kysely";
import type { FinishedQuery } from "../core/thread/input.ts";
import { Execution, type Frozen, inOrderOfIds, isFinished, type Thread, usesOf } from "../core/thread/state.ts";
import { prepared } from "./prepared.ts";
import { addRows, parseColumn, updateRows } from "./rows.ts";
import type { Db, Tables } from "./tables.ts";

// A thread's dispatches, commands and tool calls are rows of `proposals`. A finished one is filed, and from then on is
// loaded only when a rule asks for it. Saving it again takes it out of the files.

/** No command names fewer digits of a digest. */
const DIGITS = 12;

function inThread(db: Db, repository: number, number: number): SelectQueryBuilder<Tables, "proposals", object> {
  return db.selectFrom("proposals").where("repository_id", "=", repository).where("number", "=", number);
}

const selectUnfiled = prepared((db, repository: number, number: number) =>
  inThread(db, repository, number).select(["id", "state"]).where("used_at", "is", null).where("base", "is", null),
);

const countFiled = prepared((db, repository: number, number: number) =>
  inThread(db, repository, number)
    .select(({ fn }) => fn.countAll().as("filed"))
    .where("used_at", ">=", 0),
);

/** Those that are not filed, and how many are. */
export async function loadExecutions(
  db: Db,
  repository: number,
  number: number,
): Promise<Required<Pick<Thread, "executions" | "filed">>> {
  const { rows } = await selectUnfiled(db, repository, number);
  const filed = Number((await countFiled(db, repository, number)).rows[0]?.filed);
  return { executions: parse(rows), filed };
}

/** It may give more than were asked for. With `outside`, they are those of every other thread. */
export async function loadFiled(
  db: Db,
  repository: number,
  number: number,
  query: FinishedQuery & { outside?: true },
): Promise<Execution[]> {
  if ("usedAfter" in query) {
    const used = inThread(db, repository, number).where("used_at", ">", query.usedAfter);
    return parse(await used.select(["id", "state"]).execute());
  }
  const named = db
    .selectFrom("filed_digests")
    .select("proposal_id")
    .where("repository_id", "=", repository)
    .where("number", query.outside ? "!=" : "=", number)
    .where("prefix", "=", query.digest.slice(0, DIGITS));
  return parse(await db.selectFrom("proposals").select(["id", "state"]).where("id", "in", named).execute());
}

/** One that is not finished can then be found by its digest, and is still loaded with its thread. */
export async function fileExecution(
  db: Db,
  repository: number,
  number: number,
  execution: Frozen<Execution>,
): Promise<void> {
  const { id, digests } = execution;
  const prefixes = digests.flatMap((digest) => digest?.slice(0, DIGITS) ?? []);
  const rows = prefixes.map((prefix) => ({ repository_id: repository, number, prefix, proposal_id: id }));
  await addRows(db, "filed_digests", rows);
  if (isFinished(execution)) await updateRows(db, "proposals", { id }, { used_at: usesOf(execution).at(-1)?.at ?? 0 });
}

function parse(rows: { id: string; state: string }[]): Execution[] {
  return inOrderOfIds(rows.map(({ id, state }) => parseColumn(Execution, state, "proposals", id)));
}
