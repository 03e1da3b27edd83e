import { z } from "zod";
import type { Span } from "../changes/object-source.ts";
import { Oid } from "../core/ids.ts";
import { addRows, findRows, parseOrNull } from "./rows.ts";
import type { Db } from "./tables.ts";

export const StoredSpan: z.ZodType<Span> = z.object({
  before: Oid,
  after: Oid,
  tree: Oid,
  commits: z.array(z.object({ id: Oid, shape: z.string(), trees: z.tuple([Oid.nullable(), Oid]).optional() })),
});

export async function saveSpan(db: Db, repository: number, span: Span, now: number): Promise<void> {
  const key = { repository_id: repository, after_id: span.after, before_id: span.before };
  await addRows(db, "spans", [{ ...key, span: JSON.stringify(span), saved_at: now }]);
}

/** A damaged one is left out, and GitHub is asked in its place. */
export async function spansUpTo(db: Db, repository: number, after: Oid): Promise<Span[]> {
  const rows = await findRows(db, "spans", { repository_id: repository, after_id: after });
  return rows.flatMap(({ span }) => parseOrNull(StoredSpan, span) ?? []);
}
