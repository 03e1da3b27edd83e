import { z } from "zod";
import { UserError } from "../../core/errors.ts";
import { FIRST_PREV } from "../../core/ledger/ledger-entry.ts";
import { sha256 } from "../../core/ledger/signing.ts";
import { parseOrNull } from "../columns.ts";
import type { Db, Tables } from "../tables.ts";

const ROWS = 1000;

export interface Chains {
  entries: number;
  /** The first entry of each repository that does not follow from the one before it. */
  broken: { repository: number; seq: number }[];
}

/** Computes every ledger entry's hash again, and follows each repository's chain from its start. */
export async function checkChains(db: Db): Promise<Chains> {
  const chains: Chains = { entries: 0, broken: [] };
  for (const { repository_id: repository } of await db
    .selectFrom("ledger")
    .select("repository_id")
    .distinct()
    .execute()) {
    const chain = db
      .selectFrom("ledger")
      .selectAll()
      .where("repository_id", "=", repository)
      .orderBy("seq")
      .limit(ROWS);
    let last: { seq: number; hash: string } = { seq: 0, hash: FIRST_PREV };
    for (let rows = await chain.execute(); rows.length > 0; rows = await chain.where("seq", ">", last.seq).execute()) {
      const bad = rows.find((row, index) => !follows(row, rows[index - 1] ?? last));
      if (bad) {
        chains.broken.push({ repository, seq: bad.seq });
        break;
      }
      chains.entries += rows.length;
      last = rows.at(-1) ?? last;
    }
  }
  return chains;
}

/** Only its place is asked of an entry here, so that nothing which an entry says can prevent a backup. */
const Placed = z.object({ repository: z.number(), seq: z.number(), prev: z.string() });

function follows(row: Tables["ledger"], before: { seq: number; hash: string }): boolean {
  const entry = parseOrNull(Placed, row.body);
  const placed = entry?.repository === row.repository_id && entry.seq === row.seq && row.seq === before.seq + 1;
  return placed && entry.prev === before.hash && sha256(row.body) === row.hash;
}

export function requireIntact({ broken }: Chains, consequence: string): void {
  if (broken.length === 0) return;
  const places = broken.map(({ repository, seq }) => `entry ${seq} of repository ${repository}`).join(", ");
  throw new UserError(`The ledger's chain is broken at ${places}. ${consequence}`);
}
