import type { DispatchAction } from "../../core/action/action.ts";
import { GitHubError } from "../../core/errors.ts";
import type { Fate } from "../../core/thread/execution.ts";
import { readDispatchedRuns, readRun } from "../../github/read-runs.ts";
import { resolveRef } from "../../github/resolve-ref.ts";
import { cancelRun, sendDispatch } from "../../github/write-runs.ts";
import { storeDelivery } from "../../store/deliveries.ts";
import { advanceDispatch, type Dispatch } from "../../store/dispatches.ts";
import { appendToLedger } from "../../store/ledger.ts";
import { loadProposal } from "../../store/proposals.ts";
import { enqueue } from "../../store/queue.ts";
import { loadRunAnswer, saveRunAnswer } from "../../store/run-answers.ts";
import type { Gate } from "../gate.ts";

/** A claim that could not be sent for this long is judged again first: it may have been revoked, or have expired. */
const CLAIM_LIFETIME = 30_000;
/** How long a dispatch that went unanswered is given to show up as a run. */
const PATIENCE = 120_000;

/**
 * Takes a dispatch as far as it can go: claimed → sending → started → done. Each step is stored before the next, and
 * from `sending` on it is only ever looked up. False while its run has not shown up.
 */
export async function carryOut(gate: Gate, from: Dispatch): Promise<boolean> {
  let dispatch: Dispatch | null = from;
  if (dispatch.state === "claimed") dispatch = await send(gate, dispatch);
  if (dispatch?.state === "sending") dispatch = await lookUp(gate, dispatch);
  if (dispatch?.state === "started") dispatch = await verify(gate, dispatch);
  return dispatch === null;
}

async function send(gate: Gate, claimed: Dispatch): Promise<Dispatch | null> {
  const { github, repository } = gate;
  const { action, session, digest, proposal } = claimed;
  const floor = Math.max(0, ...(await readDispatchedRuns(github, action.workflow, await gate.appLogin())));
  const [where] = await resolveRef(github, action.ref);
  if (where?.commit !== action.commit) return end(gate, claimed, "moved");
  const questioned = !(await loadProposal(gate.db, proposal))?.decided;
  if (questioned || gate.now() > claimed.claimedAt + CLAIM_LIFETIME) return end(gate, claimed, "stale");
  const sending: Dispatch = { ...claimed, state: "sending", sent: { at: gate.now(), floor } };
  await gate.db.transaction().execute(async (db) => {
    await advanceDispatch(db, claimed, sending);
    await appendToLedger(
      db,
      repository,
      [{ subject: proposal, event: { type: "dispatching", session, digest } }],
      gate.now(),
      gate.key,
    );
  });
  let run: number | null = null;
  try {
    run = await sendDispatch(github, action);
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    // These answers say that nothing was started. Any other says nothing.
    if (error.pause !== null) {
      await end(gate, sending, "stale");
      throw error;
    }
    if ([400, 401, 403, 404, 410, 422].includes(error.status)) {
      return end(gate, sending, { kind: "rejected", message: withoutValues((error.cause as Error).message, action) });
    }
  }
  return run === null ? sending : start(gate, sending, run);
}

/** GitHub quotes a value that it rejects, and a signed entry can never be redacted. */
function withoutValues(message: string, { inputs }: DispatchAction): string {
  return Object.values(inputs)
    .toSorted((a, b) => b.length - a.length)
    .reduce((text, value) => text.replaceAll(value.length > 3 ? value : `'${value}'`, "…"), message)
    .slice(0, 300)
    .toWellFormed();
}

async function lookUp(gate: Gate, sending: Dispatch): Promise<Dispatch | null> {
  const { at = 0, floor = 0 } = sending.sent ?? {};
  const overdue = gate.now() > at + PATIENCE;
  const newer = (await readDispatchedRuns(gate.github, sending.action.workflow, await gate.appLogin())).filter(
    (run) => run > floor,
  );
  for (const run of newer.toSorted((a, b) => a - b)) {
    // The listing can lag, so a run above the floor may be an earlier dispatch's.
    if ((await loadRunAnswer(gate.db, gate.repository, { run, attempt: 1 })) === null) return start(gate, sending, run);
  }
  return overdue ? end(gate, sending, { kind: "not-started" }) : sending;
}

async function start(gate: Gate, sending: Dispatch, run: number): Promise<Dispatch> {
  const started: Dispatch = { ...sending, state: "started", run };
  await advanceDispatch(gate.db, sending, started);
  return started;
}

/** The API takes a ref, never a commit, so only the run can say which commit it got. */
async function verify(gate: Gate, started: Dispatch): Promise<Dispatch | null> {
  const run = started.run as number;
  const live = await readRun(gate.github, run);
  if (live === null)
    return gate.now() > (started.sent?.at ?? 0) + PATIENCE ? end(gate, started, { kind: "started", run }) : started;
  if (live.commit === started.action.commit) return end(gate, started, { kind: "started", run });
  await cancelRun(gate.github, run);
  return end(gate, started, { kind: "drifted", run, commit: live.commit });
}

/** Tells the thread, and the run if there is one. */
async function end(gate: Gate, dispatch: Dispatch, fate: Fate | "moved" | "stale"): Promise<null> {
  const { repository } = gate;
  const { proposal, session, thread, digest, action, claimedAt } = dispatch;
  await gate.db.transaction().execute(async (db) => {
    const now = gate.now();
    await advanceDispatch(db, dispatch, typeof fate === "string" ? null : { ...dispatch, state: "done" });
    await storeDelivery(
      db,
      `${session}/${claimedAt}`,
      thread,
      { kind: "dispatch-ended", proposal, session, fate },
      now,
    );
    if (typeof fate === "string" || !("run" in fate)) return;
    const answer =
      fate.kind === "started"
        ? { status: "granted" as const, message: "Approved, and dispatched by the App.", digest, action }
        : { status: "refused" as const, message: "The ref moved after the approval.", digest };
    await saveRunAnswer(db, repository, { run: fate.run, attempt: 1 }, answer);
    await enqueue(db, { kind: "run", repository, run: fate.run }, now);
  });
  return null;
}
