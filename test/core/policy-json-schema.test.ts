import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, it } from "vitest";
import { parse } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { parsePolicy, policyJsonSchema, SCHEMA_FILE } from "../../src/core/policy/parse-policy.ts";

const FULL = readFileSync(new URL("../fixtures/full-policy.yml", import.meta.url), "utf8");
const validate = new Ajv({ allowUnionTypes: true, validateFormats: false }).compile(JSON.parse(policyJsonSchema()));
const verdicts = (text: string) => ({
  parser: "policy" in parsePolicy(Buffer.from(text)),
  schema: validate(parse(text)),
});

it("is shipped, and current (`npm run schema` writes it)", async () => {
  expect(manifest.files).toContain(SCHEMA_FILE);
  await expect(policyJsonSchema()).toMatchFileSnapshot(`../../${SCHEMA_FILE}`);
});

it("describes every key", () => {
  const keys: [string, { description?: string }][] = [];
  JSON.parse(policyJsonSchema(), (key, value) => {
    if (key === "properties" && Object.keys(value).length > 1) keys.push(...Object.entries<object>(value));
    return value;
  });
  expect(keys.length).toBeGreaterThan(30);
  expect(keys.filter(([, { description }]) => !description).map(([key]) => key)).toEqual([]);
});

it.for([
  FULL,
  "# only a comment",
  "agents:\napprovers:\nrisk:\nobligations:\n",
  "agents:\n  copilot:\n",
  'approvals: { low: "0", high: 2 }',
  "approvers: { codeowners: yes, users: [reviewer, 12, '@agent[bot]', 'Agent[Bot]'], exclude: [] }",
  "agents: { copilot: { may: { paths: [], expires: 2027-06-30T12:00:00+02:00 } } }",
  "criteria: [{ id: 7, workflows: [deploy.yml] }]",
])("accepts, as the parser does, %j", (text) => {
  expect(verdicts(text)).toEqual({ parser: true, schema: true });
});

it.for([
  "just text",
  "aprovals: {}",
  "mode: warn",
  "branches: []",
  'branches: ["!main"]',
  "approvals: { critical: 0 }",
  "approvals: { low: 21 }",
  "approvals: { low: many }",
  "approvals: { low: 1.5 }",
  "approvers: { teams: [sre] }",
  "approvers: { users: [two words] }",
  "approvers: { codeowners: maybe }",
  "approvers: { exclude: }",
  "agents: { two words: {} }",
  "agents: { copilot: { may: { expires: 30/06/2027 } } }",
  'agents: { copilot: { may: { paths: ["!src/**"] } } }',
  "expires: { pull_request: 14 }",
  "risk: [{ paths: [a] }]",
  "risk: [{ class: high, paths: [] }]",
  'risk: [{ class: high, paths: [""] }]',
  "criteria: [{ id: a }]",
  "criteria: [{ id: a, paths: [a], changes: [rename] }]",
  "obligations: [{ id: tests }]",
  "carry_over: always",
])("rejects, as the parser does, %j", (text) => {
  expect(verdicts(text)).toEqual({ parser: false, schema: false });
});
