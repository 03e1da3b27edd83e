import { expect, test } from "vitest";
import {
  AGENT_NAMES,
  agentOfId,
  agentOfLogin,
  CODING_AGENTS,
  KNOWN_AGENTS,
  MARKED_AGENTS,
} from "../../src/core/policy/known-agents.ts";
import { agentsOfCommit } from "../../src/core/policy/marks.ts";

test("the ids that a policy gets without asking GitHub are the released ones, so its digest stays", () => {
  expect(Object.fromEntries(AGENT_NAMES)).toEqual({
    claude: 209825114,
    copilot: 198982749,
    cursor: 206951365,
    devin: 158243242,
    dependabot: 49699333,
    renovate: 29139614,
  });
  expect(Object.fromEntries(KNOWN_AGENTS)).toEqual({
    "claude[bot]": 209825114,
    copilot: 198982749,
    "copilot-swe-agent": 198982749,
    "copilot-swe-agent[bot]": 198982749,
    "cursor[bot]": 206951365,
    "devin-ai-integration[bot]": 158243242,
    "dependabot[bot]": 49699333,
    "renovate[bot]": 29139614,
  });
});

test("a coding agent's bot is known by its login or id, and other bots are not", () => {
  const logins = ["Copilot", "google-labs-jules[bot]", "dependabot[bot]", "github-actions[bot]", "claude"];
  expect(logins.map((login) => agentOfLogin(login) !== undefined)).toEqual([true, true, false, false, false]);
  expect([161369871, 49699333, 41898282].map(agentOfId)).toEqual(["jules", undefined, undefined]);
});

test("no two agents have one name", () => {
  expect(MARKED_AGENTS.size).toBe(CODING_AGENTS.length);
});

test.for(CODING_AGENTS)("each address and account of $name marks a commit as its own, and no other's", (agent) => {
  const { name, pinned, bots, users = [], domains = [], addresses = [] } = agent;
  const logins = [...Object.keys({ ...pinned, ...bots }), ...users];
  const emails = [
    ...addresses,
    ...domains.map((domain) => `noreply@${domain}`),
    ...logins.map((login) => `${login}@users.noreply.github.com`),
  ];
  expect(name).toMatch(/^[a-z][a-z\d-]*$/);
  expect(emails.map((email) => agentsOfCommit({ signatures: [{ name: "", email }], message: "" }))).toEqual(
    emails.map(() => [name]),
  );
});
