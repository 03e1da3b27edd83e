import type { Job } from "../../core/jobs.ts";
import { hasRole } from "../../core/policy/approver.ts";
import type { AnsweringCommand } from "../../core/thread/command.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { readIssue } from "../../github/issues.ts";
import { renderCrowded } from "../../markdown/render-crowded.ts";
import { finishDeliveries } from "../../store/deliveries.ts";
import { pendingDeliveries } from "../../store/deliveries.ts";
import { loadLinks } from "../../store/objectives.ts";
import { loadObjective } from "../../store/objectives.ts";
import { saveObjective } from "../../store/objectives.ts";
import { loadExecutions } from "../../store/proposals.ts";
import { enqueueAll } from "../../store/queue/queue.ts";
import { queuedJobs } from "../../store/queue/queue.ts";
import type { Db } from "../../store/tables.ts";
import type { Gate } from "../gate.ts";
import type { LiveIssue } from "../ports.ts";
import { repairStatusComments } from "../publish/place.ts";
import { Docket } from "./docket.ts";
import { answer } from "./hear.ts";
import { hear } from "./hear.ts";
import { type Listener } from "./hear.ts";
import { type Outcome } from "./hear.ts";
import { ObjectiveHearing } from "./objective-hearing.ts";
import { Pass } from "./pass.ts";
import { route } from "./route.ts";

/** One pass over an issue. Any change to its objective makes every proposal that claims it due. */
export async function reconcileIssue(gate: Gate, number: number): Promise<void> {
  const { db, repository } = gate;
  try {
    await reconcile(gate, number);
  } catch (error) {
    // They read the issue's text and state for themselves, so a thread that cannot be read hides no edit or closing.
    await db.transaction().execute(async (db) => enqueueAll(db, await claimantsOf(db, repository, number), gate.now()));
    throw error;
  }
}

async function claimantsOf(db: Db, repository: number, issue: number): Promise<Job[]> {
  return (await loadLinks(db, repository, issue)).map(({ number }) => ({ kind: "pull-request", repository, number }));
}

async function reconcile(gate: Gate, number: number): Promise<void> {
  const { db, github, repository } = gate;
  const deliveries = await pendingDeliveries<ThreadNotice>(db, { kind: "issue", repository, number });
  const notices = deliveries.map(({ notice }) => notice);
  const stored = await loadObjective(db, repository, number);
  const idle = notices.every(({ kind }) => kind === "changed" || kind === "issue-edited");
  if (idle && stored === null && (await loadExecutions(db, repository, number)).length === 0) {
    return gate.finish((db) => finishDeliveries(db, deliveries));
  }
  const readAt = gate.now();
  const live = await readIssue(github, number);
  const pass = await Pass.begin(gate, number, { ...live, readAt }, deliveries);
  const before = JSON.stringify(stored);
  const hearing = new ObjectiveHearing(pass, live, stored);
  await hearing.review(notices.filter((notice) => notice.kind === "issue-edited"));
  pass.objective = hearing.objective;

  if (live.crowdedPast !== null) pass.conversation.announce("crowded", renderCrowded(live.crowdedPast));
  // A denial may be among the comments that were not read, so nothing is obeyed or run then.
  const { refresh, pending } =
    live.crowdedPast === null ? await hearThread(pass, live, hearing, notices) : { refresh: false, pending: false };

  const { objective } = hearing;
  if (objective && (JSON.stringify(objective) !== before || refresh)) {
    pass.write(async (db, now) => {
      await saveObjective(db, repository, objective);
      const claimants = await claimantsOf(db, repository, number);
      // A pass that is under way may be about to store its first claim.
      const own = pending ? [{ kind: "issue", repository, number } as const] : [];
      await enqueueAll(db, [...own, ...claimants, ...(await queuedJobs(db, repository, "pull-request"))], now);
    });
  }
  await pass.commit(deliveries);
}

/** Obeys the new commands and settles the executions. Says whether anyone asked for a fresh look, and whether any waits. */
async function hearThread(
  pass: Pass,
  live: LiveIssue,
  hearing: ObjectiveHearing,
  notices: ThreadNotice[],
): Promise<{ refresh: boolean; pending: boolean }> {
  const {
    number,
    gate: { repository },
  } = pass;
  const thread = {
    job: { kind: "issue", repository, number } as const,
    open: live.issue?.open ?? false,
    reopened: live.reopened,
    url: `${live.repositoryUrl}/issues/${number}`,
    repositoryUrl: live.repositoryUrl,
    defaultBranch: live.source?.defaultBranch.name ?? "",
    defaultTip: live.source?.defaultBranch.tip ?? null,
  };
  const docket = await Docket.open(pass, { ...thread, objectives: [number] }, notices);
  const listener: Listener<AnsweringCommand> = async (command, heard) => {
    if (command.name === "objective" || command.name === "accept" || command.name === "complete") {
      const result = await hearing.obey(command, heard);
      pass.objective = hearing.objective;
      for (const execution of docket.pending) await docket.renew(await docket.caseOf(execution));
      return result;
    }
    if (command.name === "malformed") return { refusal: { cause: "malformed", problem: command.problem } };
    if (command.name !== "countersign") return { refusal: { cause: "no-proposal" } };
    return hasRole(await pass.people.rights(heard.comment.by), "write") ? {} : { refusal: { cause: "write" } };
  };
  const outcomes: Outcome[] = [];
  for (const heard of live.issue ? await pass.conversation.unanswered() : [])
    outcomes.push(
      await hear(
        heard,
        route(docket, listener, () => []),
      ),
    );
  await docket.settle();
  const refresh = outcomes.some((outcome) => outcome.refresh);
  if (refresh || notices.some(({ kind }) => kind === "status-tampered")) {
    const repairs = await repairStatusComments(pass.gate, pass.number);
    pass.write((db) => pass.gate.write(db, repairs));
  }
  await answer(pass, outcomes);
  return { refresh, pending: docket.pending.length > 0 };
}
