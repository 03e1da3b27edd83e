import { z } from "zod";
import { Oid } from "../../core/ids.ts";
import { readReport } from "../../core/verdict/report.ts";
import { APPROVE_BUTTON, REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { receivedInputs, restAccount, text, timestamp } from "../../github/shapes.ts";
import { parseCommands } from "../../markdown/parse-commands.ts";
import {
  type Addressed,
  action,
  common,
  type Incoming,
  installation,
  named,
  type Source,
  toJob,
  toRepository,
} from "./addressed.ts";
import { PUSH_READER } from "./push-notices.ts";
import { RIGHTS_READERS, rightsChanged } from "./rights-notices.ts";
import { THREAD_READERS } from "./thread-notices.ts";

/** Only the run's id is taken from it. The App never sends a token to a URL that a payload names. */
const CALLBACK = /\/actions\/runs\/(\d+)\/deployment_protection_rule$/;

const rerun = (source: Source & { action: string }, head: Oid): Addressed[] =>
  toRepository(source, source.action === "rerequested" ? { kind: "rerun", head } : null);

/** Each event's payload, as the notices that it gives. Most give none, and cost nothing further. */
const READERS = {
  ...THREAD_READERS,
  ...RIGHTS_READERS,

  push: PUSH_READER,

  check_run: z
    .object({
      ...common,
      action,
      sender: restAccount,
      requested_action: z.object({ identifier: z.string() }).optional(),
      check_run: z.object({
        id: z.int(),
        head_sha: Oid,
        name: text,
        app: z.object({ id: z.int() }).nullish(),
        external_id: text,
        completed_at: timestamp.nullish(),
        output: z.object({ summary: text }).optional(),
      }),
    })
    .transform((event) => {
      const { head_sha: head, name: check, app } = event.check_run;
      if (event.action === "requested_action") {
        const { id, external_id: reference, completed_at: since, output } = event.check_run;
        const thread = readReport(output?.summary ?? "")?.thread;
        if (event.requested_action?.identifier !== APPROVE_BUTTON || !thread || !since || !reference) return [];
        const commands = parseCommands(`/approve ${reference}`);
        const comment = {
          key: `button/${id}-${event.sender.id}`,
          id,
          nodeId: "",
          by: event.sender,
          viaApp: false,
          at: since,
          since,
          commands,
        };
        return toRepository(event, { kind: "button", head, thread, comment });
      }
      const own = check.split("/")[0] === REQUIRED_CHECK;
      if (own && app && event.action === "completed") {
        const place = { commit: head, name: check };
        return toJob(
          event,
          { kind: "check", ...place },
          { kind: "run-posted", ...place, run: event.check_run.id, app: app.id },
        );
      }
      return own || !app
        ? rerun(event, head)
        : toRepository(event, { kind: "check-changed", head, check, app: app.id });
    }),

  check_suite: z
    .object({ ...common, action, check_suite: z.object({ head_sha: Oid }) })
    .transform((event) => rerun(event, event.check_suite.head_sha)),

  workflow_dispatch: z
    .object({ ...common, sender: restAccount, workflow: text, ref: text, inputs: receivedInputs })
    .transform((event) => {
      const { workflow, ref, sender, inputs } = event;
      return toRepository(event, { kind: "dispatch-seen", workflow, ref, sender: sender.id, inputs });
    }),

  workflow_run: z
    .object({ ...common, action, workflow_run: z.object({ id: z.int(), event: z.string(), head_sha: Oid }) })
    .transform((event) => {
      const { id, event: trigger, head_sha: head } = event.workflow_run;
      return [
        ...(trigger === "workflow_dispatch"
          ? toJob(event, { kind: "run", run: id }, { kind: "run-seen", status: event.action })
          : []),
        ...toRepository(event, { kind: "workflow-changed", head, ended: event.action === "completed" }),
      ];
    }),

  deployment_protection_rule: z
    .object({ ...common, environment: text, deployment_callback_url: z.string().regex(CALLBACK) })
    .transform((event) => {
      const run = Number(CALLBACK.exec(event.deployment_callback_url)?.[1]);
      return toJob(event, { kind: "run", run }, { kind: "protection-asked", environment: event.environment });
    }),

  merge_group: z
    .object({ ...common, action, merge_group: z.object({ head_sha: Oid, base_ref: text }) })
    .transform((event): Addressed[] => {
      const { head_sha: commit, base_ref: ref } = event.merge_group;
      const kind = event.action === "destroyed" ? "group-destroyed" : "group-created";
      return toJob(event, { kind: "group", base: ref.replace(/^refs\/heads\//, ""), commit }, { kind });
    }),

  repository: z.object({ ...common, action }).transform((event) => {
    // Someone whom the policy names needs only to be able to read.
    if (["privatized", "publicized"].includes(event.action)) return rightsChanged(event);
    const swept = ["edited", "renamed", "transferred", "unarchived"].includes(event.action);
    return toRepository(event, swept ? { kind: "sweep" } : null);
  }),

  installation: z
    .object({ installation, action, repositories: z.array(named).default([]) })
    .transform(({ installation, action, repositories }) =>
      ["created", "unsuspend", "new_permissions_accepted"].includes(action)
        ? repositories.flatMap((repository) => toRepository({ installation, repository }, { kind: "sweep" }))
        : [],
    ),

  installation_repositories: z
    .object({ installation, repositories_added: z.array(named) })
    .transform(({ installation, repositories_added: added }) =>
      added.flatMap((repository) => toRepository({ installation, repository }, { kind: "sweep" })),
    ),
} satisfies Record<string, z.ZodType<Incoming[]>>;

export type EventName = keyof typeof READERS;

export const EVENTS = Object.keys(READERS) as EventName[];

/** Throws a `ZodError` if the payload is not of that event: the signature does not cover the event's name. */
export function readNotices(event: EventName, payload: unknown): Incoming[] {
  return READERS[event].parse(payload);
}
