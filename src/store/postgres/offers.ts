import { type Migration, sql } from "kysely";
import { dueJobs, PRESSING } from "../leases.ts";
import type { Db } from "../tables.ts";

/** Named to graphile-worker, which would otherwise take it from the environment. */
export const OFFER_SCHEMA = "graphile_worker";

export const OFFER_MIGRATION = "001-offers";

const BATCH = 1000;

/**
 * The `jobs` table says what is to be done, on both databases. On PostgreSQL a trigger offers each job to
 * graphile-worker in the transaction that queued it, and graphile-worker picks the replica and the order.
 */
export const offerMigration: Migration = {
  async up(db) {
    await sql`
      create function offer_job(key text, priority bigint, due_at bigint) returns void language plpgsql as $$
      begin
        perform graphile_worker.add_job(
          case when priority <= ${sql.lit(PRESSING)} then 'urgent' else 'ordinary' end,
          json_build_object('key', key),
          job_key => key,
          priority => priority::int,
          run_at => least(now(), to_timestamp(due_at / 1000.0))
        );
      end $$;

      create function offer_changed_job() returns trigger language plpgsql as $$
      begin
        perform offer_job(new.key, new.priority, new.due_at);
        return null;
      end $$;

      create trigger offer_new after insert on jobs for each row execute function offer_changed_job();

      create trigger offer_again after update on jobs for each row
      when (new.holder is null and (old.holder is not null or new.priority < old.priority or new.due_at < old.due_at))
      execute function offer_changed_job();
    `.execute(db);
  },
};

/** Offers the jobs that have become due since their last offer: timers, retries and those of a pause that has ended. */
export async function offerDueJobs(db: Db, now: number): Promise<void> {
  const unoffered = dueJobs(db, now)
    .select(["jobs.key", "jobs.priority", "jobs.due_at"])
    .where(
      sql<boolean>`not exists (select from graphile_worker.jobs offer
        where offer.key = jobs.key and offer.locked_at is null and offer.attempts < offer.max_attempts)`,
    )
    .limit(BATCH)
    .forUpdate("jobs")
    .skipLocked();
  await sql`select offer_job(key, priority, due_at) from ${unoffered} as due`.execute(db);
}
