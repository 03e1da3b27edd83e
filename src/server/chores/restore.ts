import type { Work } from "../../core/jobs.ts";
import type { Command } from "../../core/thread/command.ts";
import { readDeliveries, readDeliveryPayload, readInstallations, readInstalledRepositories } from "../../github/app.ts";
import type { Connection } from "../../github/connection.ts";
import { enqueueAll } from "../../store/queue/queue.ts";
import { saveRepository } from "../../store/repositories.ts";
import type { Db } from "../../store/tables.ts";
import type { Incoming } from "../webhooks/addressed.ts";
import { type EventName, readNotices } from "../webhooks/read-notices.ts";
import type { ChoreContext } from "./chores.ts";

type Restored = Extract<Work, { kind: "restored" }>;

/** Hands the search for forgotten greens on to each installation, or to each repository of one, known to the backup or not. */
export async function spreadRestore(db: Db, github: Connection, job: Restored, now: number): Promise<void> {
  if (job.number === undefined) {
    return enqueueAll(
      db,
      (await readInstallations(github)).map((number) => ({ ...job, number })),
      now,
    );
  }
  const repositories = await readInstalledRepositories(github, job.number);
  for (const repository of repositories) await saveRepository(db, repository);
  await enqueueAll(
    db,
    repositories.map(({ id }) => ({ kind: "restored", repository: id, since: job.since })),
    now,
  );
}

const EVENTS: string[] = ["issue_comment", "pull_request_review"] satisfies EventName[];

/**
 * A restored database has lost the commands whose comments were deleted or edited after `since`. Those that said no are
 * stored again from GitHub's record of the deliveries. What else such a comment said stays lost.
 */
export async function recoverRefusals({ app, intake }: ChoreContext, since: number): Promise<void> {
  const refusals: { key: string; store(): Promise<void> }[] = [];
  const tampered = new Set<string>();
  const { deliveries } = await readDeliveries(app, since, "all");
  for (const { id, guid, event, sentAt } of deliveries.filter((one) => EVENTS.includes(one.event))) {
    const payload = await readDeliveryPayload(app, id);
    for (const one of payload ? readNotices(event as EventName, payload) : []) {
      const { notice } = one;
      if (notice.kind === "tampered") tampered.add(notice.comment);
      if (notice.kind !== "commented") continue;
      const comment = { ...notice.comment, commands: notice.comment.commands.filter(saysNo) };
      const refusal = { ...one, notice: { ...notice, comment } } as Incoming;
      if (comment.commands.length > 0)
        refusals.push({ key: comment.key, store: () => intake.store(guid, [refusal], sentAt) });
    }
  }
  for (const { key, store } of refusals) if (tampered.has(key)) await store();
}

function saysNo({ name }: Command): boolean {
  return name === "deny" || name === "revoke";
}
