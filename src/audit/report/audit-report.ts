import type { Action } from "../../core/action/action.ts";
import type { Digest } from "../../core/ids.ts";
import type { EventOf, LedgerEvent } from "../../core/ledger/events.ts";
import type { ChainHead, LedgerEntry } from "../../core/ledger/ledger-entry.ts";
import { actorsOf } from "../../core/policy/approver.ts";
import type { BuiltIn } from "../../core/policy/built-in-risk.ts";
import { unlimited } from "../../core/policy/comparisons.ts";
import type { Contract } from "../../core/policy/contract.ts";
import type { Repository } from "../../core/repository.ts";
import { hasRun } from "../../core/thread/state.ts";
import { assess } from "../../core/verdict/assess.ts";
import type { RiskClass } from "../../core/verdict/risk.ts";
import { loadDocument } from "../../store/ledger/documents.ts";
import { entryIn, readChainHead, readHistory, readLedger } from "../../store/ledger/ledger.ts";
import type { Db } from "../../store/tables.ts";
import { describeAction, describeEvent, nameSubject } from "../describe-event.ts";

/**
 * `observed` is a bypass in observe mode, and `unguarded` a merge without authority into a branch that needs none.
 * `noted` went past the gate and broke no rule, and `released` is no longer governed.
 */
export const FORTUNES = {
  waiting: ["Waiting", "warn"],
  blocked: ["Blocked", "warn"],
  approved: ["Approved", "good"],
  merged: ["Merged", "good"],
  ran: ["Ran", "good"],
  closed: ["Closed", "soft"],
  bypassed: ["Bypassed", "bad"],
  observed: ["Observed only", "soft"],
  unguarded: ["Merged elsewhere", "soft"],
  noted: ["Recorded only", "soft"],
  released: ["Not governed", "soft"],
} satisfies Record<string, [label: string, tone: string]>;
export type Fortune = keyof typeof FORTUNES;

export interface Moment {
  seq: number;
  at: string;
  type: LedgerEvent["type"];
  /** What the charts count it as. `caught` is the first approval that one change voided. */
  incident: "caught" | "denial" | "bypass" | null;
  text: string;
}

/** A proposal, or a push or a run that went past the gate without being one. */
export interface Story {
  id: string;
  name: string;
  number: number | null;
  kind: Action["kind"] | "push";
  agent: string;
  /** As it was last judged. Null for what was never judged. */
  class: RiskClass | null;
  digest: Digest | null;
  summary: string;
  opened: string;
  /** From when the digest that was first approved was first judged. */
  secondsToApproval: number | null;
  approvers: string[];
  outcome: Fortune;
  timeline: Moment[];
}

export interface AuditReport {
  repository: string;
  generated: string;
  since: string | null;
  head: ChainHead | null;
  totals: {
    proposals: number;
    merged: number;
    ran: number;
    medianSecondsToApproval: number | null;
    caught: number;
    denials: number;
    bypasses: number;
    observed: number;
    noted: number;
  };
  /** Newest first. */
  proposals: Story[];
}

export function countIncidents(timeline: Moment[], kind: Moment["incident"], since: string | null): number {
  return timeline.filter(({ incident, at }) => incident === kind && at >= (since ?? "")).length;
}

/** A push, a run that asked nobody and a person's pull request that an agent merged are listed, but not counted. */
export function isProposal({ number, outcome }: Story): boolean {
  return number !== null && outcome !== "noted";
}

export interface ReportOptions {
  since?: Date;
  now: Date;
  onEntry?(seq: number, of: number): void;
}

