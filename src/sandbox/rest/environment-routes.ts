import { z } from "zod";
import { appById } from "../accounts.ts";
import { ensureEnvironment, findEnvironment } from "../actions/environments.ts";
import { reviewDeployment } from "../actions/review-deployment.ts";
import { found, HttpError, notImplemented } from "../http-error.ts";
import { requireRole } from "../model/permissions.ts";
import { environmentPayload, protectionRulePayload } from "../payloads/environment-payload.ts";
import { userPayload } from "../payloads/user-payload.ts";
import type { EnvironmentRecord } from "../store/records.ts";
import type { Call, Routes } from "./call.ts";
import { countedReply } from "./paginate.ts";

const Settings = z.object({
  wait_timer: z.number().optional(),
  reviewers: z.array(z.unknown()).nullish(),
  deployment_branch_policy: z
    .object({ protected_branches: z.boolean(), custom_branch_policies: z.boolean() })
    .nullish(),
});
const Rule = z.object({ integration_id: z.number() });
const Review = z
  .object({
    environment_name: z.string(),
    state: z.enum(["approved", "rejected"]).optional(),
    comment: z.string().max(1024).optional(),
  })
  .refine(({ state, comment }) => state !== undefined || comment !== undefined, "Give a state or a comment");

export const environmentRoutes: Routes = {
  "GET /repos/:owner/:repo/environments": (call) => {
    const environments = call.world.store.environments.of(call.repo.record.id);
    return countedReply(call, "environments", environments, ({ name }) => render(call, name));
  },

  "GET /repos/:owner/:repo/environments/:name": (call) => ({ status: 200, body: render(call, call.param("name")) }),

  "PUT /repos/:owner/:repo/environments/:name": (call) => {
    const { world, repo } = call;
    requireRole(repo, call.actor, "admin");
    const { wait_timer, reviewers, deployment_branch_policy: policy } = call.body(Settings);
    if (wait_timer || reviewers?.length || policy?.custom_branch_policies) {
      throw notImplemented("wait timers, required reviewers or custom branch policies");
    }
    const environment = ensureEnvironment(world, repo, call.param("name"));
    if (policy !== undefined) {
      world.store.environments.update(environment, { protectedBranchesOnly: policy?.protected_branches ?? false });
    }
    return { status: 200, body: render(call, environment.name) };
  },

  "GET /repos/:owner/:repo/environments/:name/deployment_protection_rules": (call) => {
    const rules = call.world.store.protectionRules.of(environmentOf(call).id);
    return countedReply(call, "custom_deployment_protection_rules", rules, (r) => protectionRulePayload(call.world, r));
  },

  "POST /repos/:owner/:repo/environments/:name/deployment_protection_rules": (call) => {
    requireRole(call.repo, call.actor, "admin");
    const { protectionRules } = call.world.store;
    const [environment, app] = [environmentOf(call).id, found(appById(call.body(Rule).integration_id))];
    if (protectionRules.of(environment).some((rule) => rule.app.id === app.id)) {
      throw new HttpError(422, `${app.slug} already protects this environment.`);
    }
    return { status: 201, body: protectionRulePayload(call.world, protectionRules.add({ environment, app })) };
  },

  "POST /repos/:owner/:repo/actions/runs/:run/deployment_protection_rule": (call) => {
    reviewDeployment(call.world, call.caller, call.run, call.body(Review));
    return { status: 204 };
  },

  "GET /repos/:owner/:repo/actions/runs/:run/pending_deployments": (call) => {
    const waiting = call.world.store.jobs.of(call.run.attempt.id).filter((job) => job.status === "waiting");
    const body = [...new Set(waiting.flatMap((job) => job.environment ?? []))].map((name) => ({
      environment: render(call, name),
      wait_timer: 0,
      wait_timer_started_at: null,
      current_user_can_approve: false,
      reviewers: [],
    }));
    return { status: 200, body };
  },

  "GET /repos/:owner/:repo/actions/runs/:run/approvals": (call) => {
    const body = call.run.attempt.reviews.map(({ environment, by, state, comment }) => ({
      environments: [render(call, environment)],
      user: userPayload(call.world, by),
      state,
      comment,
    }));
    return { status: 200, body };
  },
};

function environmentOf(call: Call, name = call.param("name")): EnvironmentRecord {
  return found(findEnvironment(call.world, call.repo, name));
}

function render(call: Call, name: string): object {
  return environmentPayload(call.world, call.repo, environmentOf(call, name));
}
