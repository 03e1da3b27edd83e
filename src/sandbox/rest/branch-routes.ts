import { z } from "zod";
import { found, HttpError, notImplemented } from "../http-error.ts";
import { requireRole } from "../model/permissions.ts";
import { commitPayload } from "../payloads/commit-payload.ts";
import { apiUrl, encodePath, webUrl } from "../payloads/urls.ts";
import { isProtected } from "../rules/branch-rules.ts";
import type { Rule } from "../rules/ruleset.ts";
import { saveRuleset } from "../rules/save-ruleset.ts";
import { branchRuleset, checksRule, pullRequestRule } from "../rules/stock-rulesets.ts";
import type { RulesetRecord } from "../store/records.ts";
import type { Call, Reply, Routes } from "./call.ts";
import { listReply } from "./paginate.ts";

const ANY_APP = -1;

const Check = z.object({ context: z.string(), app_id: z.int().default(ANY_APP) });
const Protection = z.object({
  required_status_checks: z
    .object({ strict: z.boolean(), contexts: z.array(z.string()).default([]), checks: z.array(Check).default([]) })
    .nullable(),
  enforce_admins: z.boolean().nullable(),
  required_pull_request_reviews: z
    .object({ required_approving_review_count: z.int().min(0).max(6).default(1) })
    .nullable(),
  restrictions: z.object({}).nullable(),
});

export const branchRoutes: Routes = {
  "GET /repos/:owner/:repo/branches": (call) => {
    const { world, repo } = call;
    const refs = [...repo.git.refs.keys()].filter((ref) => ref.startsWith("refs/heads/")).sort();
    return listReply(call, refs, (ref) => ({
      name: ref.slice("refs/heads/".length),
      commit: { sha: repo.git.refs.get(ref), url: apiUrl(world, repo, `/commits/${repo.git.refs.get(ref)}`) },
      protected: isProtected(world, repo, ref),
    }));
  },

  "GET /repos/:owner/:repo/branches/*branch/protection": (call) => protectionReply(call, requireProtection(call)),

  "PUT /repos/:owner/:repo/branches/*branch/protection": (call) => {
    const { world, repo } = call;
    const branch = call.param("branch");
    requireRole(repo, call.actor, "admin");
    found(repo.git.branch(branch));
    const settings = call.body(Protection);
    const ruleset = { ...branchRuleset(branch, branch, rulesOf(settings)), classicFor: branch };
    if (settings.enforce_admins) ruleset.bypass_actors = [];
    return protectionReply(call, saveRuleset(world, repo, ruleset, protectionOf(call)));
  },

  "DELETE /repos/:owner/:repo/branches/*branch/protection": (call) => {
    call.world.store.rulesets.remove(requireProtection(call));
    return { status: 204 };
  },

  "GET /repos/:owner/:repo/branches/*branch": async (call) => {
    const { world, repo } = call;
    const name = call.param("branch");
    const commit = await repo.git.commit(found(repo.git.branch(name)));
    const protection = protectionOf(call);
    const checks = protection && checksOf(protection);
    const enforcement_level = !checks ? "off" : protection.bypass_actors.length > 0 ? "non_admins" : "everyone";
    const body = {
      name,
      commit: commitPayload(world, repo, commit),
      // A ruleset sets this too, but shows nowhere in `protection`.
      protected: isProtected(world, repo, `refs/heads/${name}`),
      protection: {
        enabled: protection !== undefined,
        required_status_checks: { enforcement_level, contexts: checks?.contexts ?? [], checks: checks?.checks ?? [] },
      },
      protection_url: `${branchUrl(call)}/protection`,
      _links: { self: branchUrl(call), html: webUrl(world, repo, `/tree/${encodePath(name)}`) },
    };
    return { status: 200, body };
  },
};

function rulesOf(settings: z.infer<typeof Protection>): Rule[] {
  const { required_status_checks: required, required_pull_request_reviews: reviews } = settings;
  if (settings.restrictions) throw notImplemented("push restrictions");
  const rules: Rule[] = [{ type: "deletion" }, { type: "non_fast_forward" }];
  if (reviews) rules.push(pullRequestRule(reviews.required_approving_review_count));
  if (!required) return rules;
  const checks = [...required.checks, ...required.contexts.map((context) => ({ context, app_id: ANY_APP }))].map(
    ({ context, app_id }) => ({ context, integration_id: app_id === ANY_APP ? undefined : app_id }),
  );
  return [...rules, checksRule(checks, required.strict)];
}

function protectionOf(call: Call): RulesetRecord | undefined {
  return call.world.store.rulesets
    .of(call.repo.record.id)
    .find(({ classicFor }) => classicFor === call.param("branch"));
}

function requireProtection(call: Call): RulesetRecord {
  requireRole(call.repo, call.actor, "admin");
  const protection = protectionOf(call);
  if (!protection) throw new HttpError(404, "Branch not protected");
  return protection;
}

function checksOf({ rules }: RulesetRecord): { strict: boolean; contexts: string[]; checks: object[] } | undefined {
  const parameters = rules.find((rule) => rule.type === "required_status_checks")?.parameters;
  if (!parameters) return undefined;
  const checks = parameters.required_status_checks.map((check) => ({
    context: check.context,
    app_id: check.integration_id ?? null,
  }));
  return {
    strict: parameters.strict_required_status_checks_policy,
    contexts: checks.map(({ context }) => context),
    checks,
  };
}

function protectionReply(call: Call, protection: RulesetRecord): Reply {
  const url = `${branchUrl(call)}/protection`;
  const checks = checksOf(protection);
  const reviews = protection.rules.find((rule) => rule.type === "pull_request")?.parameters;
  const body = {
    url,
    enforce_admins: { url: `${url}/enforce_admins`, enabled: protection.bypass_actors.length === 0 },
    required_status_checks: checks && {
      ...checks,
      url: `${url}/required_status_checks`,
      contexts_url: `${url}/required_status_checks/contexts`,
    },
    required_pull_request_reviews: reviews && {
      url: `${url}/required_pull_request_reviews`,
      required_approving_review_count: reviews.required_approving_review_count,
      dismiss_stale_reviews: false,
      require_code_owner_reviews: false,
    },
  };
  return { status: 200, body };
}

function branchUrl(call: Call): string {
  return apiUrl(call.world, call.repo, `/branches/${encodePath(call.param("branch"))}`);
}