/** The whole story of everything that has had an entry since `since`. */
export async function gatherReport(db: Db, repository: Repository, options: ReportOptions): Promise<AuditReport> {
  const { id, owner, name } = repository;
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

const VERDICTS = { success: "approved", action_required: "waiting", failure: "blocked" } as const;

/** Null for what the gate had nothing to say about: a person's pull request, an objective or a merge group. */
export async function readStory(db: Db, subject: string, until: number): Promise<Story | null> {
  const entries = await readHistory(db, subject, until);
  const events = entries.map(({ event }) => event);
  const decision = events.findLast((event) => event.type === "decided");
  const outside = events.findLast((event) => event.type === "bypassed" || event.type === "noted");
  const proposed = events.findLast((event) => event.type === "proposed");
  const governed = decision?.facts.governed || proposed || events.some(({ type }) => type === "released");
  if (!governed && !outside) return null;

  const [, kind, number] = subject.split("/");
  const digest = decision?.facts.digest ?? proposed?.digest ?? null;
  const action = digest && (await loadDocument<Action>(db, digest));
  const agent = (governed && decision ? actorsOf(decision.facts).at(-1) : null) ?? proposed?.by ?? outside?.by;
  const approvals = countedApprovals(entries);
  return {
    id: subject,
    name: nameSubject(subject),
    number: kind === "pull" || kind === "execution" ? Number(number) : null,
    kind: action?.kind ?? (kind === "pull" ? "pull_request" : kind === "push" ? "push" : "workflow_dispatch"),
    agent: agent?.login ?? "unknown",
    class: !action ? null : decision ? await classOf(db, decision, action) : "critical",
    digest: digest ?? (outside?.how === "dispatch" ? outside.digest : null),
    summary: action ? describeAction(action) : outside ? describeEvent(outside) : "Its changes could not be read",
    opened: (entries[0] as LedgerEntry).at,
    secondsToApproval: secondsToApproval(entries, approvals[0]),
    approvers: [...new Set([...approvals.flatMap(({ by }) => by), ...events.flatMap(authorizers)])],
    outcome: outcomeOf(events),
    timeline: timelineOf(entries),
  };
}

async function classOf(db: Db, { facts, builtIn }: EventOf<"decided">, action: Action): Promise<Story["class"]> {
  const contract = await loadDocument<Contract>(db, facts.contract);
  const lists = await loadDocument<BuiltIn>(db, builtIn);
  return unlimited(() => assess(action, contract, facts, lists)).class;
}

interface Counted {
  at: string;
  digest: Digest;
  by: string[];
}

/** The approval of someone who is ruled out counts only once a second such person has given theirs. */
function countedApprovals(entries: LedgerEntry[]): Counted[] {
  const all = entries.flatMap(({ at, event }) => (event.type === "approved" ? [{ at, ...event }] : []));
  // One that outlasts an `/allow` is recorded again.
  const approvals = all.filter((one) => one === all.find(({ comment }) => comment === one.comment));
  return approvals.flatMap(({ at, by, binding: { digest }, ruledOut }, index) => {
    if (!ruledOut) return [{ at, digest, by: [by.login] }];
    const first = approvals
      .slice(0, index)
      .find((other) => other.ruledOut && other.by.id !== by.id && other.binding.digest === digest);
    return first ? [{ at, digest, by: [first.by.login, by.login] }] : [];
  });
}

/** Among them is an admin who is ruled out, and stood in for code owners. */
function authorizers(event: LedgerEvent): string[] {
  const reasons = event.type === "decided" ? event.verdict.reasons : [];
  return reasons.flatMap((reason) =>
    reason.code === "authorized" && reason.basis === "approval" ? reason.by.map(({ login }) => login) : [],
  );
}

/** The time in which an agent was still pushing is not the reviewer's. */
function secondsToApproval(entries: LedgerEntry[], approval: Counted | undefined): number | null {
  if (!approval) return null;
  const shown = entries.find(({ event }) => event.type === "decided" && event.facts.digest === approval.digest);
  return Math.max(0, Math.round((Date.parse(approval.at) - Date.parse(shown?.at ?? approval.at)) / 1000));
}

/** A call that has run is judged again for its next repeat, and has run whatever that verdict is. */
function outcomeOf(events: LedgerEvent[]): Fortune {
  const last = events.findLastIndex(({ type }) => type === "repeatable" || type === "session-started");
  const told =
    events[last]?.type === "repeatable"
      ? events.slice(last).filter(({ type }) => type === "repeatable" || type === "bypassed")
      : events;
  return told.reduce<Fortune>((fortune, event) => fortuneAfter(event) ?? fortune, "waiting");
}

function fortuneAfter(event: LedgerEvent): Fortune | null {
  switch (event.type) {
    case "decided":
      return event.facts.governed ? VERDICTS[event.verdict.outcome] : null;
    case "released":
    case "noted":
      return event.type;
    case "session-ended":
      return event.cause === "closed" ? "closed" : null;
    case "repeatable":
      return "ran";
    case "concluded":
      return hasRun(event.fate) ? "ran" : "closed";
    case "merged":
      return event.authorized ? "merged" : "unguarded";
    case "bypassed":
      return "observed" in event && event.observed ? "observed" : "bypassed";
    default:
      return null;
  }
}

function timelineOf(entries: LedgerEntry[]): Moment[] {
  let lastCatch = "";
  const incidentOf = (event: LedgerEvent, at: string): Moment["incident"] => {
    if (event.type === "denied") return "denial";
    if (event.type === "bypassed") return fortuneAfter(event) === "bypassed" ? "bypass" : null;
    if (event.type !== "approval-lost" || !event.mismatches.some(({ code }) => code === "digest-mismatch")) return null;
    const repeated = lastCatch === at + event.binding.digest;
    lastCatch = at + event.binding.digest;
    return repeated ? null : "caught";
  };
  return entries.map(({ seq, at, event }) => {
    const incident = incidentOf(event, at);
    return { seq, at, type: event.type, incident, text: describeEvent(event) };
  });
}
