import type { Oid } from "../core/ids.ts";
import type { Place, Standing } from "../core/verdict/standing.ts";
import type { Db } from "./tables.ts";

export interface PlacedStanding extends Place {
  proposal: string;
  repository: number;
  number: number;
  /** False once the proposal has left this place. The standing is then what replaces a green there. */
  live: boolean;
  standing: Standing;
}

type Filter = { proposal: string } | { repository: number; number: number } | { repository: number; commit: Oid };

export async function findStandings(db: Db, filter: Filter): Promise<PlacedStanding[]> {
  const all = db.selectFrom("standings").selectAll();
  const query =
    "proposal" in filter
      ? all.where("proposal_id", "=", filter.proposal)
      : "number" in filter
        ? all.where("repository_id", "=", filter.repository).where("number", "=", filter.number)
        : all.where("repository_id", "=", filter.repository).where("commit_id", "=", filter.commit);
  return (await query.execute())
    .map((row) => ({
      proposal: row.proposal_id,
      repository: row.repository_id,
      number: row.number,
      commit: row.commit_id as Oid,
      name: row.name,
      live: row.live === 1,
      standing: JSON.parse(row.standing),
    }))
    .sort((a, b) => a.number - b.number);
}

export async function saveStanding(db: Db, placed: PlacedStanding): Promise<void> {
  const { proposal, repository, number, commit, name } = placed;
  const current = { live: Number(placed.live), standing: JSON.stringify(placed.standing) };
  await db
    .insertInto("standings")
    .values({ proposal_id: proposal, repository_id: repository, number, commit_id: commit, name, ...current })
    .onConflict((conflict) => conflict.columns(["proposal_id", "commit_id", "name"]).doUpdateSet(current))
    .execute();
}
