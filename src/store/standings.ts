import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Oid } from "../core/ids.ts";
import { checkAlone } from "../core/verdict/check-at.ts";
import { type PlacedStanding, Standing, type StandingVerdict } from "../core/verdict/standing.ts";
import { Conclusion, passes, ReasonCode } from "../core/verdict/verdict.ts";
import { loadCheck } from "./checks.ts";
import { parseOrNull } from "./columns.ts";
import { enqueue } from "./queue/queue.ts";
import type { Db } from "./tables.ts";

/** A standing as it was stored before its verdict was kept apart from its text. */
const EarlierStanding = z
  .looseObject({
    conclusion: Conclusion,
    text: z.string().optional(),
    report: z.looseObject({ reasons: z.array(ReasonCode) }),
    members: z.array(z.number()).optional(),
  })
  .transform(({ conclusion, title, summary, text, statusComment, report, members, base, since, outsider, ...rest }) => {
    const { reasons, lines, execution } = report;
    const mode = conclusion === "neutral" ? "observe" : "enforce";
    const verdict: StandingVerdict = members
      ? { kind: "group", members: members.map((number) => ({ number, conclusion, reasons })), stray: false, mode }
      : mode === "observe" && reasons.includes("not-governed")
        ? { kind: "noted" }
        : { kind: "decided", reasons, mode };
    const sharing = base === undefined ? undefined : { base, since, outsider: outsider ?? false };
    return {
      ...rest,
      verdict,
      sharing,
      execution,
      lines,
      text: { title, summary, details: text, statusComment },
    } as unknown;
  });

const StoredStanding = z.union([Standing, EarlierStanding.pipe(Standing)]);

/** A damaged row fails its check, and the next pass over its thread replaces it. */
const DAMAGED: Standing = {
  verdict: { kind: "decided", reasons: ["cannot-evaluate"], mode: "enforce" },
  lines: [],
  text: {
    title: "Could not be evaluated",
    summary: "- `cannot-evaluate`: its row of the table `standings` is damaged. `/countersign` reads it again.",
  },
};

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
      standing: parseOrNull(StoredStanding, row.standing) ?? DAMAGED,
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

/** Saves a standing and queues its check, ahead of all else if that takes a green away. */
export async function placeStanding(db: Db, placed: PlacedStanding, now: number): Promise<void> {
  const { repository, commit, name, standing } = placed;
  await saveStanding(db, placed);
  const urgent = !passes(checkAlone(standing.verdict).conclusion) && (await loadCheck(db, repository, placed)).passing;
  await enqueue(db, { kind: "check", repository, commit, name }, now, { urgent });
}

/** Whether the proposal stands at this commit now, under one of these names. */
export async function standsAt(db: Db, proposal: string, commit: Oid, names: string[]): Promise<boolean> {
  return (await findStandings(db, { proposal })).some(
    (one) => one.live && one.commit === commit && names.includes(one.name),
  );
}

/** Whether any of these proposals has other standings now than were read of it. */
export async function standingsDiffer(db: Db, read: Record<string, PlacedStanding[]>): Promise<boolean> {
  for (const [proposal, standings] of Object.entries(read))
    if (!isDeepStrictEqual(await findStandings(db, { proposal }), standings)) return true;
  return false;
}
