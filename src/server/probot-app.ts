import type { ApplicationFunction } from "probot";
import type { Intake } from "./webhooks/intake.ts";
import { EVENTS, type EventName, readNotices } from "./webhooks/read-notices.ts";

/** The Probot app. A handler only stores its delivery and marks work as due: it decides nothing and calls nobody. */
export function countersign(intake: Pick<Intake, "store">): ApplicationFunction {
  return (app) => {
    app.on(EVENTS, ({ id, name, payload }) => intake.store(id, readNotices(name as EventName, payload)));
  };
}
