import type { Oid } from "../core/ids.ts";
import type { Job, Work } from "../core/jobs.ts";
import type { Policy } from "../core/policy/policy.ts";
import { anyByAgent } from "../core/provenance/attribute-commits.ts";
import type { RunAnswer, RunState } from "../core/run/run.ts";
import type { DispatchHint, Notice } from "../core/thread/notice.ts";
import type { Attempt } from "../core/thread/state.ts";
import {
  finishOverwrites,
  forgetChecks,
  knowsCheckRun,
  saveCheck,
  saveCheckRun,
  savePublication,
  savePublishing,
} from "./checks.ts";
import { saveAnswer, saveBookmark, saveStatusComment, settleStandings } from "./comments.ts";
import { finishDeliveries, storeDelivery } from "./deliveries.ts";
import { fileExecution } from "./executions.ts";
import { saveChanges, saveDocument, saveParts } from "./ledger/documents.ts";
import type { KeyFile } from "./ledger/key-file.ts";
import { appendToLedger } from "./ledger/ledger.ts";
import { advanceMark, dropMark } from "./marks.ts";
import { type Moved, overtakenBy } from "./moved.ts";
import { replaceLinks, saveObjective, saveOffer } from "./objectives.ts";
import { openThreads, releaseUses, saveProposal, takeUse } from "./proposals.ts";
import {
  commitsInDoubt,
  loadPushedCommits,
  noteUnreadPushes,
  replacePassedCommits,
  savePushedCommits,
  wakeHolders,
} from "./pushed-commits.ts";
import { addToBacklog } from "./queue/backlog.ts";
import { anyInDoubt } from "./queue/causes.ts";
import { enqueue, enqueueAll, enqueueLater } from "./queue/queue.ts";
import { requireUnredacted } from "./redactions.ts";
import { pinLogin, savePolicy } from "./repositories.ts";
import {
  addDispatch,
  advanceDispatch,
  dropHint,
  runsAwaitingInputs,
  saveHint,
  saveRun,
  saveRunAnswer,
} from "./runs.ts";
import { saveSpan } from "./spans.ts";
import {
  deleteGroup,
  placeStanding,
  saveGroup,
  saveStanding,
  standingsDiffer,
  standsAt,
  wakeGroups,
} from "./standings.ts";
import type { Db, InTransaction } from "./tables.ts";

/** What every write of one transaction is given. */
export interface Writing extends InTransaction {
  key: KeyFile;
}

type Writer<A extends unknown[]> = (writing: Writing, ...args: A) => Promise<unknown>;

function plain<A extends unknown[]>(write: (db: Db, ...args: A) => Promise<unknown>): Writer<A> {
  return ({ db }, ...args) => write(db, ...args);
}

function scoped<A extends unknown[]>(write: (db: Db, repository: number, ...args: A) => Promise<unknown>): Writer<A> {
  return ({ db, repository }, ...args) => write(db, repository, ...args);
}

