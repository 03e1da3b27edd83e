import { outlineOf, standInFor } from "../core/action/withheld.ts";
import { BrokenRow } from "../core/errors.ts";
import type { Digest, Oid } from "../core/ids.ts";
import type { Recorder } from "../core/ledger/events.ts";
import { applyAlone } from "../core/thread/apply.ts";
import type { Execution } from "../core/thread/state.ts";
import type { PlacedStanding } from "../core/verdict/standing.ts";
import { executionStanding } from "../engine/publish/standings.ts";
import { addOverwrite } from "../store/checks.ts";
import { loadAnswers } from "../store/comments.ts";
import { readHistory } from "../store/ledger/ledger.ts";
import { releaseUses } from "../store/proposals.ts";
import { enqueue } from "../store/queue/queue.ts";
import { deleteRows, findRow, updateRows } from "../store/rows.ts";
import { findStandings, saveStanding } from "../store/standings.ts";
import type { Scope, Trace } from "./find-traces.ts";
import { mask } from "./words.ts";

export interface Withdrawn {
  id: string;
  repository: number;
  number: number;
  url: string;
  /** `sent` is a dispatch that was on its way to GitHub, and `over` one that had run or ended before. */
  outcome: "ended" | "sent" | "over";
}

/** Ends the proposal unless it is past stopping, and has the App show it without its arguments. */
export async function withdrawProposal(
  scope: Scope,
  { execution, number }: NonNullable<Trace["proposal"]>,
  record: Recorder,
): Promise<Withdrawn> {
  const { db, repository, words, now } = scope;
  const { id } = execution;
  const outcome = await end(scope, execution, record);
  if (execution.executor.kind === "app") execution.executor.request.inputs = [];
  if (execution.fate?.kind === "rejected") execution.fate.message = mask(execution.fate.message, words);
  for (const denial of execution.denials) denial.why = mask(denial.why, words);
  await updateRows(db, "proposals", { id }, { open: 0, state: JSON.stringify(execution) });

  for (const { comment, reply } of await loadAnswers(db, repository, number)) {
    // An objective's draft has to stay as it was shown.
    if (reply === null || reply.includes("/accept ") || mask(reply, words) === reply) continue;
    const key = { repository_id: repository, number, comment_key: comment };
    await updateRows(db, "answers", key, { reply: mask(reply, words) });
  }
  const url = await showWithheld(scope, execution);
  await enqueue(db, { kind: "thread", repository, number }, now);
  return { id, repository, number, url, outcome };
}

async function end({ db, repository }: Scope, execution: Execution, record: Recorder): Promise<Withdrawn["outcome"]> {
  const { stage } = execution;
  if (stage !== "pending" && stage !== "claimed") return "over";
  if (stage === "claimed") {
    const session = execution.session as string;
    await deleteRows(db, "dispatches", { session, state: "claimed" });
    if (await findRow(db, "dispatches", { session })) return "sent";
    await releaseUses(db, repository, session);
  }
  const { state, events } = applyAlone(execution, "redaction");
  Object.assign(execution, state.executions[0]);
  for (const { event } of events) record(event);
  return "ended";
}

/** Replaces each of its standings, and queues the overwriting of its check runs. Gives its thread's address. */
async function showWithheld({ db, repository, target, now }: Scope, execution: Execution): Promise<string> {
  const places = await findStandings(db, { proposal: execution.id });
  const { name, standing: shown } = places.find(({ live }) => live) as PlacedStanding;
  const url = shown.detailsUrl;
  if (!url) throw new BrokenRow("standings", execution.id, "it does not name its thread");
  const standing = executionStanding({
    execution,
    action: standInFor(outlineOf(target.action)),
    decision: null,
    names: new Map(),
    url,
    onIssue: false,
    repositoryUrl: url.replace(/\/\w+\/\d+$/, ""),
  });
  for (const placed of places) await saveStanding(db, { ...placed, standing });

  // A place that it left long ago has been pruned, but the ledger names its commit.
  const judged = (await readHistory(db, execution.id)).flatMap(({ event }) =>
    event.type === "decided" ? [event.head] : [],
  );
  for (const commit of new Set<Oid>([...places.map((one) => one.commit), ...judged]))
    for (const digest of execution.digests) await addOverwrite(db, repository, { commit, name }, digest as Digest, now);
  return url;
}
