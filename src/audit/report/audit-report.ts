/**
 * A report counts the ledger's events in a period. `history.ts` follows one subject's entries, `read-stories.ts` makes a
 * story of that, and this file adds the stories up. Each format is rendered from the result.
 */
import type { ChainHead } from "../../core/ledger/ledger-entry.ts";
import type { Repository } from "../../core/repository.ts";
import { readChainHead } from "../../store/ledger/ledger.ts";
import { Scratch } from "../../store/ledger/scratch.ts";
import type { Db } from "../../store/tables.ts";
import { isWithin, type Period } from "./period.ts";
import { readStories } from "./read-stories.ts";
import { type Counts, type Moment, NO_COUNTS, type Story } from "./story.ts";

/** What is kept in memory of a story: enough to count it, chart it and put it in order. */
export interface Brief extends Pick<Story, "id" | "agent" | "class" | "opened" | "secondsToApproval" | "counts"> {
  /** It is a proposal, and had its first entry in the period. */
  isNew: boolean;
  incidents: Pick<Moment, "at" | "incident">[];
}

export type Totals = Counts & { opened: number; medianSecondsToApproval: number | null };

/** A repository's part in the report. One that could not be read has no part in any count. */
export type Part = { repository: string; id: number } & (
  | { head: ChainHead | null; totals: Totals }
  | { error: string }
);

export interface AuditReport {
  /** Null for a report on one repository. */
  account: string | null;
  generated: string;
  period: Period;
  totals: Totals;
  parts: Part[];
  /** Newest first. */
  briefs: Brief[];
  storyOf(brief: Brief): Story;
}

export interface ReportOptions {
  account: string | null;
  period: Period;
  now: Date;
  /** How many repositories are done, and how far it is with the next. */
  onProgress?(repositories: number, stories: number, of: number): void;
}

/** The stories wait in a temporary file for as long as `use` runs. An account's report goes on past a repository that fails. */
export async function withReport<T>(
  db: Db,
  repositories: Repository[],
  { account, period, now, onProgress }: ReportOptions,
  use: (report: AuditReport) => T | Promise<T>,
): Promise<T> {
  const stories = new Scratch();
  const parts: Part[] = [];
  const briefs: Brief[] = [];
  try {
    for (const repository of repositories) {
      const named = { repository: `${repository.owner}/${repository.name}`, id: repository.id };
      const first = briefs.length;
      const onStory = (done: number, of: number): void => onProgress?.(parts.length, done, of);
      try {
        const head = await readChainHead(db, repository.id);
        for await (const story of readStories(db, repository, head?.seq ?? 0, period, onStory)) {
          stories.set(story.id, JSON.stringify(story));
          briefs.push(briefOf(story, period));
        }
        parts.push({ ...named, head, totals: totalsOf(briefs.slice(first)) });
      } catch (error) {
        if (account === null) throw error;
        briefs.length = first;
        parts.push({ ...named, error: (error as Error).message });
      }
    }
    briefs.reverse().sort((a, b) => Number(a.opened < b.opened) - Number(a.opened > b.opened));
    const storyOf = ({ id }: Brief): Story => JSON.parse(stories.get(id) as string);
    const generated = now.toISOString();
    return await use({ account, generated, period, totals: totalsOf(briefs), parts, briefs, storyOf });
  } finally {
    stories.close();
  }
}

function briefOf(
  { id, agent, class: risk, opened, secondsToApproval, counts, timeline }: Story,
  period: Period,
): Brief {
  const incidents = timeline.flatMap(({ at, incident }) => (incident ? { at, incident } : []));
  const isNew = counts.proposals > 0 && isWithin(period, opened);
  return { id, agent, class: risk, opened, secondsToApproval, counts, isNew, incidents };
}

export function totalsOf(briefs: Brief[]): Totals {
  const sums = { ...NO_COUNTS };
  const names = Object.keys(sums) as (keyof Counts)[];
  for (const { counts } of briefs) for (const name of names) sums[name] += counts[name];
  const waits = briefs.flatMap(({ secondsToApproval }) => secondsToApproval ?? []).sort((a, b) => a - b);
  const [low, high] = [waits[Math.ceil(waits.length / 2) - 1], waits[Math.floor(waits.length / 2)]];
  const opened = briefs.filter(({ isNew }) => isNew).length;
  return {
    ...sums,
    opened,
    medianSecondsToApproval: low === undefined || high === undefined ? null : (low + high) / 2,
  };
}

/** For sorting: what went round the gate first, and then what the gate stopped. */
export function byGravity(a: Counts, b: Counts): number {
  const rank = ({ bypasses, caught, denials, observed }: Counts): number =>
    [bypasses, caught, denials, observed, 1].findIndex(Boolean);
  return rank(a) - rank(b);
}
