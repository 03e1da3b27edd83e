import { expect, test } from "vitest";
import { parsePolicy } from "../../src/core/policy/parse-policy.ts";
import { explainCall } from "../../src/core/verdict/explain-call.ts";

const POLICY = `approvals: { critical: 3 }
agents: { limited: { users: [7], may: { commands: ["terraform plan"], tools: ["db.*"], paths: [docs] } } }
calls:
  - { id: apply, commands: ["terraform apply"], approvals: 2, approvers: { teams: [acme/sre] } }
  - { id: plan, commands: ["terraform plan"] }
  - { id: status, commands: ["git status", "git push *"], approvals: 0 }
  - { id: force, commands: ["git push --force"], deny: true }
  - { id: reads, tools: [db.select, db.audit], approvals: 0 }
  - { id: database, tools: ["db.*", "!db.select"] }
  - { id: ci, files: [".github/**"] }
  - { id: docs, files: [docs], approvals: 0 }
`;

const parse = (text) => parsePolicy(Buffer.from(text));
const shell = (line, env = {}) => ({ kind: "command", argv: ["bash", "-c", line], env });
const tool = (name, ...writes) => ({ kind: "tool", name, ...(writes.length > 0 && { writes }) });

function needs(call, id = 1) {
  const { reasons, needs } = explainCall(call, { agent: { id, login: "a", bot: true }, ...parse(POLICY) }, 0);
  return [...reasons.map(({ code }) => code), ...needs.map(({ approvals }) => approvals)].join(" ");
}

test.for([
  [shell("terraform apply plan.out"), "approval-needed 1 2"],
  [shell("terraform plan"), "approval-needed 1"],
  [shell("terraform plan; rm -r /"), "approval-needed 3"],
  [shell("git status"), "authorized"],
  [shell("git status -s"), "no-criterion approval-needed 3"],
  [shell("git status", { LD_PRELOAD: "a.so" }), "no-criterion approval-needed 3"],
  [shell("git push origin"), "authorized"],
  [shell("git push origin --force"), "call-denied"],
  [{ kind: "command", argv: ["git", "push", "{{secret:A}}"], env: {} }, "call-denied"],
  [tool("db.select"), "authorized"],
  [tool("DB.Select"), "approval-needed 3"],
  [tool("db.audit"), "approval-needed 1"],
  [tool("Write", "docs/a.md"), "authorized"],
  [tool("Write", "docs/../a.md"), "no-criterion approval-needed 3"],
  [tool("Write", ".github/a.yml"), "approval-needed 1"],
  [tool("Write", "docs/a.md", ".GitHub/a.yml"), "approval-needed 3"],
])("%j needs %s", ([call, needed]) => expect(needs(call)).toBe(needed));

test.for([
  [shell("terraform plan -out a"), false],
  [shell("terraform plan && ls"), true],
  [shell("git status"), true],
  [tool("db.select"), false],
  [tool("mail.send"), true],
  [tool("Write", "docs/a.md"), false],
  [tool("Write", ".github/a.yml"), true],
])("%j is outside the capability: %s", ([call, outside]) =>
  expect(needs(call, 7).includes("no-capability")).toBe(outside),
);

test.for([
  ["{ id: a }", "needs commands, tools or files"],
  ['{ id: a, commands: ["a | b"] }', "one plain command"],
  ["{ id: a, tools: [b], deny: true, approvals: 1 }", "nobody can approve what is denied"],
  ["{ id: a, tools: [b], approvals: 0, repeat: true }", "0 asks nobody"],
  ["{ id: a, tools: [b] }, { id: A, tools: [c] }", "the same id"],
])("calls: [%s] is refused", ([entries, message]) =>
  expect(parse(`calls: [${entries}]`).problems[0].message).toContain(message),
);
