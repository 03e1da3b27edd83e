import type { ApplicationFunction } from "probot";
import { EVENTS, type EventName, readNotices } from "./server/notice.ts";
import { storeDelivery } from "./store/deliveries.ts";
import { saveRepository } from "./store/repositories.ts";
import type { Db } from "./store/tables.ts";

export interface Intake {
  db: Db;
  now(): number;
  /** Tells the workers that there is work. */
  wake(): void;
}

/** The Probot app. A handler only stores its delivery and marks work as due: it decides nothing and calls nobody. */
export function countersign({ db, now, wake }: Intake): ApplicationFunction {
  return (app) => {
    app.on(EVENTS, async ({ id, name, payload }) => {
      const notices = readNotices(name as EventName, payload);
      if (notices.length === 0) return;
      await db.transaction().execute(async (transaction) => {
        for (const { repository, job, notice } of notices) {
          await saveRepository(transaction, repository);
          await storeDelivery(transaction, id, job, notice, now());
        }
      });
      wake();
    });
  };
}
