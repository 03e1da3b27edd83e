import type { Db } from "./tables.ts";

export interface LivePlace {
  number: number;
  commit: string;
  /** GitHub shows a pass there, or might. */
  green: boolean;
}

/** Where each of a repository's proposals stands now. */
export async function livePlaces(db: Db, repository: number): Promise<LivePlace[]> {
  const rows = await db
    .selectFrom("standings")
    .leftJoin("checks", (join) =>
      join
        .onRef("checks.repository_id", "=", "standings.repository_id")
        .onRef("checks.commit_id", "=", "standings.commit_id")
        .onRef("checks.name", "=", "standings.name"),
    )
    .select(["number", "standings.commit_id as commit", "passing"])
    .where("standings.repository_id", "=", repository)
    .where("live", "=", 1)
    .execute();
  return rows.map(({ number, commit, passing }) => ({ number, commit, green: passing === 1 }));
}
