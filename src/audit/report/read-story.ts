import type { Action } from "../../core/action.ts";
import { actorsOf } from "../../core/approver.ts";
import { assess } from "../../core/assess.ts";
import type { BuiltIn } from "../../core/built-in.ts";
import type { Contract } from "../../core/contract.ts";
import type { EventOf, LedgerEvent } from "../../core/events.ts";
import type { Digest } from "../../core/ids.ts";
import type { LedgerEntry } from "../../core/ledger-entry.ts";
import { loadDocument } from "../../store/documents.ts";
import { readLedger } from "../../store/read-ledger.ts";
import type { Db } from "../../store/tables.ts";
import { describeAction } from "../describe-action.ts";
import { describeEvent } from "../describe-event.ts";
import { nameSubject } from "../name-subject.ts";
import type { Fortune, Moment, Story } from "./audit-report.ts";

const VERDICTS = { success: "approved", action_required: "waiting", failure: "blocked" } as const;

/** Null for what is no proposal and no bypass: a person's pull request, an objective or a merge group. */
export async function readStory(db: Db, subject: string, until: number): Promise<Story | null> {
  const entries: LedgerEntry[] = [];
  for await (const { body } of readLedger(db, { subject }, until)) entries.push(JSON.parse(body));
  const events = entries.map(({ event }) => event);
  const decision = events.findLast((event) => event.type === "decided");
  const bypass = events.findLast((event) => event.type === "bypassed");
  const proposed = events.findLast((event) => event.type === "proposed");
  if (!decision?.facts.governed && !bypass && !proposed) return null;

  const [, kind, number] = subject.split("/");
  const digest = decision?.facts.digest ?? proposed?.digest ?? null;
  const action = digest && (await loadDocument<Action>(db, digest));
  const agent = (decision && actorsOf(decision.facts).at(-1)) ?? proposed?.by ?? bypass?.by;
  const approvers = events.flatMap((event) => (event.type === "approved" ? [event.by.login] : []));
  return {
    id: subject,
    name: nameSubject(subject),
    number: kind === "pull" || kind === "execution" ? Number(number) : null,
    kind: action?.kind ?? (kind === "pull" ? "pull_request" : kind === "push" ? "push" : "workflow_dispatch"),
    agent: agent?.login ?? "unknown",
    class: !action ? null : decision ? await classOf(db, decision, action) : "critical",
    digest,
    summary: action ? describeAction(action) : bypass ? describeEvent(bypass) : "Its changes could not be read",
    opened: (entries[0] as LedgerEntry).at,
    secondsToApproval: secondsToApproval(entries),
    approvers: [...new Set(approvers)],
    outcome: events.reduce<Fortune>((fortune, event) => fortuneAfter(event) ?? fortune, "waiting"),
    timeline: timelineOf(entries),
  };
}

async function classOf(db: Db, { facts, builtIn }: EventOf<"decided">, action: Action): Promise<Story["class"]> {
  const contract = await loadDocument<Contract>(db, facts.contract);
  return assess(action, contract, facts, await loadDocument<BuiltIn>(db, builtIn)).class;
}

/** The time in which an agent was still pushing is not the reviewer's. */
function secondsToApproval(entries: LedgerEntry[]): number | null {
  const shown = new Map<Digest | null, string>();
  for (const { at, event } of entries) {
    if (event.type === "decided" && !shown.has(event.facts.digest)) shown.set(event.facts.digest, at);
    if (event.type === "approved")
      return Math.round((Date.parse(at) - Date.parse(shown.get(event.binding.digest) ?? at)) / 1000);
  }
  return null;
}

function fortuneAfter(event: LedgerEvent): Fortune | null {
  switch (event.type) {
    case "decided":
      return VERDICTS[event.verdict.outcome];
    case "session-ended":
      return event.cause === "closed" ? "closed" : null;
    case "concluded":
      return ["started", "admitted", "handed-over"].includes(event.fate.kind) ? "ran" : "closed";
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
  return entries.map(({ seq, at, event }) => ({
    seq,
    at,
    type: event.type,
    incident: incidentOf(event, at),
    text: describeEvent(event),
  }));
}
