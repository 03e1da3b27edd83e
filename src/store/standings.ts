import { isDeepStrictEqual } from "node:util";
import { sql } from "kysely";
import { z } from "zod";
import type { Oid } from "../core/ids.ts";
import { checkAlone } from "../core/verdict/check-at.ts";
import { Group, type PlacedStanding, Standing, type StandingVerdict } from "../core/verdict/standing.ts";
import { Conclusion, passes, ReasonCode } from "../core/verdict/verdict.ts";
import { loadCheck } from "./checks.ts";
import { storeDelivery } from "./deliveries.ts";
import { prepared } from "./prepared.ts";
import { enqueue } from "./queue/queue.ts";
import { deleteRows, findRows, parseOrNull, saveRow } from "./rows.ts";
import type { Db, InTransaction } from "./tables.ts";

/** A standing as it was stored before its verdict was kept apart from its text. What it becomes is checked in full. */
const EarlierStanding = z.looseObject({
  conclusion: Conclusion,
  report: z.looseObject({ reasons: z.array(ReasonCode) }),
  members: z.array(z.number()).optional(),
});

function upgrade({ conclusion, report, members, ...earlier }: z.infer<typeof EarlierStanding>): unknown {
  const { title, summary, text: details, statusComment, base, since, outsider = false } = earlier;
  const { reasons, lines, execution } = report;
  const mode = conclusion === "neutral" ? "observe" : "enforce";
  const verdict: StandingVerdict = members
    ? { kind: "group", members: members.map((number) => ({ number, conclusion, reasons })), stray: false, mode }
    : mode === "observe" && reasons.includes("not-governed")
      ? { kind: "noted" }
      : { kind: "decided", reasons, mode };
  const sharing = base === undefined ? undefined : { base, since, outsider };
  return { ...earlier, verdict, sharing, execution, lines, text: { title, summary, details, statusComment } };
}

export const StoredStanding = z.union([Standing, EarlierStanding.transform(upgrade).pipe(Standing)]);

/** A damaged row fails its check, and the next pass over its thread replaces it. */
export const DAMAGED: Standing = {
  verdict: { kind: "decided", reasons: ["cannot-evaluate"], mode: "enforce" },
  lines: [],
  text: {
    title: "Could not be evaluated",
    summary: "- `cannot-evaluate`: its row of the table `standings` is damaged. `/countersign` reads it again.",
  },
};

/**
 * `unsettled` leaves out what nobody is asked about and GitHub is known to show: executions that are over, and runs
 * that were only noted. `outside` leaves out one thread's.
 */
type Filter = ({ proposal: string } | { repository: number; number: number } | { repository: number; commit: Oid }) & {
  number?: number;
  name?: string;
  unsettled?: true;
  outside?: number;
};

const selectStandings = prepared((db, filter: Filter) => {
  const { number, name, unsettled, outside } = filter;
  let query = db.selectFrom("standings").selectAll();
  if ("proposal" in filter) query = query.where("proposal_id", "=", filter.proposal);
  else query = query.where("repository_id", "=", filter.repository);
  if ("commit" in filter) query = query.where("commit_id", "=", filter.commit);
  if (number !== undefined) query = query.where("number", "=", number);
  if (name !== undefined) query = query.where("name", "=", name);
  if (unsettled) query = query.where("settled", "=", 0);
  return outside === undefined ? query : query.where("number", "!=", outside);
});

export async function findStandings(db: Db, filter: Filter): Promise<PlacedStanding[]> {
  return (await selectStandings(db, filter)).rows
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

/** Where a proposal stands now. That is one place, unless a pass over it is due. */
export async function liveStandings(db: Db, proposal: string): Promise<PlacedStanding[]> {
  return (await findStandings(db, { proposal })).filter(({ live }) => live);
}

export async function saveStanding(db: Db, placed: PlacedStanding): Promise<void> {
  const { proposal, repository, number, commit, name } = placed;
  const settled = Number(placed.standing.verdict.kind === "noted");
  const current = { live: Number(placed.live), settled, standing: JSON.stringify(placed.standing) };
  const key = { proposal_id: proposal, commit_id: commit, name };
  await saveRow(db, "standings", key, current, { repository_id: repository, number });
}

/** Saves a standing and queues its check, ahead of all else if that takes a green away. */
export async function placeStanding({ db, now }: InTransaction, placed: PlacedStanding): Promise<void> {
  const { repository, commit, name, standing } = placed;
  await saveStanding(db, placed);
  const urgent = !passes(checkAlone(standing.verdict).conclusion) && (await loadCheck(db, repository, placed)).passing;
  await enqueue(db, { kind: "check", repository, commit, name }, now, { urgent });
}

/** Whether the proposal stands at this commit now, under one of these names. */
export async function standsAt(db: Db, proposal: string, commit: Oid, names: string[]): Promise<boolean> {
  return (await liveStandings(db, proposal)).some((one) => one.commit === commit && names.includes(one.name));
}

/** Whether any of these proposals has other live standings now than were read of it. */
export async function standingsDiffer(db: Db, read: Record<string, PlacedStanding[]>): Promise<boolean> {
  for (const [proposal, standings] of Object.entries(read))
    if (!isDeepStrictEqual(await liveStandings(db, proposal), standings)) return true;
  return false;
}

/** Joins a standing to its check. */
export const SAME_PLACE = sql<boolean>`checks.repository_id = standings.repository_id
  and checks.commit_id = standings.commit_id and checks.name = standings.name`;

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
    .leftJoin("checks", (join) => join.on(SAME_PLACE))
    .select(["number", "standings.commit_id as commit", "passing"])
    .where("standings.repository_id", "=", repository)
    .where("live", "=", 1)
    .execute();
  return rows.map(({ number, commit, passing }) => ({ number, commit, green: passing === 1 }));
}

/** Null for a group that is not stored, or is damaged. Either is read from GitHub. */
export async function loadGroup(db: Db, repository: number, commit: Oid): Promise<Group | null> {
  return (await loadGroups(db, repository)).get(commit) ?? null;
}

async function loadGroups(db: Db, repository: number): Promise<Map<Oid, Group | null>> {
  const rows = await findRows(db, "merge_groups", { repository_id: repository });
  return new Map(rows.map((row) => [row.commit_id as Oid, parseOrNull(Group, row.state)]));
}

export async function saveGroup(db: Db, repository: number, group: Group): Promise<void> {
  const state = JSON.stringify(group);
  await saveRow(db, "merge_groups", { repository_id: repository, commit_id: group.commit }, { state });
}

export async function deleteGroup(db: Db, repository: number, commit: Oid): Promise<void> {
  await deleteRows(db, "merge_groups", { repository_id: repository, commit_id: commit });
}

type Seen = { base: string; group: Oid | null };

/**
 * Has every merge group that holds the pull request judged again, and any that is damaged. `seen` is the pull request as
 * GitHub has just shown it. Any other group of its own was destroyed, perhaps with no delivery.
 */
export async function wakeGroups({ db, repository, now }: InTransaction, number: number, seen?: Seen): Promise<void> {
  for (const [commit, group] of await loadGroups(db, repository)) {
    const job = { kind: "group", repository, base: group?.base ?? seen?.base ?? "", commit } as const;
    if (seen && seen.group !== commit && group?.members.at(-1)?.number === number)
      await storeDelivery(db, `missed/${now}`, job, { kind: "group-destroyed" }, now);
    if (!group || group.members.some((member) => member.number === number))
      await enqueue(db, job, now, { urgent: true });
  }
}
