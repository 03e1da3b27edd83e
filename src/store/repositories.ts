import { sql } from "kysely";
import type { StoredPolicy } from "../core/policy/in-force.ts";
import { KeptPolicy, PolicyReading } from "../core/policy/in-force.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Repository } from "../core/repository.ts";
import { parseColumn, parseOrNull } from "./parse-column.ts";
import type { Db } from "./tables.ts";

export async function saveRepository(db: Db, { id, installation, owner, name }: Repository): Promise<void> {
  const current = { installation_id: installation, owner, name };
  await db
    .insertInto("repositories")
    .values({ id, ...current, policy_read_at: 0 })
    .onConflict((conflict) =>
      conflict
        .column("id")
        .doUpdateSet(current)
        .where(
          sql`(repositories.installation_id, repositories.owner, repositories.name)`,
          "!=",
          sql`(excluded.installation_id, excluded.owner, excluded.name)`,
        ),
    )
    .execute();
}

export async function loadRepository(db: Db, id: number): Promise<Repository> {
  return db
    .selectFrom("repositories")
    .select(["id", "installation_id as installation", "owner", "name"])
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
}

export async function loadPolicy(db: Db, id: number): Promise<StoredPolicy> {
  const row = await db
    .selectFrom("repositories")
    .select(["policy", "last_valid_policy"])
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  return {
    reading: row.policy === null ? null : parseColumn(PolicyReading, row.policy, "repositories", id),
    lastValid:
      row.last_valid_policy === null ? null : parseColumn(KeptPolicy, row.last_valid_policy, "repositories", id),
  };
}

/** `at` is when the default branch was looked up, so that a slow reader does not replace a later reading. */
export async function savePolicy(
  db: Db,
  id: number,
  reading: PolicyReading,
  at: number,
  lastValid?: Policy,
): Promise<void> {
  const policy = "policy" in reading.parsed ? reading.parsed.policy : lastValid;
  const valid = policy && { last_valid_policy: JSON.stringify(policy) };
  await db
    .updateTable("repositories")
    .set({ policy: JSON.stringify(reading), policy_read_at: at, ...valid })
    .where("id", "=", id)
    .where("policy_read_at", "<=", at)
    .execute();
}

export async function loadPins(db: Db, repository: number): Promise<Map<string, number>> {
  const rows = await db.selectFrom("pins").selectAll().where("repository_id", "=", repository).execute();
  return new Map(rows.map(({ login, account_id }) => [login, account_id]));
}

export async function pinLogin(db: Db, repository: number, login: string, account: number): Promise<void> {
  await db
    .insertInto("pins")
    .values({ repository_id: repository, login, account_id: account })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** The installation's other repositories that have no policy file of their own. */
export async function heirsOf(db: Db, { id, installation }: Repository): Promise<number[]> {
  const rows = await db
    .selectFrom("repositories")
    .select(["id", "policy"])
    .where("installation_id", "=", installation)
    .where("id", "!=", id)
    .execute();
  return rows
    .filter(({ policy }) => parseOrNull(PolicyReading, policy ?? "")?.origin !== "repository")
    .map((row) => row.id);
}