/** Everything that a job may write. A write that throws undoes its whole commit, and the job is tried again. */
const WRITES = {
  due: ({ db, now }: Writing, jobs: Work[], options?: { urgent?: boolean }) => enqueueAll(db, jobs, now, options),
  later: plain(enqueueLater),
  moved: async ({ db, repository, now }: Writing, what: Moved) =>
    enqueueAll(db, await overtakenBy(db, repository, what), now),
  backlog: plain(addToBacklog),

  delivery: ({ db, now }: Writing, id: string, job: Job, notice: Notice, at = now) =>
    storeDelivery(db, id, job, notice, at),
  handled: plain(finishDeliveries),

  ledger: ({ db, repository, now, key }: Writing, entries: Parameters<typeof appendToLedger>[2]) =>
    appendToLedger(db, repository, entries, now, key),
  document: plain(saveDocument),
  changes: plain(saveChanges),
  parts: plain(saveParts),

  proposal: plain(saveProposal),
  filed: scoped(fileExecution),
  objective: scoped(saveObjective),
  offer: saveOffer,
  links: replaceLinks,
  answer: scoped(saveAnswer),
  bookmark: scoped(saveBookmark),
  use: scoped(takeUse),
  /** The open threads are judged again if that freed a use. */
  "uses-released": async ({ db, repository, now }: Writing, holder: string) =>
    (await releaseUses(db, repository, holder)) && enqueueAll(db, await openThreads(db, repository), now),
  unredacted: plain(requireUnredacted),

  standing: plain(saveStanding),
  "standing-placed": placeStanding,
  "groups-woken": wakeGroups,
  group: scoped(saveGroup),
  "group-gone": scoped(deleteGroup),
  check: scoped(saveCheck),
  "checks-forgotten": scoped(forgetChecks),
  "check-run": saveCheckRun,
  overwritten: scoped(finishOverwrites),
  publishing: plain(savePublishing),
  publication: plain(savePublication),
  "status-comment": plain(saveStatusComment),
  settled: plain(settleStandings),

  "pushed-commits": scoped(savePushedCommits),
  "passed-commits": scoped(replacePassedCommits),
  "holders-due": wakeHolders,
  "unread-pushes": noteUnreadPushes,
  "due-if-agents": async ({ db, repository, now }: Writing, number: number, commits: Oid[], policy: Policy) => {
    const doubted = (await commitsInDoubt(db, repository, commits)).length > 0;
    if (doubted || anyByAgent(await loadPushedCommits(db, repository, commits), policy))
      await enqueue(db, { kind: "pull-request", repository, number }, now);
  },

  run: ({ db, repository, now }: Writing, run: number, state: RunState) => saveRun(db, repository, run, state, now),
  // In one transaction, so that no run can begin to wait for these inputs unseen.
  hint: async ({ db, repository, now }: Writing, id: string, hint: DispatchHint, receivedAt: number) => {
    await saveHint(db, repository, id, hint, receivedAt);
    await enqueueAll(db, await runsAwaitingInputs(db, repository), now);
  },
  "hint-taken": plain(dropHint),
  /** The run's job is woken by a change, to answer any protection rule that waits for it. */
  "run-answer": async ({ db, repository, now }: Writing, at: Attempt, answer: RunAnswer) =>
    (await saveRunAnswer(db, repository, at, answer)) && enqueue(db, { kind: "run", repository, run: at.run }, now),
  /** From the run's own job, which needs no waking. */
  "first-answer": scoped(saveRunAnswer),
  dispatch: plain(addDispatch),
  "dispatch-advanced": plain(advanceDispatch),

  policy: scoped(savePolicy),
  pin: scoped(pinLogin),
  span: ({ db, repository, now }: Writing, span: Parameters<typeof saveSpan>[2]) => saveSpan(db, repository, span, now),
  mark: plain(advanceMark),
  "mark-dropped": plain(dropMark),
};

/** What a write can be made to depend on, where another job may change the answer between a read and the commit. */
const CONDITIONS = {
  "in-doubt": plain(anyInDoubt),
  "stands-at": plain(standsAt),
  "standings-differ": plain(standingsDiffer),
  "knows-check-run": scoped(knowsCheckRun),
};

type Call<T> = { [K in keyof T]: T[K] extends Writer<infer A> ? [K, ...A] : never }[keyof T];

/** A name from the table, and then that function's own arguments: `["later", job, at]`. */
export type Write = Call<typeof WRITES> | ["unless", Call<typeof CONDITIONS>, Write[]];

/** Carries out the writes in order. `writing.db` is the transaction. */
export async function carryOutWrites(writing: Writing, writes: readonly Write[]): Promise<void> {
  const call = (run: unknown, [, ...args]: unknown[]): Promise<unknown> => (run as Writer<unknown[]>)(writing, ...args);
  for (const write of writes) {
    if (write[0] !== "unless") await call(WRITES[write[0]], write);
    else if (!(await call(CONDITIONS[write[1][0]], write[1]))) await carryOutWrites(writing, write[2]);
  }
}
