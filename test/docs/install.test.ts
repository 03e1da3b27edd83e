import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { planRulesets, rulesetTargets } from "../../src/install/plan-ruleset.ts";
import { EVENTS } from "../../src/server/webhooks/read-notices.ts";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const { paths, components } = JSON.parse(read("node_modules/@octokit/openapi/generated/api.github.com.json"));

it("gives a ruleset that GitHub's schema accepts, that protect would create, and that pins the check to the App", () => {
  const ruleset = JSON.parse(/```json\n(.*?)```/s.exec(read("docs/install.md"))?.[1] ?? "");
  const { schema } = paths["/repos/{owner}/{repo}/rulesets"].post.requestBody.content["application/json"];
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
  const validate = ajv.compile({ ...schema, components });
  validate(ruleset);
  expect(validate.errors).toBeNull();
  const nothing = { defaultBranch: "main", rulesets: [], queues: [], needsReview: false };
  expect(planRulesets(rulesetTargets(DEFAULT_POLICY), nothing, 123456)).toEqual([ruleset]);
  expect(ruleset.rules[0].parameters.strict_required_status_checks_policy).toBe(true);

  const [check] = ruleset.rules[0].parameters.required_status_checks;
  expect(check).toEqual({ context: "countersign", integration_id: 123456 });
  check.integration_id = "123456";
  expect(validate(ruleset)).toBe(false);
});

it("points to an app.yml whose permissions exist and whose events the server uses", () => {
  const app = parse(read("app.yml"));
  for (const [name, access] of Object.entries(app.default_permissions)) {
    expect(components.schemas["app-permissions"].properties[name].enum).toContain(access);
  }
  // GitHub sends installation events to every App, and they cannot be subscribed to.
  expect(app.default_events.toSorted()).toEqual(EVENTS.filter((name) => !name.startsWith("installation")).toSorted());
});
