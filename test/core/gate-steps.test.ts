import { expect, test } from "vitest";
import {
  callsOf,
  type Guard,
  gatingOf,
  guardOf,
  keyOf,
  outline,
  type Source,
} from "../../src/core/action/gate-steps.ts";

const ROOT: Source = { repository: "acme/app", revision: "c", path: ".github/workflows/a.yml" };
const GATE = "{ uses: acme/countersign@v1, with: { countersign-url: x } }";

function guard(jobs: string, others: Record<string, string> = {}): Guard {
  const outlines = new Map([[keyOf(ROOT), outline(`jobs: ${jobs}`, ROOT, ROOT)]]);
  for (const jobs of outlines.values()) {
    for (const source of callsOf(jobs).filter((one) => !outlines.has(keyOf(one))))
      outlines.set(keyOf(source), outline(others[keyOf(source)] ?? "", source, ROOT));
  }
  return guardOf(ROOT, outlines);
}

test("the gate is found beside a job or a step that cannot be read", () => {
  const jobs =
    "{ empty: null, odd: { steps: 1 }, d: { steps: [null, { uses: a/b@v1, with: { Countersign-URL: x } }] } }";
  expect(guard(jobs).gated).toBe(true);
});

test.for([
  ["./.github/workflows/b.yml", "acme/app/.github/workflows/b.yml@c"],
  ["other/shared/.github/workflows/b.yml@v2", "other/shared/.github/workflows/b.yml@v2"],
] as const)("a call of %s is a gate step only if that workflow has one", ([uses, key]) => {
  const jobs = `{ call: { uses: "${uses}" } }`;
  expect(guard(jobs, { [key]: `jobs: { a: { steps: [${GATE}] } }` })).toMatchObject({ gated: true, unread: false });
  expect(guard(jobs, { [key]: "jobs: { a: { steps: [{ run: x }] } }" })).toMatchObject({ gated: false, unread: false });
  expect(guard(jobs)).toMatchObject({ gated: false, unread: true });
});

test.for([
  ["./.github/actions/gate/", "acme/app/.github/actions/gate@c"],
  ["acme/actions/gate@v1", "acme/actions/gate@v1"],
] as const)("the action %s can wrap the gate", ([uses, key]) => {
  const action = `runs: { using: composite, steps: [${GATE}] }`;
  expect(guard(`{ a: { steps: [{ uses: "${uses}" }] } }`, { [key]: action }).gated).toBe(true);
});

test("a workflow that calls itself has no gate step", () => {
  expect(guard("{ a: { uses: ./.github/workflows/a.yml } }").gated).toBe(false);
});

const GUARDED = `{ a: { steps: [{ uses: actions/checkout@v5 }, ${GATE}, { run: deploy }, { run: notify, if: failure() }] } }`;

test.for([
  ["is the reviewed one", GUARDED, false],
  [
    "has other steps behind the gate",
    `{ a: { steps: [${GATE}, { run: x, if: success() }] }, b: { needs: a, steps: [{ run: y }] } }`,
    false,
  ],
  ["tolerates the gate's failure", `{ a: { steps: [${GATE.replace("{", "{ continue-on-error: true,")}] } }`, true],
  ["has a step that always runs", `{ a: { steps: [${GATE}, { run: deploy, if: always() }] } }`, true],
  [
    "has a later job that always runs",
    `{ a: { steps: [${GATE}] }, b: { needs: a }, c: { needs: [b], if: "!cancelled()" } }`,
    true,
  ],
  ["deploys when the gate fails", `{ a: { steps: [${GATE}, { run: deploy, if: failure() }] } }`, true],
  ["deploys before the gate", `{ a: { steps: [{ run: deploy }, ${GATE}] } }`, true],
  ["deploys beside the gate", `{ a: { steps: [${GATE}] }, b: { steps: [{ run: deploy }] } }`, true],
] as const)("whether a workflow that %s goes on without a grant", ([, jobs, goesOn]) => {
  expect(gatingOf(guard(jobs), guard(GUARDED)).goesOn).toBe(goesOn);
});

test("a copy of a gated workflow that is past a limit counts as going on without its gate", () => {
  const jobs = `{ a: { steps: [${GATE}] } }`;
  const padded = guard(`${jobs}${"\n".repeat(50_000)}`);
  expect(gatingOf(padded, guard(jobs))).toEqual({ required: true, reachable: true, goesOn: true, unheld: true });
});
