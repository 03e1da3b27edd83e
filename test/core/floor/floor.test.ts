import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkRestated } from "../../../src/audit/check-restated.ts";
import { effectivePolicy } from "../../../src/cli/policy-file.ts";
import type { PullRequestAction } from "../../../src/core/action/pull-request-action.ts";
import { digest } from "../../../src/core/digest.ts";
import { WireFacts, WireVerdict } from "../../../src/core/ledger/wire-decision.ts";
import { WireContract } from "../../../src/core/ledger/wire-documents.ts";
import { bearsOn, editBetween, involvedIn } from "../../../src/core/policy/bearing.ts";
import { saidOnce } from "../../../src/core/policy/origin.ts";
import type { Policy } from "../../../src/core/policy/policy.ts";
import { mayCarryOver } from "../../../src/core/provenance/updates.ts";
import { atOnce } from "../../../src/core/steps.ts";
import { newProposal } from "../../../src/core/thread/state.ts";
import { decide } from "../../../src/core/verdict/decide.ts";
import { modified, policyOf } from "../examples.ts";
import { APPROVERS, file, laxFile, MAY, proposal, VALUES } from "./drawn.ts";
import { factsOf, letThrough } from "./let-through.ts";

const RUNS = Number(process.env.FLOOR_RUNS ?? 500);
const proposals = fc.array(proposal, { minLength: 12, maxLength: 12 });
const own = fc
  .tuple(fc.oneof(file, laxFile), fc.constantFrom("organization", undefined))
  .map(([values, base]) => ({ ...values, extends: base }));

/** The two files as the offline commands read them. */
function join(organization: object, repository: object): { floor: Policy; policy: Policy } {
  const text = JSON.stringify({ ...organization, required: true });
  const floor = policyOf(text);
  const shared = { name: "floor", file: Buffer.from(text), policy: floor };
  const parsed = effectivePolicy(Buffer.from(JSON.stringify(repository)), shared);
  // Each is valid alone, but they can give one key to two accounts.
  fc.pre("policy" in parsed);
  return { floor, policy: parsed.policy };
}

function counter(): { counts: Map<string, number>; count(name: string): void } {
  const counts = new Map<string, number>();
  return { counts, count: (name) => void counts.set(name, (counts.get(name) ?? 0) + 1) };
}

test("policies are drawn over every key", () => {
  const { properties } = JSON.parse(readFileSync(new URL("../../../countersign.schema.json", import.meta.url), "utf8"));
  const keys = (of: object): string[] => Object.keys(of).sort();

  expect(keys({ ...VALUES, extends: 1, required: 1 })).toEqual(keys(properties));
  expect(keys(APPROVERS)).toEqual(keys(properties.approvers.properties));
  expect(keys(MAY)).toEqual(keys(properties.agents.additionalProperties.properties.may.properties));
});

test("nothing passes under a floor that the floor alone would refuse", () => {
  const { counts, count } = counter();
  const property = fc.property(file, own, proposals, (organization, repository, drawn) => {
    const { floor, policy } = join(organization, repository);
    const lone = policyOf(JSON.stringify({ ...repository, extends: undefined }));
    for (const one of drawn) {
      // The floor alone would have refused the `/allow` of someone who is not among its approvers.
      const allow = one.allow?.only === "repository" ? undefined : one.allow;
      const [required, wished] = [letThrough(floor, { ...one, allow }), letThrough(lone, one)];
      for (const [way, passes] of Object.entries(letThrough(policy, one))) {
        if (passes && !required[way]) throw new Error(`${way} passes`);
        if (passes && policy.mode === "enforce") count(`${way} passes`);
        if (wished[way] && !required[way]) count(`${way} is held by the floor`);
        if (required[way] && !passes && floor.mode === "enforce") count(`${way} is held by the repository`);
      }
    }
  });

  fc.assert(property, { seed: 1, numRuns: RUNS, endOnFailure: true });

  // Each of the six ways has passed, been held by the floor, and been held by the repository.
  expect([...counts.keys()].sort()).toHaveLength(6 * 3);
});

test("no approval is carried over a change that only the floor makes CRITICAL", () => {
  const carrying = { carry_over: "clean-merge" };
  const { policy } = join({ ...carrying, risk: [{ class: "critical", paths: ["infra"] }] }, carrying);
  const carries = (path: string): boolean => {
    const action: PullRequestAction = {
      v: 1,
      kind: "pull_request",
      base: "refs/heads/main",
      changes: [modified(path)],
    };
    return atOnce(mayCarryOver(policy, action, action));
  };

  expect([carries("src/a.ts"), carries("infra/a.tf")]).toEqual([true, false]);
});

test("a repository that only extends the floor asks for what the floor does, and says each thing once", () => {
  const property = fc.property(file, proposals, (organization, drawn) => {
    const { floor, policy } = join(organization, { extends: "organization" });
    for (const one of drawn.map((any) => ({ ...any, allow: any.allow && { only: undefined } }))) {
      expect(letThrough(policy, one)).toEqual(letThrough(floor, one));
      expect(decide(factsOf(policy, one)).shortfalls).toEqual(saidOnce(decide(factsOf(floor, one)).shortfalls));
    }
  });

  fc.assert(property, { seed: 2, numRuns: RUNS / 10, endOnFailure: true });
});

test("a verdict under a floor replays from what the ledger keeps", () => {
  const stored = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  const property = fc.property(file, own, proposals, (organization, repository, drawn) => {
    const { policy } = join(organization, repository);
    for (const one of drawn.slice(0, 3)) {
      const { action, contract, ...facts } = factsOf(policy, one);
      const kept = WireFacts.parse(stored({ ...facts, contract: digest(contract) }));
      const replayed = decide({ ...kept, action, contract: WireContract.parse(stored(contract)) });
      expect(replayed).toEqual(WireVerdict.parse(stored(decide({ ...facts, action, contract }))));
    }
  });

  fc.assert(property, { seed: 3, numRuns: RUNS / 10, endOnFailure: true });
});

test("an edit of the floor that keeps a revision changes no outcome, and verify accepts it", () => {
  const { counts, count } = counter();
  const keys = fc.constantFrom(...(Object.keys(VALUES) as (keyof typeof VALUES)[]));
  const property = fc.property(file, file, keys, own, proposals, (organization, other, key, repository, drawn) => {
    const before = join(organization, repository).policy;
    const after = join({ ...organization, [key]: other[key] }, repository).policy;
    if (digest(before) === digest(after)) return;
    for (const one of drawn) {
      const [was, now] = [factsOf(before, one), factsOf(after, one)];
      const edit = editBetween(was.contract.policy, now.contract.policy);
      const { author, pushers, traces, answers, owner } = one;
      // Whether a code owner has been listed as an agent is asked apart.
      const hands = { pushers, approvals: [...answers, { by: owner }], provenance: { traces } };
      const involved = involvedIn({ ...newProposal("1", author), ...hands } as never);
      const kept = edit !== null && !atOnce(bearsOn(edit, one.action, involved));
      count(kept ? "kept" : "voided");
      if (!kept) continue;
      expect(letThrough(after, one)).toEqual(letThrough(before, one));
      checkRestated(was.contract, now.contract, [one.action]);
    }
  });

  fc.assert(property, { seed: 4, numRuns: RUNS / 4, endOnFailure: true });

  expect(Math.min(counts.get("kept") ?? 0, counts.get("voided") ?? 0)).toBeGreaterThan(20);
});
