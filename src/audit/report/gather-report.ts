import type { Repository } from "../../core/repository.ts";
import { entryIn, readChainHead, readLedger } from "../../store/ledger/ledger.ts";
import type { Db } from "../../store/tables.ts";
import { type AuditReport, countIncidents, isProposal, type Moment, type Story } from "./audit-report.ts";
import { readStory } from "./read-story.ts";

export interface ReportOptions {
  since?: Date;
  now: Date;
  onEntry?(seq: number, of: number): void;
}

/** The whole story of everything that has had an entry since `since`. */
export async function gatherReport(
  db: Db,
  { id, owner, name }: Repository,
  options: ReportOptions,
): Promise<AuditReport> {
  const since = options.since?.toISOString() ?? null;
  const head = await readChainHead(db, id);
  const until = head?.seq ?? 0;
  const seen = new Set<string>();
  const proposals: Story[] = [];
  for await (const row of readLedger(db, { repository: id }, until)) {
    const { at, proposal } = entryIn(row);
    options.onEntry?.(row.seq, until);
    if (at < (since ?? "") || seen.has(proposal)) continue;
    seen.add(proposal);
    const story = await readStory(db, proposal, until);
    if (story) proposals.push(story);
  }
  proposals.reverse().sort((a, b) => Date.parse(b.opened) - Date.parse(a.opened));

  const ended = (outcome: Story["outcome"]): number => proposals.filter((one) => one.outcome === outcome).length;
  const incidents = (kind: Moment["incident"]): number =>
    proposals.reduce((sum, { timeline }) => sum + countIncidents(timeline, kind, since), 0);
  const totals = {
    proposals: proposals.filter(isProposal).length,
    merged: ended("merged"),
    ran: ended("ran"),
    medianSecondsToApproval: median(proposals.flatMap(({ secondsToApproval }) => secondsToApproval ?? [])),
    caught: incidents("caught"),
    denials: incidents("denial"),
    bypasses: incidents("bypass"),
    observed: ended("observed"),
    noted: ended("noted"),
  };
  return { repository: `${owner}/${name}`, generated: options.now.toISOString(), since, head, totals, proposals };
}

function median(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[Math.ceil(sorted.length / 2) - 1], sorted[Math.floor(sorted.length / 2)]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}
