import { expect } from "vitest";
import type { Cast } from "../../src/sandbox/script/create-cast.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { cost } from "../support/cost.ts";
import { newOrganization, setRuleset } from "../support/organization.ts";
import { makeKey } from "../support/ssh-keys.ts";
import { approvedProposal, EDIT, expectCheck, expectRefused, POLICY, story } from "../support/world.ts";

const APP = 4242;
const LAX = "approvals: { low: 0, moderate: 0 }\ncriteria: [{ id: all, paths: ['**'] }]\n";
const NO_RULES = {
  required_status_checks: null,
  required_pull_request_reviews: null,
  enforce_admins: false,
  restrictions: null,
};

const unprotect = (organization: Cast) => setRuleset(organization, { enforcement: "disabled" });
const protect = (organization: Cast) => setRuleset(organization, { enforcement: "active" });

const requireClassic = ({ maintainer }: Cast, fields: object) =>
  maintainer.send("PUT", "/branches/main/protection", { ...NO_RULES, ...fields });

const classicCheck = (app_id: number) => ({
  required_status_checks: { strict: false, checks: [{ context: "countersign", app_id }] },
});

async function expectUnguarded(pull: PullRequest): Promise<void> {
  expect((await expectCheck(pull, "failure", "policy-invalid")).summary).toContain("countersign protect acme/.github");
}

story.for([LAX, "mode: observe\n", "trusted: ['agent[bot]']\n", "branches: [other]\n"])(
  "what the agent writes into an unprotected .github repository is not obeyed: %j",
  async (policy, { world }) => {
    const organization = await newOrganization(world);
    await unprotect(organization);

    await organization.agent.push("main", { [POLICY]: policy });

    await expectUnguarded(await world.agent.propose("work", EDIT));
    await expectCheck(await world.reviewer.propose("mine", { "a.md": "a" }), "success", "not-governed");
  },
);

story("nor does it count later as the last valid policy", async ({ world }) => {
  const organization = await newOrganization(world, "outsiders: pass\ntrusted: ['agent[bot]']\n");
  await unprotect(organization);
  await world.agent.propose("work", EDIT);

  await world.maintainer.push("main", { [POLICY]: "aprovers: {}\n" });

  await expectCheck(await world.agent.propose("more", { "a.md": "a" }), "failure", "policy-invalid");
});

story("a review does not guard keys, and whoever has one is governed all the same", async ({ world }) => {
  const organization = await newOrganization(world, `approvers: { keys: { reviewer: ["${makeKey().line}"] } }\n`);
  await setRuleset(organization, reviewRule(1));
  const pull = await world.reviewer.propose("mine", EDIT);
  await expectUnguarded(pull);

  await setRuleset(organization, checkRule(APP));
  await world.recover();
  await expectCheck(pull, "action_required", "approval-needed");
});

story("the sweep follows the protection, and an approval outlasts the gap", async ({ world }) => {
  const organization = await newOrganization(world, "agents: { robot: { users: [reviewer2], branches: [r/**] } }\n");
  const { pull } = await approvedProposal(world);

  await unprotect(organization);
  await world.recover();
  await expectUnguarded(pull);

  await protect(organization);
  await world.recover();
  await expectCheck(pull, "success", "authorized");
});

story.for<[string, (organization: Cast) => Promise<unknown>, boolean]>([
  [
    "classic protection that requires a review",
    (one) => requireClassic(one, { required_pull_request_reviews: {} }),
    true,
  ],
  ["classic protection with the pinned check", (one) => requireClassic(one, classicCheck(APP)), true],
  ["classic protection with the check from any app", (one) => requireClassic(one, classicCheck(-1)), false],
  ["a ruleset with the check from another app", (one) => setRuleset(one, checkRule(15368)), false],
  ["a ruleset with the check from anyone", (one) => setRuleset(one, checkRule()), false],
  ["a ruleset that requires a review", (one) => setRuleset(one, reviewRule(1)), true],
  ["a ruleset that requires only a pull request", (one) => setRuleset(one, reviewRule(0)), false],
])("under %s, whether it is obeyed", async ([, change, obeyed], { world }) => {
  const organization = await newOrganization(world, LAX);
  await unprotect(organization);
  await change(organization);

  const pull = await world.agent.propose("work", EDIT);

  await (obeyed ? expectCheck(pull, "success", "authorized") : expectUnguarded(pull));
});

function checkRule(integration_id?: number): object {
  const required_status_checks = [{ context: "countersign", integration_id }];
  const parameters = { required_status_checks, strict_required_status_checks_policy: false };
  return { enforcement: "active", rules: [{ type: "required_status_checks", parameters }] };
}

function reviewRule(required_approving_review_count: number): object {
  const parameters = {
    required_approving_review_count,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };
  return { enforcement: "active", rules: [{ type: "pull_request", parameters }] };
}

story("the guard costs a push nothing, and the sweep sees a classic check lose its pin", async ({ world }) => {
  const organization = await newOrganization(world, "expires: { pull_request: 2d }\n");
  await unprotect(organization);
  await requireClassic(organization, classicCheck(APP));
  const pull = await world.agent.propose("work", EDIT);

  const requests = await cost(world, () => world.agent.push("work", { "src/limits.ts": "export {};\n" }));
  expect(requests, requests.join()).toHaveLength(3);

  await requireClassic(organization, classicCheck(-1));
  await world.recover();
  await expectUnguarded(pull);
});

story.for([
  ["empties", "{}\n"],
  ["deletes", null],
] as const)("an account that it names stays governed when the agent %s it", async ([, edit], { world }) => {
  const organization = await newOrganization(world, "agents: { robot: { users: [reviewer2] } }\n");
  await unprotect(organization);
  await expectUnguarded(await world.reviewer2.propose("first", EDIT));

  await organization.agent.push("main", { [POLICY]: edit });

  await expectUnguarded(await world.reviewer2.propose("second", { "a.md": "a" }));
});

story("deleting a policy that was obeyed gives the defaults only once the branch is guarded", async ({ world }) => {
  const organization = await newOrganization(world, "approvers: { permission: admin }\n");
  const pull = await world.agent.propose("work", EDIT);
  await unprotect(organization);

  await organization.agent.push("main", { [POLICY]: null });
  await expectUnguarded(pull);

  await protect(organization);
  await world.reviewer.comment(pull, "/countersign");
  await expectCheck(pull, "action_required", "approval-needed");
});

story("deleting one that never counted for anything gives the defaults back", async ({ world }) => {
  const organization = await newOrganization(world, LAX);
  await unprotect(organization);
  const pull = await world.agent.propose("work", EDIT);

  await organization.maintainer.push("main", { [POLICY]: null });

  await expectCheck(pull, "action_required", "approval-needed");
});

story("a pull request that gives the repository its own policy is a way out", async ({ world }) => {
  const organization = await newOrganization(world, "approvers: { users: [outsider] }\ngovern: everyone\n");
  await unprotect(organization);
  const waiting = await world.agent.propose("work", EDIT);
  const own = await world.agent.propose("own", { [POLICY]: "expires: { pull_request: 2d }\n" });
  const { linesToCopy } = await own.check();

  await expectRefused(own, await world.outsider.comment(own, linesToCopy), "write permission");
  await world.reviewer.comment(own, linesToCopy);
  await world.agent.merge(own);

  await expectCheck(waiting, "action_required", "approval-needed");
  expect(JSON.stringify(await own.comments())).not.toMatch(/bypass/i);
});
