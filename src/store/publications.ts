import type { Digest } from "../core/ids.ts";
import type { Publication } from "../core/resolve-reference.ts";
import type { Db } from "./tables.ts";

export interface TimedPublication extends Publication {
  /** By GitHub's clock, which has whole seconds only. */
  githubAt: number;
  /** By this server's clock. */
  sentAt: number;
}

/** Keeps the first time that people could see a digest and revision. */
export async function savePublication(db: Db, proposal: string, publication: TimedPublication): Promise<void> {
  const { digest, revision, githubAt, sentAt } = publication;
  await db
    .insertInto("publications")
    .values({ proposal_id: proposal, digest, revision, github_at: githubAt, sent_at: sentAt })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function loadPublications(db: Db, proposal: string): Promise<TimedPublication[]> {
  const rows = await db
    .selectFrom("publications")
    .select(["digest", "revision", "github_at as githubAt", "sent_at as sentAt"])
    .where("proposal_id", "=", proposal)
    .execute();
  return rows.map((row) => ({ ...row, digest: row.digest as Digest }));
}
