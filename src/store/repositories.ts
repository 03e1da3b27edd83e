import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import { UserError } from "../core/errors.ts";
import { KeptPolicy, PolicyReading, type StoredPolicy } from "../core/policy/in-force.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Repository } from "../core/repository.ts";
import { prepared } from "./prepared.ts";
import { addRows, findRows, parseColumn, parseOrNull } from "./rows.ts";
import type { Db } from "./tables.ts";

const LISTED = 10;
const PAGE = 100;

const upsert = prepared((db, { id, installation, owner, name }: Repository) => {
  const current = { installation_id: installation, owner, name };
  const changed = sql<boolean>`(repositories.installation_id, repositories.owner, repositories.name)
    != (excluded.installation_id, excluded.owner, excluded.name)`;
  return db
    .insertInto("repositories")
    .values({ id, ...current, policy_read_at: 0 })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(current).where(changed));
});

export async function saveRepository(db: Db, repository: Repository): Promise<void> {
  await upsert(db, repository);
}

const repositories = (db: Db) =>
  db.selectFrom("repositories").select(["id", "installation_id as installation", "owner", "name"]);

const selectNames = prepared((db, id: number) => repositories(db).where("id", "=", id));
const selectPolicies = prepared((db, id: number) =>
  db.selectFrom("repositories").select(["policy", "last_valid_policy as kept"]).where("id", "=", id),
);

function stored<R>({ rows: [row] }: { rows: R[] }): R {
  if (!row) throw new Error("The table repositories has no row for this repository");
  return row;
}

export async function loadRepository(db: Db, id: number): Promise<Repository> {
  return stored(await selectNames(db, id));
}

/** By the columns' texts, so none is ever stale. Every job reads a policy, and none changes the one that it is given. */
const policies = new LRUCache<string, StoredPolicy>({ maxSize: 2 ** 20, sizeCalculation: (_, texts) => texts.length });

export async function loadPolicy(db: Db, id: number): Promise<StoredPolicy> {
  const { policy, kept } = stored(await selectPolicies(db, id));
  const texts = JSON.stringify([policy, kept]);
  const parsed = policies.get(texts) ?? {
    reading: policy === null ? null : parseColumn(PolicyReading, policy, "repositories", id),
    lastValid: kept === null ? null : parseColumn(KeptPolicy, kept, "repositories", id),
  };
  policies.set(texts, parsed);
  return parsed;
}

/** `at` is when the default branch was looked up, so that a slow reader does not replace a later reading. */
export async function savePolicy(db: Db, id: number, reading: PolicyReading, at: number, kept?: Policy): Promise<void> {
  const policy = "policy" in reading.parsed ? reading.parsed.policy : kept;
  const valid = policy && { last_valid_policy: JSON.stringify(policy) };
  await db
    .updateTable("repositories")
    .set({ policy: JSON.stringify(reading), policy_read_at: at, ...valid })
    .where("id", "=", id)
    .where("policy_read_at", "<=", at)
    .execute();
}

export async function loadPins(db: Db, repository: number): Promise<Map<string, number>> {
  const rows = await findRows(db, "pins", { repository_id: repository });
  return new Map(rows.map(({ login, account_id }) => [login, account_id]));
}

export async function pinLogin(db: Db, repository: number, login: string, account: number): Promise<void> {
  await addRows(db, "pins", [{ repository_id: repository, login, account_id: account }]);
}

/** The installation's other repositories. One that is `apart` has its own policy, and owes nothing to the organization's. */
export async function heirsOf(db: Db, { id, installation }: Repository): Promise<{ id: number; apart: boolean }[]> {
  const others = db.selectFrom("repositories").select(["id", "policy"]).where("id", "!=", id);
  const rows = await others.where("installation_id", "=", installation).execute();
  return rows.map(({ id, policy }) => {
    const reading = parseOrNull(PolicyReading, policy ?? "");
    return { id, apart: reading?.origin === "repository" && !reading.follows };
  });
}

/** The repository that a person means by `OWNER/REPO` or by its id. */
export async function findRepository(db: Db, given: string): Promise<Repository> {
  const all = repositories(db).where("id", ">", 0).orderBy("id");
  const found = await (/^\d{1,15}$/.test(given)
    ? all.where("id", "=", Number(given))
    : all.where(sql`lower(owner || '/' || name)`, "=", given.toLowerCase())
  ).execute();
  if (found.length > 1) {
    const ids = found.map(({ id }) => id).join(", ");
    throw new UserError(`More than one repository has been named ${given}. Give the id of one instead: ${ids}.`);
  }
  if (found[0]) return found[0];
  throw await unknown(db, `repository ${given}`);
}

/** Every repository of an organization or a user that the App has met, in the order in which they were made. */
export async function repositoriesOf(db: Db, account: string): Promise<Repository[]> {
  const own = repositories(db).where(sql`lower(owner)`, "=", account.toLowerCase()).orderBy("id").limit(PAGE);
  const found: Repository[] = [];
  for (let more = true; more; ) {
    const page = await own.where("id", ">", found.at(-1)?.id ?? 0).execute();
    found.push(...page);
    more = page.length === PAGE;
  }
  if (found.length > 0) return found;
  throw await unknown(db, `account ${account}`);
}

async function unknown(db: Db, what: string): Promise<UserError> {
  const some = await repositories(db).where("id", ">", 0).orderBy("id").limit(LISTED).execute();
  const known = some.map(({ owner, name }) => `${owner}/${name}`);
  return new UserError(
    `This database knows no ${what}. ` +
      (known.length > 0 ? `Give OWNER/REPO, such as ${known.join(", ")}.` : "It knows none yet: check DATABASE_URL."),
  );
}

/** An installation's repositories that have an open proposal, a pass that may be about to store one, or a dispatch to send. */
export function busyRepositories(db: Db, installation: number): Promise<Repository[]> {
  const proposals = db.selectFrom("proposals").select("repository_id").where("open", "=", 1);
  const passes = db
    .selectFrom("jobs")
    .select("repository_id")
    .where("kind", "in", ["pull-request", "issue", "workflow"]);
  return repositories(db)
    .where("installation_id", "=", installation)
    .where((row) => row.or([row("id", "in", proposals), row("id", "in", passes)]))
    .execute();
}
