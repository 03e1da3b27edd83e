import { expect, test } from "vitest";
import type { Digest, Oid } from "../../src/core/ids.ts";
import type { PolicySource } from "../../src/core/policy/in-force.ts";
import { DEFAULT_POLICY, policySchema } from "../../src/core/policy/policy.ts";
import { readPolicy } from "../../src/engine/policy/read-policy.ts";
import { githubPort } from "../../src/github/port.ts";
import { carryOutWrites } from "../../src/store/commit.ts";
import { statePort } from "../../src/store/port.ts";
import { savePolicy } from "../../src/store/repositories.ts";
import { openTestStore } from "../store/open-test-store.ts";
import { mockGitHub } from "./mock-github.ts";

const { github } = mockGitHub();

/** An organization whose policy is gone from a branch with these rules. */
const source = (apps: number[] | null): PolicySource => ({
  defaultBranch: { name: "main", tip: "a".repeat(40) as Oid },
  file: null,
  shared: { id: 9, file: null, guard: { branch: "main", review: false, apps, classic: false } },
});

/** The store as version 0.1.0 left it, which obeyed an organization's policy whatever guarded it. */
async function upgraded(written: object) {
  const { db } = await openTestStore();
  const parsed = { policy: policySchema.parse(written) };
  await savePolicy(db, 1, { source: "0".repeat(64) as Digest, origin: "organization", parsed }, 1);
  const commit = (writes) => carryOutWrites({ db, repository: 1, now: 2 }, writes);
  return { github: githubPort(github), state: statePort(db, 1), commit, repository: 1, appId: 7, now: () => 2 };
}

test("of an unguarded policy that was obeyed before the upgrade, only what it governs is kept", async () => {
  const agents = { robot: { users: [5], branches: ["r/**", "!r/mine"] } };
  const gate = await upgraded({
    mode: "observe",
    branches: ["x"],
    approvers: { users: [6] },
    govern: "everyone",
    agents,
  });

  const { policy, invalid } = await readPolicy(gate, source([]), 2);

  expect(invalid).toMatchObject({ unguarded: "acme/.github" });
  expect({ ...policy, agents: Object.values(policy.agents) }).toEqual({
    ...DEFAULT_POLICY,
    govern: "everyone",
    agents: [{ users: [5], branches: ["r/**"] }],
  });
  expect((await gate.state.loadPolicy()).lastValid).toEqual(policy);
});

test("rules that GitHub would not list are taken neither for a guard nor for none", async () => {
  await expect(readPolicy(await upgraded({}), source(null), 2)).rejects.toThrow(
    "did not list the rules of acme/.github",
  );
});
