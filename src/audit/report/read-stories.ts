import { LRUCache } from "lru-cache";
import type { Action } from "../../core/action/action.ts";
import { compareActions, type PullRequestAction, sameEntry } from "../../core/action/pull-request-action.ts";
import { unlessBroken } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import type { EventOf } from "../../core/ledger/events.ts";
import type { LedgerEntry } from "../../core/ledger/ledger-entry.ts";
import { addTo } from "../../core/lists.ts";
import { actorsOf } from "../../core/policy/approver.ts";
import type { BuiltIn } from "../../core/policy/built-in-risk.ts";
import { unlimited } from "../../core/policy/comparisons.ts";
import type { Contract } from "../../core/policy/contract.ts";
import type { Repository } from "../../core/repository.ts";
import { assess } from "../../core/verdict/assess.ts";
import { loadDocument } from "../../store/ledger/documents.ts";
import { entryIn, readLedger, readRedactions, readTimes } from "../../store/ledger/ledger.ts";
import type { Db } from "../../store/tables.ts";
import { describeAction, describeEvent, namePaths, nameSubject } from "../describe-event.ts";
import { History, type Loss } from "./history.ts";
import { isWithin, type Period } from "./period.ts";
import { type Counts, INCIDENTS, NO_COUNTS, type Story } from "./story.ts";

const CACHED_DOCUMENTS = 50;

/** The story of everything that has an entry in the period, one at a time, from a ledger's first `entries`. */
export async function* readStories(
  db: Db,
  { id, owner, name }: Repository,
  entries: number,
  period: Period,
  onStory: (done: number, of: number) => void,
): AsyncGenerator<Story> {
  const subjects = new Set<string>();
  for await (const { subject, at } of readTimes(db, id, entries)) if (isWithin(period, at)) subjects.add(subject);
  const redactions = new Map<string, LedgerEntry[]>();
  for (const entry of await readRedactions(db, id, entries))
    for (const subject of entry.event.proposals) addTo(redactions, subject, entry);
  const shared = new LRUCache<Digest, object>({
    max: CACHED_DOCUMENTS,
    fetchMethod: (digest) => loadDocument(db, digest),
  });
  const classOf = async ({ facts, builtIn }: EventOf<"decided">, action: Action): Promise<Story["class"]> => {
    const [contract, lists] = [await shared.fetch(facts.contract), await shared.fetch(builtIn)];
    return unlimited(() => assess(action, contract as Contract, facts, lists as BuiltIn)).class;
  };

  let done = 0;
  for (const subject of subjects) {
    onStory(done++, subjects.size);
    const history = new History(period);
    for await (const row of readLedger(db, { subject }, entries)) history.follow(entryIn(row));
    for (const entry of redactions.get(subject) ?? []) history.follow(entry);
    const { decision, proposed, outside, governed, timeline } = history;
    // The gate had nothing to say about a person's pull request, an objective or a merge group.
    if (!governed && !outside) continue;
    for (const loss of history.losses) await countLoss(db, history, loss);

    const [, kind, number] = subject.split("/");
    const digest = decision?.facts.digest ?? proposed?.digest ?? null;
    const action = digest && (await loadDocument<Action>(db, digest));
    const agent = (governed && decision ? actorsOf(decision.facts).at(-1) : null) ?? proposed?.by ?? outside?.by;
    yield {
      repository: `${owner}/${name}`,
      id: subject,
      name: nameSubject(subject),
      number: kind === "pull" || kind === "execution" ? Number(number) : null,
      kind: action?.kind ?? (kind === "pull" ? "pull_request" : kind === "push" ? "push" : "workflow_dispatch"),
      agent: agent?.login ?? "unknown",
      class: !action ? null : decision ? await classOf(decision, action) : "critical",
      digest: digest ?? (outside?.how === "dispatch" ? outside.digest : null),
      summary: action ? describeAction(action) : outside ? describeEvent(outside) : "Its changes could not be read",
      opened: timeline[0]?.at as string,
      secondsToApproval: history.secondsToApproval,
      approvers: [...history.approvers],
      voided: history.voided,
      basis: history.basis,
      outcome: history.outcome,
      counts: countsOf(history, period),
      timeline: timeline.sort((a, b) => a.seq - b.seq),
    };
  }
}

function countsOf({ governed, timeline, uses }: History, period: Period): Counts {
  const counts = { ...NO_COUNTS, proposals: Number(governed) };
  for (const { incident } of timeline) if (incident) counts[INCIDENTS[incident]]++;
  for (const { kind, at, withdrawn } of uses) if (!withdrawn && isWithin(period, at)) counts[kind]++;
  return counts;
}

/** Tells a change that was caught from an update, and says what changed. */
async function countLoss(db: Db, history: History, { moment, approvers, from, to, push }: Loss): Promise<void> {
  if (to === undefined) return;
  // A version that was replaced before any verdict may not have been stored.
  const load = async (digest: Digest | null) => digest && unlessBroken(loadDocument<Action>(db, digest));
  const [earlier, later] = [await load(from), await load(to)];
  const [who, after] = [push?.by?.login ?? "Someone", `after ${[...approvers].join(", ")} approved`];
  const pulls = earlier?.kind === "pull_request" && later?.kind === "pull_request" && ([earlier, later] as const);
  if (push?.update ?? (pulls && differsOnlyWhereBaseMoved(...pulls))) {
    const doubt = push?.update ? "" : ". The ledger does not say whether that merged cleanly";
    history.count(moment, "update", `${who} moved it to a newer base ${after}${doubt}`);
  } else history.count(moment, "caught", `${describeChange(who, earlier, later)} ${after}`);
}

/** All that can be told of a push whose entry does not say whether it was an update. */
function differsOnlyWhereBaseMoved(earlier: PullRequestAction, later: PullRequestAction): boolean {
  const { added, dropped, changed } = compareActions(earlier, later);
  const samePaths = earlier.base === later.base && added.length + dropped.length === 0;
  return samePaths && changed.every(({ was, now }) => !sameEntry(was.before, now.before));
}

function describeChange(who: string, earlier: Action | null, later: Action | null): string {
  if (earlier?.kind === "pull_request" && later?.kind === "pull_request") {
    if (earlier.base !== later.base) return `Its base became ${later.base.replace("refs/heads/", "")}`;
    const { added, dropped, changed } = compareActions(earlier, later);
    return `${who} changed ${namePaths([...added, ...changed.map(({ now }) => now), ...dropped])}`;
  }
  if (!earlier || !later) return `${who} changed it`;
  const moved = "commit" in later && describeAction(earlier) === describeAction(later);
  return moved ? `Its commit became ${later.commit.slice(0, 7)}` : `It became "${describeAction(later)}"`;
}
