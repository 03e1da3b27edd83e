import { join } from "node:path";
import { expect, test } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import type { PolicyInForce } from "../../src/core/policy/in-force.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { checkAlone, decided } from "../../src/core/verdict/check-at.ts";
import type { ReasonCode } from "../../src/core/verdict/verdict.ts";
import { reconcileGroup } from "../../src/engine/groups/reconcile-group.ts";
import type { Commit, LivePullRequest, Ports } from "../../src/engine/ports.ts";
import { placePullRequest } from "../../src/engine/publish/place.ts";
import { carryOutWrites } from "../../src/store/commit.ts";
import { openKeyFile } from "../../src/store/ledger/key-file.ts";
import { statePort } from "../../src/store/port.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { openTestStore } from "./open-test-store.ts";

const [HEAD, GROUP] = ["a", "b"].map((digit) => digit.repeat(40) as Oid) as [Oid, Oid];
const groupJob = { kind: "group", repository: 1, base: "main", commit: GROUP } as const;
const passOver = (number: number) => ({ kind: "pull-request", repository: 1, number }) as const;

/** Jobs that need nothing from GitHub, with the moment of each commit in the test's hands. */
async function jobs() {
  const { db, url } = await openTestStore();
  const key = await openKeyFile(db, { databaseUrl: url, ledgerKeyPath: join(tempFolder(), "ledger.key") });
  const state = statePort(db, 1);
  const ports = { repository: 1, state, onFailure: () => {} } as unknown as Ports;
  const commit = (writes: Commit) => carryOutWrites({ db, repository: 1, now: 0, key }, writes);
  const pass = (number: number, code: ReasonCode, siblings: number[] = []) => {
    const live = {
      number,
      state: "OPEN",
      head: HEAD,
      group: null,
      base: "main",
      defaultBranch: { name: "main" },
      siblings: siblings.map((number) => ({ number, base: "main" })),
    };
    const standing = { verdict: decided([{ code }], "enforce"), lines: [], text: { title: code, summary: code } };
    const inForce = { policy: DEFAULT_POLICY, mode: "enforce" } as PolicyInForce;
    return placePullRequest(ports, live as LivePullRequest, inForce, standing);
  };
  const reasonsOf = async (proposal: string) =>
    (await state.liveStandings(proposal)).flatMap(({ standing }) => checkAlone(standing.verdict).reasons);
  return { state, commit, pass, reasonsOf, judgeGroup: () => reconcileGroup(ports, groupJob) };
}

async function approvedGroup() {
  const all = await jobs();
  const members = [1, 2].map((number) => ({ number, head: HEAD }));
  for (const { number } of members) await all.commit(await all.pass(number, "authorized"));
  await all.commit([
    ["group", { commit: GROUP, base: "main", check: "countersign", mode: "enforce", members, stray: [] }],
  ]);
  return { ...all, groupReasons: () => all.reasonsOf(`1/group/${GROUP}`) };
}

test("a group does not pass on a member that was denied while the group was judged", async () => {
  const { state, commit, pass, judgeGroup, groupReasons } = await approvedGroup();
  const passing = await judgeGroup();
  await commit(await pass(1, "denied"));
  await commit(passing);
  expect(await groupReasons()).toEqual([]);
  expect(await state.anyQueued([groupJob])).toBe(true);

  await commit(await judgeGroup());
  expect(await groupReasons()).toEqual(["denied"]);
});

test.for([
  ["a green waits", "authorized", []],
  ["a refusal goes ahead", "denied", ["denied"]],
] as const)("when a member's pass comes due while its group is judged, %s", async ([, code, reasons]) => {
  const { commit, pass, judgeGroup, groupReasons } = await approvedGroup();
  await commit(await pass(1, code));
  const writes = await judgeGroup();
  await commit([["due", [passOver(1)]], ...writes]);
  expect(await groupReasons()).toEqual(reasons);
});

test("a group passes when nothing came between", async () => {
  const { commit, judgeGroup, groupReasons } = await approvedGroup();
  await commit(await judgeGroup());
  expect(await groupReasons()).toEqual(["authorized"]);
});

test("a pass holds the check shut for an unread sibling, and not for one that was read meanwhile", async () => {
  const { state, commit, pass, reasonsOf } = await jobs();
  const first = await pass(1, "authorized", [2, 3]);
  await commit(await pass(2, "authorized"));
  await commit(first);
  expect([await reasonsOf("1/pull/2"), await state.anyQueued([passOver(2)])]).toEqual([["authorized"], false]);
  expect([await reasonsOf("1/pull/3"), await state.anyQueued([passOver(3)])]).toEqual([["cannot-evaluate"], true]);
});
