import { z } from "zod";
import { CODEOWNERS_PATHS } from "../core/codeowners.ts";
import type { Comment } from "../core/command.ts";
import { Oid } from "../core/ids.ts";
import type { Notice, RepositoryNotice, RunNotice, ThreadNotice } from "../core/notice.ts";
import { wording } from "../core/objective.ts";
import { readReport } from "../core/report.ts";
import type { Repository } from "../core/repository.ts";
import { APPROVE_BUTTON, type Place, REQUIRED_CHECK } from "../core/standing.ts";
import { restComment } from "../github/read-thread.ts";
import { receivedInputs, restAccount, text, timestamp } from "../github/shapes.ts";
import type { Job } from "../store/queue.ts";
import { claimedIssues } from "../thread/claimed-issues.ts";
import { isStatusComment } from "../thread/markers.ts";
import { parseCommands } from "../thread/parse-commands.ts";

export interface Addressed {
  repository: Repository;
  job: Job;
  notice: Notice | PostedRun;
}

/** A check run under one of the App's names. It is held against the last one that was published, and not stored. */
export interface PostedRun extends Place {
  kind: "run-posted";
  run: number;
  app: number;
}

/** A push's delivery lists no more commits than this. */
const MAX_LISTED_COMMITS = 2048;

/** Only the run's id is taken from it. The App never sends a token to a URL that a payload names. */
const CALLBACK = /\/actions\/runs\/(\d+)\/deployment_protection_rule$/;

const installation = z.object({ id: z.int() });
const named = z.object({ id: z.int(), full_name: z.string().regex(/^[^/]+\/[^/]+$/) });
const common = { installation, repository: named };
const action = z.string();
const base = z.object({ ref: z.string() });
const paths = z.array(z.string());
const number = z.int().positive();
const edits = z.object({ body: z.object({ from: text }).optional(), base: z.object({}).optional() }).nullish();

type Source = z.output<z.ZodObject<typeof common>>;

function repositoryOf({ installation, repository }: Source): Repository {
  const [owner, name] = repository.full_name.split("/") as [string, string];
  return { id: repository.id, installation: installation.id, owner, name };
}

function toThread(
  source: Source,
  number: number,
  notice: ThreadNotice | null,
  kind: "pull-request" | "issue" = "pull-request",
): Addressed[] {
  const repository = repositoryOf(source);
  return notice ? [{ repository, job: { kind, repository: repository.id, number }, notice }] : [];
}

function toRepository(source: Source, notice: RepositoryNotice | null): Addressed[] {
  const repository = repositoryOf(source);
  return notice ? [{ repository, job: { kind: "repository", repository: repository.id }, notice }] : [];
}

function toRun(source: Source, run: number, notice: RunNotice): Addressed[] {
  const repository = repositoryOf(source);
  return [{ repository, job: { kind: "run", repository: repository.id, run }, notice }];
}

/** What happened to a comment or a review, if it holds or held a command. */
function postNotice(
  isNew: boolean,
  post: Omit<Comment, "commands" | "by"> & { by: Comment["by"] | null },
  bodies: string[],
): ThreadNotice | null {
  const commands = bodies.flatMap(parseCommands);
  if (commands.length === 0 || post.by === null) return null;
  const { key, id, nodeId, by, viaApp, at } = post;
  return isNew
    ? { kind: "commented", comment: { key, id, nodeId, by, viaApp, at, commands } }
    : { kind: "tampered", comment: key };
}

const rerun = (source: Source & { action: string }, head: Oid): Addressed[] =>
  toRepository(source, source.action === "rerequested" ? { kind: "rerun", head } : null);

