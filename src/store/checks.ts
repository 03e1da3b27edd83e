import type { Oid } from "../core/ids.ts";
import type { Place } from "../core/verdict/standing.ts";
import type { Db } from "./tables.ts";

/** What GitHub is known to show at one place. */
export interface PublishedCheck {
  /** Null while that is not known, as when a request went unanswered. */
  fingerprint: string | null;
  /** True if it passes or might. */
  passing: boolean;
  /** By GitHub's clock. */
  publishedAt: number;
}

export async function loadCheck(db: Db, repository: number, { commit, name }: Place): Promise<PublishedCheck> {
  const row = await db
    .selectFrom("checks")
    .selectAll()
    .where("repository_id", "=", repository)
    .where("commit_id", "=", commit)
    .where("name", "=", name)
    .executeTakeFirst();
  return { fingerprint: row?.fingerprint ?? null, passing: row?.passing === 1, publishedAt: row?.published_at ?? 0 };
}

export async function saveCheck(db: Db, repository: number, place: Place, check: PublishedCheck): Promise<void> {
  const current = { fingerprint: check.fingerprint, passing: Number(check.passing), published_at: check.publishedAt };
  await db
    .insertInto("checks")
    .values({ repository_id: repository, commit_id: place.commit, name: place.name, ...current })
    .onConflict((conflict) => conflict.columns(["repository_id", "commit_id", "name"]).doUpdateSet(current))
    .execute();
}

/** Has the commit's checks posted again even if nothing changed. */
export async function forgetChecks(db: Db, repository: number, commit: Oid): Promise<void> {
  await db
    .updateTable("checks")
    .set({ fingerprint: null })
    .where("repository_id", "=", repository)
    .where("commit_id", "=", commit)
    .execute();
}
