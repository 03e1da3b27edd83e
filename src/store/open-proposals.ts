import type { ThreadJob } from "../core/jobs.ts";
import type { Proposal } from "../core/thread/proposal.ts";
import type { Db } from "./tables.ts";

/** A repository's open pull requests and pending executions, read a page at a time, with the jobs of their threads. */
export async function* openProposals(
  db: Db,
  repository: number,
): AsyncGenerator<{ proposal: Proposal; thread: ThreadJob }> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: { id: string; state: string; thread: ThreadJob["kind"]; number: number }[] = await db
      .selectFrom("proposals")
      .select(["id", "state", "thread", "number"])
      .where("repository_id", "=", repository)
      .where("open", "=", 1)
      .where("id", ">", after)
      .orderBy("id")
      .limit(500)
      .execute();
    for (const { state, thread: kind, number } of rows)
      yield { proposal: JSON.parse(state), thread: { kind, repository, number } };
    after = rows.at(-1)?.id;
  }
}
