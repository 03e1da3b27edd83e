import { z } from "zod";
import { asWritten } from "../as-written.ts";
import { Digest, Oid } from "../ids.ts";

// The documents that entries name by digest. They are the same in versions 1 and 2 of the format.

const texts = z.array(z.string());
const users = z.array(z.union([z.string(), z.number()]));
const textsByName = asWritten(z.record(z.string(), z.string()));
const hashesByName = asWritten(z.record(z.string(), Digest));

export const WireAccount = z.object({ id: z.number(), login: z.string(), bot: z.boolean() });
export const WireObligation = z.object({ id: z.string(), check: z.string(), app: z.number() });
export const WireClass = z.enum(["low", "moderate", "high", "critical"]);
export const WirePool = z.object({
  permission: z.enum(["write", "maintain", "admin"]).nullable(),
  users,
  teams: texts,
});

const file = z.object({ mode: z.string(), oid: Oid }).nullable();

/** The keys are in canonical order, so that the largest documents can be checked against their digests as plain text. */
export const WireChanges = z.array(
  z.union([
    z.object({ after: file, before: file, path: z.string() }),
    z.object({ after: file, before: file, pathHex: z.string() }),
  ]),
);

const pullRequest = z.object({
  base: z.string(),
  changes: WireChanges,
  kind: z.literal("pull_request"),
  v: z.literal(1),
});

const dispatch = z.object({
  v: z.literal(1),
  kind: z.literal("workflow_dispatch"),
  workflow: z.string(),
  ref: z.string(),
  commit: Oid,
  inputs: textsByName,
});

const show = z.array(z.object({ name: z.string(), text: z.string() })).optional();

const command = z.object({
  v: z.literal(1),
  kind: z.literal("command"),
  argv: z.tuple([z.string()], z.string()),
  cwd: z.string(),
  commit: Oid,
  env: textsByName,
  files: hashesByName,
  keyedFiles: hashesByName.optional(),
  programs: textsByName.optional(),
  path: z.object({ folders: texts, winners: Digest }).optional(),
  unbound: texts.optional(),
  absent: texts.optional(),
  dirty: z
    .object({ changed: texts, deleted: texts, committed: texts, untracked: texts, more: z.number(), named: texts })
    .partial()
    .extend({ hash: Digest })
    .optional(),
  unpushed: z
    .object({ commits: z.number(), branch: z.string().optional(), refs: texts.optional(), hash: Digest })
    .optional(),
  show,
  session: z.string().optional(),
  secrets: hashesByName.optional(),
});

const tool = z.object({
  v: z.literal(1),
  kind: z.literal("tool"),
  name: z.string(),
  arguments: z.unknown().nonoptional(),
  writes: texts.optional(),
  definition: Digest.optional(),
  show,
  session: z.string().optional(),
  secrets: hashesByName.optional(),
});

export const WireAction = z.discriminatedUnion("kind", [pullRequest, dispatch, command, tool]);

/** What an export has in the place of an action that was redacted. */
export const WireOutline = z.object({ kind: z.enum(["workflow_dispatch", "command", "tool"]), name: z.string() });

const criterion = z.object({
  id: z.string(),
  paths: texts,
  workflows: texts,
  changes: z.array(z.enum(["add", "modify", "delete"])),
});
const terms = z.object({ criteria: z.array(criterion), obligations: z.array(WireObligation) });
const approvers = WirePool.extend({ codeowners: z.boolean() });
const capability = z
  .object({ paths: texts, workflows: texts, commands: texts, tools: texts, uses: z.number(), expires: z.number() })
  .partial();

const layer = z.object({
  mode: z.enum(["enforce", "observe"]),
  govern: z.enum(["agents", "everyone"]),
  branches: texts.optional(),
  objective: z.enum(["optional", "required"]),
  outsiders: z.literal("pass").optional(),
  trusted: users.optional(),
  agents: z.record(z.string(), z.object({ users, branches: texts, may: capability.optional() })),
  approvers: approvers.extend({
    exclude: z.array(z.enum(["author", "pushers", "requester"])),
    reviews: z.literal(true).optional(),
    keys: z.array(z.object({ user: users.element, keys: texts })).optional(),
    self: z.literal("signed").optional(),
  }),
  approvals: z.record(WireClass, z.number()),
  expires: z.object({ pull_request: z.number(), dispatch: z.number() }),
  risk: z.array(
    z.object({
      class: WireClass,
      paths: texts,
      approvals: z.number().optional(),
      approvers: approvers.optional(),
      override: z.literal(true).optional(),
    }),
  ),
  criteria: z.array(criterion.extend({ agents: users.optional() })),
  calls: z
    .array(
      z.object({
        id: z.string(),
        commands: texts,
        tools: texts,
        files: texts,
        approvals: z.number(),
        approvers: WirePool.optional(),
        deny: z.boolean(),
        repeat: z.boolean(),
      }),
    )
    .optional(),
  obligations: z.array(WireObligation),
  carry_over: z.enum(["never", "clean-merge"]),
  labels: z.literal(true).optional(),
  required: z.literal(true).optional(),
  inherited: texts.optional(),
});

export const WirePolicy = layer.extend({ floor: layer.optional() });

export const WireAmendment = z.object({
  patterns: texts,
  by: WireAccount,
  comment: z.string(),
  limited: z.boolean().optional(),
  seconded: z.string().optional(),
  only: z.enum(["floor", "repository"]).optional(),
});

export const WireContract = z.object({
  policy: WirePolicy,
  objectives: z.array(
    terms.extend({
      issue: z.number(),
      draft: Digest,
      acceptance: z.number(),
      agents: z.array(z.number()),
      status: z.enum(["active", "suspended", "completed", "closed"]),
    }),
  ),
  amendments: z.array(WireAmendment),
});

export const WireProof = z.object({
  merges: z.array(z.object({ path: z.string(), base: Oid, ours: Oid, theirs: Oid, result: Oid })),
  absorbed: z.object({ onto: Oid, entries: z.array(z.object({ path: z.string(), entry: file })) }).optional(),
});

export const WireBuiltIn = z.object({
  patterns: z.record(z.enum(["critical", "manifest", "sourceSetting", "migration", "prose"]), z.string()),
  updaters: z.array(z.number()),
  updaterNames: texts.optional(),
  updatedWorkflow: z.string().optional(),
  asksPermission: z.literal(true).optional(),
});

const objectiveText = terms.extend({ title: z.string(), body: z.string() });

export const WireDocument = z.union([WireAction, WireContract, WireProof, WireBuiltIn, objectiveText]);
