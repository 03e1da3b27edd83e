import { z } from "zod";
import { commitShape } from "../../core/action/paths.ts";
import { Oid } from "../../core/ids.ts";
import { concat } from "../../core/lists.ts";
import { CODEOWNERS_PATHS } from "../../core/policy/codeowners.ts";
import { readReport } from "../../core/verdict/report.ts";
import { ALLOW_BUTTON, APPROVE_BUTTON, REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { receivedInputs, restAccount, text, timestamp } from "../../github/shapes.ts";
import { parseCommands } from "../../markdown/parse-commands.ts";
import { action, common, type Incoming, installation, named, type Source, toJob, toRepository } from "./addressed.ts";
import { MAX_LISTED_PATHS } from "./cut-paths.ts";
import { THREAD_READERS } from "./thread-notices.ts";

/** A push's delivery lists no more commits than this. */
const MAX_LISTED_COMMITS = 2048;

const paths = z.array(z.string()).optional();
const pushed = z.object({
  id: Oid,
  distinct: z.boolean().optional(),
  added: paths,
  modified: paths,
  removed: paths,
  cut: z.boolean().optional(),
});

const PUSH_READER = z
  .object({
    installation,
    repository: named.extend({ default_branch: z.string(), pushed_at: z.unknown().optional() }),
    sender: restAccount,
    ref: z.string(),
    before: Oid,
    after: Oid,
    forced: z.boolean(),
    head_commit: z.object({ id: Oid, tree_id: Oid }).nullish(),
    commits: z.array(pushed),
  })
  .transform((event) => {
    const { sender: by, ref, before, after, forced, commits } = event;
    if (!ref.startsWith("refs/heads/")) {
      // Nothing else says when a tag was pushed. This event gives the time in seconds, though its schema allows a date.
      const { pushed_at: seconds } = event.repository;
      const at = typeof seconds === "number" ? seconds * 1000 : undefined;
      const commit = event.head_commit?.id;
      return toRepository(event, commit ? { kind: "tag-pushed", by, commit, at } : null);
    }
    const branch = ref.slice("refs/heads/".length);
    const touched = commits.map(({ added = [], modified = [], removed = [] }) => concat([added, modified, removed]));
    const all = concat(touched);
    const listed =
      !forced &&
      commits.length > 0 &&
      commits.length < MAX_LISTED_COMMITS &&
      commits.every((one) => one.removed && !one.cut);
    const few = all.reduce((sum, path) => sum + path.length, 0) <= MAX_LISTED_PATHS;
    const tree = event.head_commit?.tree_id;
    const plain = listed && few && tree && !all.some((path) => CODEOWNERS_PATHS.includes(path));
    const effect = plain
      ? {
          tree,
          commits: commits.map(({ id }) => id),
          added: commits.flatMap((one) => one.added ?? []),
          removed: commits.flatMap((one) => one.removed ?? []),
          shapes: touched.map((some) => commitShape(some)),
        }
      : null;
    const brought = commits.filter(({ distinct }) => distinct !== false).map(({ id }) => id);
    const addressed = toRepository(event, {
      kind: "branch-moved",
      branch,
      isDefault: branch === event.repository.default_branch,
      by,
      before,
      after,
      forced,
      effect,
      ...(commits.length < MAX_LISTED_COMMITS && { brought }),
    });
    const byCommit = commits.map(({ id }, index): [Oid, string[]] => [id, touched[index] ?? []]);
    return addressed.map((one) => ({ ...one, touched: byCommit }));
  });

const identified = z.object({ id: z.int() });

const sent = z.object({ sender: identified });

/** A team's settings that give nobody anything. A new name or parent does. */
const COSMETIC = ["description", "privacy", "notification_setting"];

type Scope = { installation: { id: number }; repository?: { id: number } };

/** Without a repository it is for all of them, and without an account for everyone. */
function rightsChanged({ installation, repository }: Scope, account?: { id: number } | null): Incoming[] {
  const notice = { kind: "rights-changed", account: account?.id ?? null } as const;
  return [{ installation: installation.id, only: repository?.id ?? null, notice }];
}

/** The events that can change who may approve. */
const RIGHTS_READERS = {
  member: z
    .object({ installation, repository: identified, member: identified.nullable() })
    .transform((event) => rightsChanged(event, event.member)),

  membership: z
    .object({ installation, member: identified.nullable() })
    .transform((event) => rightsChanged(event, event.member)),

  team: z
    .object({
      installation,
      action,
      team: identified,
      repository: identified.optional(),
      changes: z.looseObject({}).optional(),
    })
    .transform(({ installation, action, repository, changes = {} }) => {
      const changed = Object.keys(changes);
      if (changed.length > 0 && changed.every((key) => COSMETIC.includes(key))) return [];
      const local = action.endsWith("_repository") || changed.join() === "repository";
      return rightsChanged({ installation, repository: local ? repository : undefined });
    }),

  team_add: z
    .object({ installation, team: identified, repository: identified })
    .transform((event) => rightsChanged(event)),

  organization: z
    .object({ installation, action, membership: z.object({ user: identified.nullable() }).optional() })
    .transform((event) => {
      // A policy names a team by its organization's login.
      if (event.action === "renamed") return rightsChanged(event);
      const matters = ["member_added", "member_removed"].includes(event.action);
      return matters ? rightsChanged(event, event.membership?.user) : [];
    }),
};

/** Only the run's id is taken from it. The App never sends a token to a URL that a payload names. */
const CALLBACK = /\/actions\/runs\/(\d+)\/deployment_protection_rule$/;

const rerun = (source: Source & { action: string }, head: Oid): Incoming[] =>
  toRepository(source, source.action === "rerequested" ? { kind: "rerun", head } : null);

const GAINS_ACCESS = ["created", "unsuspend", "new_permissions_accepted"];

const sweepEach = ({ installation }: Scope, repositories: Source["repository"][]): Incoming[] =>
  repositories.flatMap((repository) => toRepository({ installation, repository }, { kind: "sweep" }));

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
        const pressed = event.requested_action?.identifier;
        if ((pressed !== APPROVE_BUTTON && pressed !== ALLOW_BUTTON) || !thread || !since || !reference) return [];
        const allows = pressed === ALLOW_BUTTON && { allows: true as const };
        const commands = parseCommands(`/approve ${reference}`).map((one) => ({ ...one, ...allows }));
        const post = { key: `button/${id}-${event.sender.id}`, id, nodeId: "", by: event.sender, viaApp: false };
        return toRepository(event, { kind: "button", head, thread, comment: { ...post, at: since, since, commands } });
      }
      const own = check.split("/")[0] === REQUIRED_CHECK;
      if (own && app && event.action === "completed") {
        const place = { commit: head, name: check };
        const posted = { kind: "run-posted", ...place, run: event.check_run.id, app: app.id } as const;
        return toJob(event, { kind: "check", ...place }, posted);
      }
      if (own || !app) return rerun(event, head);
      return toRepository(event, { kind: "check-changed", head, check, app: app.id });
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
      const changed = toRepository(event, { kind: "workflow-changed", head, ended: event.action === "completed" });
      if (trigger !== "workflow_dispatch") return changed;
      return [...toJob(event, { kind: "run", run: id }, { kind: "run-seen", status: event.action }), ...changed];
    }),

  deployment_protection_rule: z
    .object({ ...common, environment: text, deployment_callback_url: z.string().regex(CALLBACK) })
    .transform((event) => {
      const run = Number(CALLBACK.exec(event.deployment_callback_url)?.[1]);
      return toJob(event, { kind: "run", run }, { kind: "protection-asked", environment: event.environment });
    }),

  merge_group: z
    .object({ ...common, action, merge_group: z.object({ head_sha: Oid, base_ref: text }) })
    .transform((event): Incoming[] => {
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
    .transform((event) => (GAINS_ACCESS.includes(event.action) ? sweepEach(event, event.repositories) : [])),

  installation_repositories: z
    .object({ installation, repositories_added: z.array(named) })
    .transform((event) => sweepEach(event, event.repositories_added)),
} satisfies Record<string, z.ZodType<Incoming[]>>;

export type EventName = keyof typeof READERS;

export const EVENTS = Object.keys(READERS) as EventName[];

/** Throws a `ZodError` if the payload is not of that event: the signature does not cover the event's name. */
export function readNotices(event: EventName, payload: unknown): Incoming[] {
  const notices: Incoming[] = READERS[event].parse(payload);
  const account = sent.safeParse(payload).data?.sender.id;
  return notices.map((one) => ("job" in one ? { ...one, account } : one));
}
