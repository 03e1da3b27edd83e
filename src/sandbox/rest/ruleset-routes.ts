import { z } from "zod";
import { found, invalid, notImplemented } from "../http-error.ts";
import { hasRole, requireRole } from "../model/permissions.ts";
import { nodeId } from "../payloads/node-id.ts";
import { apiUrl, webUrl } from "../payloads/urls.ts";
import { rebuildQueues } from "../queue/rebuild-queues.ts";
import { bypassOf, listedRules } from "../rules/branch-rules.ts";
import { RULE_TYPES, Ruleset } from "../rules/ruleset.ts";
import { saveRuleset } from "../rules/save-ruleset.ts";
import type { RulesetRecord } from "../store/records.ts";
import type { Call, Routes } from "./call.ts";
import { listReply } from "./paginate.ts";

const Outline = z.looseObject({
  target: z.string().optional(),
  rules: z.array(z.looseObject({ type: z.string() })).optional(),
});

export const rulesetRoutes: Routes = {
  "GET /repos/:owner/:repo/rulesets": (call) => listReply(call, rulesetsOf(call), (ruleset) => summary(call, ruleset)),

  "GET /repos/:owner/:repo/rulesets/:id": (call) => ({ status: 200, body: details(call, rulesetOf(call)) }),

  "POST /repos/:owner/:repo/rulesets": async (call) => ({
    status: 201,
    body: details(call, await change(call, () => save(call))),
  }),

  "PUT /repos/:owner/:repo/rulesets/:id": async (call) => ({
    status: 200,
    body: details(call, await change(call, () => save(call, rulesetOf(call)))),
  }),

  "DELETE /repos/:owner/:repo/rulesets/:id": async (call) => {
    await change(call, () => call.world.store.rulesets.remove(rulesetOf(call)));
    return { status: 204 };
  },

  "GET /repos/:owner/:repo/rules/branches/*branch": (call) =>
    listReply(call, listedRules(call.world, call.repo, call.param("branch")), ({ rule, ruleset }) => ({
      ...rule,
      ruleset_id: ruleset.id,
      ruleset_source_type: "Repository",
      ruleset_source: call.repo.fullName,
    })),
};

function rulesetsOf({ world, repo }: Call): RulesetRecord[] {
  return world.store.rulesets.of(repo.record.id).filter(({ classicFor }) => classicFor === undefined);
}

function rulesetOf(call: Call): RulesetRecord {
  return found(rulesetsOf(call).find(({ id }) => String(id) === call.param("id")));
}

function change<T>({ world, repo, actor }: Call, edit: () => T): Promise<T> {
  requireRole(repo, actor, "admin");
  return repo.git.exclusively(async () => {
    const result = edit();
    await rebuildQueues(world, repo, actor);
    return result;
  });
}

function save(call: Call, existing?: RulesetRecord): RulesetRecord {
  const { target = "branch", rules = [] } = call.body(Outline);
  const unknown = rules.find(({ type }) => !RULE_TYPES.includes(type));
  if (target !== "branch") throw notImplemented(`${target} rulesets`);
  if (unknown) throw notImplemented(`the rule ${unknown.type}`);
  const fields = call.body(z.preprocess((body: object) => ({ ...existing, ...body }), Ruleset));
  if (rulesetsOf(call).some((other) => other !== existing && other.name === fields.name)) {
    throw invalid("Ruleset", "name", "Name must be unique");
  }
  return saveRuleset(call.world, call.repo, fields, existing);
}

function summary(
  { world, repo }: Call,
  { id, name, target, enforcement, createdAt, updatedAt }: RulesetRecord,
): object {
  return {
    id,
    node_id: nodeId("RepositoryRuleset", id),
    name,
    target,
    enforcement,
    source_type: "Repository",
    source: repo.fullName,
    created_at: createdAt,
    updated_at: updatedAt,
    _links: {
      self: { href: apiUrl(world, repo, `/rulesets/${id}`) },
      html: { href: webUrl(world, repo, `/rules/${id}`) },
    },
  };
}

function details(call: Call, ruleset: RulesetRecord): object {
  const viewer = call.request.caller?.account;
  return {
    ...summary(call, ruleset),
    conditions: ruleset.conditions,
    rules: ruleset.rules,
    current_user_can_bypass: viewer && bypassOf(call.repo, ruleset, viewer),
    bypass_actors: viewer && hasRole(call.repo, viewer, "admin") ? ruleset.bypass_actors : undefined,
  };
}
