import { expect, it } from "vitest";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { RepositoryConnection } from "../../src/github/connection.ts";
import { examineBots } from "../../src/install/examine-policy.ts";
import { tokenClient } from "../../src/install/read-repository.ts";
import { listen } from "../server/listen.ts";

it("leaves out built-in agents and the App itself, and never offers to trust github-actions[bot]", async () => {
  const logins = ["github-actions[bot]", "claude[bot]", "gate[bot]", "release[bot]"];
  const workflow_runs = logins.map((login, id) => ({ actor: { id, login, type: "Bot" } }));
  const push = {
    ref: "refs/heads/main",
    before: "1".repeat(40),
    after: "2".repeat(40),
    timestamp: "2026-01-01T00:00:00Z",
    activity_type: "push",
    actor: null,
  };
  const url = await listen((request, response) => {
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(request.url?.includes("/activity") ? [push] : { workflow_runs }));
  });
  const github = new RepositoryConnection(tokenClient(url, "t"), {
    id: 1,
    owner: "acme",
    name: "app",
    installation: 1,
  });

  const findings = await examineBots(
    github,
    { policy: DEFAULT_POLICY, defaultBranch: "main", existing: [] },
    "gate[bot]",
  );

  expect(findings).toMatchObject([
    { message: expect.stringMatching(/^github-actions/), fix: expect.not.stringContaining("trusted") },
    { message: expect.stringMatching(/^release/), fix: expect.stringContaining('`trusted: ["release[bot]"]`') },
  ]);
});