/** Each event's payload, as the notices that it gives. Most give none, and cost nothing further. */
const READERS = {
  pull_request: z
    .object({
      ...common,
      action,
      sender: restAccount,
      before: Oid.optional(),
      changes: edits,
      after: Oid.optional(),
      pull_request: z.object({
        number,
        updated_at: timestamp,
        body: text,
        merged: z.boolean().nullish(),
        head: z.object({ sha: Oid }),
        base: base.optional(),
        stack: z.object({ base }).nullish(),
      }),
    })
    .transform((event) => {
      const { action, before, after, sender, pull_request: pull } = event;
      const send = (notice: ThreadNotice | null): Addressed[] => toThread(event, pull.number, notice);
      if (action === "opened") return send({ kind: "opened", head: pull.head.sha });
      if (action === "closed" && pull.merged) return send({ kind: "merged" });
      if (action === "synchronize" && before && after) {
        return send({ kind: "pushed", push: { before, after, by: sender, at: pull.updated_at } });
      }
      if (action === "stacked" && pull.stack?.base.ref !== pull.base?.ref)
        return send({ kind: "redirected", head: pull.head.sha, by: sender });
      const matters =
        ["synchronize", "closed", "reopened", "stacked", "ready_for_review"].includes(action) ||
        event.changes?.base ||
        (event.changes?.body && claimedIssues(pull.body, event.repository.full_name).length > 0);
      return send(matters ? { kind: "changed", head: action === "closed" ? null : pull.head.sha } : null);
    }),

  issue_comment: z
    .object({
      ...common,
      action,
      sender: restAccount,
      changes: edits,
      issue: z.object({ number, pull_request: z.object({}).nullish() }),
      comment: restComment,
    })
    .transform((event) => {
      const { action, issue, comment, sender, changes } = event;
      const send = (notice: ThreadNotice | null): Addressed[] =>
        toThread(event, issue.number, notice, issue.pull_request ? "pull-request" : "issue");
      const bodies = [comment.body, changes?.body?.from ?? ""];
      if (comment.by?.bot && bodies.some((body) => isStatusComment(body))) {
        return send(sender.id === comment.by.id ? null : { kind: "status-tampered" });
      }
      return send(postNotice(action === "created", { ...comment, viaApp: comment.app !== null }, bodies));
    }),

  issues: z
    .object({ ...common, action, issue: z.object({ number, title: text, body: text, updated_at: timestamp }) })
    .transform((event) => {
      const { action, issue } = event;
      const ends = ["closed", "reopened", "deleted", "transferred"].includes(action);
      const edit = action === "edited" && {
        kind: "issue-edited" as const,
        wording: wording(issue),
        at: issue.updated_at,
      };
      return toThread(event, issue.number, edit || (ends ? { kind: "changed", head: null } : null), "issue");
    }),

  pull_request_review: z
    .object({
      ...common,
      action,
      changes: edits,
      pull_request: z.object({ number }),
      review: z.object({
        id: z.int(),
        node_id: z.string(),
        user: restAccount.nullable(),
        body: text,
        state: z.string(),
        submitted_at: timestamp.nullable(),
      }),
    })
    .transform((event) => {
      const { action, review, changes } = event;
      const { id, node_id: nodeId, user: by, body, submitted_at: at } = review;
      // GitHub also sends `edited` as a review is submitted, with no change to its body.
      const bodies = action === "submitted" ? [body] : changes?.body ? [body, changes.body.from] : [];
      const post = { key: `review/${id}`, id, nodeId, by, viaApp: false, at: at ?? 0 };
      const approves = action === "submitted" && review.state.toLowerCase() === "approved";
      const notice =
        postNotice(action === "submitted", post, bodies) ??
        (approves ? { kind: "changed" as const, head: null } : null);
      return toThread(event, event.pull_request.number, notice);
    }),

  push: z
    .object({
      installation,
      repository: named.extend({ default_branch: z.string() }),
      sender: restAccount,
      ref: z.string(),
      before: Oid,
      after: Oid,
      forced: z.boolean(),
      head_commit: z.object({ tree_id: Oid }).nullish(),
      commits: z.array(
        z.object({ id: Oid, added: paths.optional(), modified: paths.optional(), removed: paths.optional() }),
      ),
    })
    .transform((event) => {
      const { sender: by, ref, before, after, forced, commits } = event;
      if (!ref.startsWith("refs/heads/")) return [];
      const branch = ref.slice("refs/heads/".length);
      const [added, removed] = [commits.flatMap((one) => one.added ?? []), commits.flatMap((one) => one.removed ?? [])];
      const touched = [...added, ...removed, ...commits.flatMap((one) => one.modified ?? [])];
      const listed =
        !forced && commits.length > 0 && commits.length < MAX_LISTED_COMMITS && commits.every((one) => one.removed);
      const tree = event.head_commit?.tree_id;
      const plain = listed && tree && !touched.some((path) => CODEOWNERS_PATHS.includes(path));
      const effect = plain ? { tree, commits: commits.map(({ id }) => id), added, removed } : null;
      return toRepository(event, {
        kind: "branch-moved",
        branch,
        isDefault: branch === event.repository.default_branch,
        by,
        before,
        after,
        forced,
        effect,
      });
    }),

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
        const [repository, place] = [repositoryOf(event), { commit: head, name: check }];
        const notice: PostedRun = { kind: "run-posted", ...place, run: event.check_run.id, app: app.id };
        return [{ repository, job: { kind: "check" as const, repository: repository.id, ...place }, notice }];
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
    .object({ ...common, action, workflow_run: z.object({ id: z.int(), event: z.string() }) })
    .transform((event) => {
      const { id, event: trigger } = event.workflow_run;
      return trigger === "workflow_dispatch" ? toRun(event, id, { kind: "run-seen", status: event.action }) : [];
    }),

  deployment_protection_rule: z
    .object({ ...common, environment: text, deployment_callback_url: z.string().regex(CALLBACK) })
    .transform((event) => {
      const run = Number(CALLBACK.exec(event.deployment_callback_url)?.[1]);
      return toRun(event, run, { kind: "protection-asked", environment: event.environment });
    }),

  merge_group: z
    .object({ ...common, action, merge_group: z.object({ head_sha: Oid, base_ref: text }) })
    .transform((event): Addressed[] => {
      const repository = repositoryOf(event);
      const { head_sha: commit, base_ref: ref } = event.merge_group;
      const job: Job = { kind: "group", repository: repository.id, base: ref.replace(/^refs\/heads\//, ""), commit };
      return [
        { repository, job, notice: { kind: event.action === "destroyed" ? "group-destroyed" : "group-created" } },
      ];
    }),

  repository: z
    .object({ ...common, action })
    .transform((event) =>
      toRepository(
        event,
        ["edited", "renamed", "transferred", "unarchived"].includes(event.action) ? { kind: "sweep" } : null,
      ),
    ),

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
} satisfies Record<string, z.ZodType<Addressed[]>>;

export type EventName = keyof typeof READERS;

export const EVENTS = Object.keys(READERS) as EventName[];

/** Throws a `ZodError` if the payload is not of that event: the signature does not cover the event's name. */
export function readNotices(event: EventName, payload: unknown): Addressed[] {
  return READERS[event].parse(payload);
}
