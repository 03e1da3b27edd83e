import type { Digest } from "../core/ids.ts";
import type { Publication, TimedPublication } from "../core/thread/input.ts";
import type { Db } from "./tables.ts";

/** Call it before sending: the answer may be lost, or the process may end, after people can see what was sent. */
export function savePublishing(db: Db, proposal: string, publication: Publication, sentAt: number): Promise<void> {
  return insert(db, proposal, { ...publication, githubAt: sentAt - (sentAt % 1000), sentAt, answered: false });
}

/** Keeps the first time that people could see a digest and revision. */
export function savePublication(
  db: Db,
  proposal: string,
  publication: Omit<TimedPublication, "answered">,
): Promise<void> {
  return insert(db, proposal, { ...publication, answered: true });
}

async function insert(db: Db, proposal: string, publication: TimedPublication): Promise<void> {
  const { digest, revision, githubAt, sentAt, answered } = publication;
  await db
    .insertInto("publications")
    .values({
      proposal_id: proposal,
      digest,
      revision,
      github_at: githubAt,
      sent_at: sentAt,
      answered: Number(answered),
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function loadPublications(db: Db, proposal: string): Promise<TimedPublication[]> {
  const rows = await db
    .selectFrom("publications")
    .select(["digest", "revision", "github_at as githubAt", "sent_at as sentAt", "answered"])
    .where("proposal_id", "=", proposal)
    .execute();
  return rows.map((row) => ({ ...row, digest: row.digest as Digest, answered: row.answered === 1 }));
}
