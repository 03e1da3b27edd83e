import type { hasJob } from "../action/workflow.ts";
import type { Oid } from "../ids.ts";
import type { Obligation, Setback } from "../policy/contract.ts";
import type { Facts } from "./decide.ts";

export interface CheckRun {
  id: number;
  suite: number | null;
  byActions: boolean;
  startedAt: number;
  result: string;
}

/** The latest attempt of a workflow's run on some commit. */
export interface CommitRun {
  id: number;
  workflow: number;
  path: string;
  dispatched: boolean;
  /** The check suite that holds its jobs' check runs, those of earlier attempts too. */
  suite: number | undefined;
  repeated: boolean;
  startedAt: number;
  done: boolean;
  /** Its conclusion once it is done, and its status until then. */
  result: string;
}

/** What the judging of obligations may ask. Runs are as they stood at the time `asOf`, the newest first. */
export interface ProofLookups {
  checkRuns(commit: Oid, check: string, app: number, asOf: number): CheckRun[];
  runs(commit: Oid, asOf: number): CommitRun[];
  /** The ids of the check runs of a run's latest attempt. */
  jobChecks(run: number): number[];
  /** Whether each of these workflows has a job of the check's name. */
  haveJob(commit: Oid, paths: string[], check: string): ReturnType<typeof hasJob>[];
}

/** By workflow. A check run whose suite is of no known run stands under that suite. */
type Results = Map<number | string, string[]>;

/**
 * How each obligation's check, from its app, on exactly this commit, stood at the time `asOf`. Where several workflows
 * have that check, this is the worst of their results. An `execution` does not wait for the jobs that a dispatched run
 * has yet to create, since that run may be waiting for it. Anyone who can write can delete a run, so a check run that
 * held an obligation open `earlier` goes on doing so if it vanishes.
 */
export function proofsAt(
  ask: ProofLookups,
  commit: Oid,
  obligations: Obligation[],
  asOf = Number.POSITIVE_INFINITY,
  execution = false,
  earlier: Setback[] = [],
): { proofs: Facts["proofs"]; setbacks: Setback[] } {
  const proofs: Facts["proofs"] = [];
  const setbacks: Setback[] = [];
  for (const { check, app } of obligations) {
    const found = ask.checkRuns(commit, check, app, asOf);
    const known = earlier.filter((one) => one.commit === commit && one.check === check && one.app === app);
    const deleted = known.filter(({ run }) => !found.some(({ id }) => id === run));
    const [newest] = found;
    setbacks.push(...deleted);
    if (!newest) continue;
    let { result } = newest;
    // A workflow's newest check run is all that it takes to leave an obligation open.
    if (newest.byActions && result === "success") {
      const runs = ask.runs(commit, asOf);
      const results = resultsOf(ask, found, runs);
      const awaited = runs.filter(({ startedAt, dispatched }) => startedAt <= asOf && !(execution && dispatched));
      for (const run of yetToReport(ask, commit, check, found, awaited, results))
        results.set(run.workflow, [run.result]);
      result = [...results.values()].flat().find((one) => one !== "success") ?? result;
    }
    for (const { id: run } of result === "success" ? [] : found.filter((one) => one.result !== "success"))
      setbacks.push({ commit, check, app, run });
    proofs.push({ check, app, result: result === "success" && deleted.length > 0 ? "deleted" : result });
  }
  return { proofs, setbacks };
}

/** Each workflow's newest check run, with those of the same attempt: jobs can share a name, as in a matrix. */
function resultsOf(ask: ProofLookups, found: CheckRun[], runs: CommitRun[]): Results {
  const results: Results = new Map();
  for (const newest of found) {
    const run = runs.find(({ suite }) => suite === newest.suite);
    const key = run?.workflow ?? `suite/${newest.suite}`;
    if (results.has(key)) continue;
    const doubtful = found.filter(
      ({ id, suite, result }) => suite === newest.suite && id < newest.id && result !== "success",
    );
    const current = run && doubtful.length > 0 ? ask.jobChecks(run.id) : [];
    results.set(
      key,
      [newest, ...doubtful.filter(({ id }) => current.includes(id))].map(({ result }) => result),
    );
  }
  return results;
}

/**
 * A job has no check run while its run is queued or the jobs that it needs are running, and never gets one if the run
 * ends first. These are the workflows' newest runs that owe one.
 */
function yetToReport(
  ask: ProofLookups,
  commit: Oid,
  check: string,
  found: CheckRun[],
  runs: CommitRun[],
  reported: Results,
): CommitRun[] {
  const silent = [...new Map(runs.toReversed().map((run) => [run.workflow, run])).values()]
    .filter(({ result, done, workflow }) => result !== "success" && !(done && reported.has(workflow)))
    .filter(
      (run) =>
        !found.some(({ suite, startedAt }) => suite === run.suite && (!run.repeated || startedAt >= run.startedAt)),
    );
  const unknown = silent.filter(({ workflow }) => !reported.has(workflow));
  const paths = unknown.map(({ path }) => path);
  const answers = ask.haveJob(commit, paths, check);
  return silent.filter((run) => {
    if (reported.has(run.workflow)) return true;
    const answer = answers[unknown.indexOf(run)];
    // Only a run that was left to end by itself shows that it has no such job.
    return answer === "yes" || (answer === "maybe" && (!run.done || run.result === "cancelled"));
  });
}
