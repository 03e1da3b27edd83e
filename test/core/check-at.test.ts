import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import {
  checkAlone,
  checkAt,
  departureFrom,
  executionVerdict,
  groupVerdict,
  groupWaits,
} from "../../src/core/verdict/check-at.ts";
import type { Mode, Standing, StandingVerdict } from "../../src/core/verdict/standing.ts";
import { OUTCOMES, passes, type ReasonCode, SEVERITY, verdictOf } from "../../src/core/verdict/verdict.ts";

const SEEDED = { seed: 11, numRuns: 2000 };
const [HEAD, OTHER] = ["a", "b"].map((digit) => digit.repeat(40) as Oid) as [Oid, Oid];

const because = (code: ReasonCode, mode: Mode = "enforce"): StandingVerdict => ({
  kind: "decided",
  reasons: [code],
  mode,
});
const at = (number: number, verdict: StandingVerdict, sharing?: Standing["sharing"]) => ({
  number,
  live: true,
  standing: { verdict, sharing },
});
const gone = (number: number, verdict: StandingVerdict) => ({ ...at(number, verdict), live: false });
const GREEN = because("authorized");
const WAITING = because("approval-needed");

describe("a standing with its place to itself", () => {
  test.for<[string, StandingVerdict, string]>([
    ["an approved pull request", GREEN, "success"],
    ["one that waits", WAITING, "action_required"],
    [
      "one that waits and is denied",
      { kind: "decided", reasons: ["approval-needed", "denied"], mode: "enforce" },
      "failure",
    ],
    ["one that cannot be evaluated", because("cannot-evaluate"), "failure"],
    ["one with no reason at all", { kind: "decided", reasons: [], mode: "observe" }, "failure"],
    ["a denied one in observe mode", because("denied", "observe"), "neutral"],
    ["an approved one in observe mode", because("authorized", "observe"), "neutral"],
    ["a person's in observe mode", because("not-governed", "observe"), "success"],
    ["a bot's run that was recorded", { kind: "noted" }, "neutral"],
    ["a dispatch that was used", executionVerdict({ stage: "consumed", fate: null }), "success"],
    ["one whose thread was closed", executionVerdict({ stage: "ended", fate: { kind: "closed" } }), "failure"],
    [
      "one that waits",
      executionVerdict({ stage: "pending", fate: null }, verdictOf([{ code: "approval-needed", uncounted: [] }])),
      "action_required",
    ],
  ])("%s", ([, verdict, conclusion]) => {
    expect(checkAt([at(1, verdict)])).toMatchObject({ conclusion, shared: [] });
  });

  test("a dispatch whose ref moved as it was sent says that its digest no longer matches", () => {
    const verdict = executionVerdict({ stage: "ended", fate: { kind: "drifted", run: 1, commit: HEAD } });
    expect(checkAlone(verdict)).toEqual({ conclusion: "failure", reasons: ["digest-mismatch"] });
  });
});

describe("a head that pull requests share", () => {
  const insider = (since: number, base = "main") => ({ base, since, outsider: false });
  const outsider = (since: number, base = "main") => ({ base, since, outsider: true });

  test("fails for all while one waits, and names them", () => {
    expect(checkAt([at(1, WAITING), at(2, GREEN)])).toMatchObject({
      conclusion: "failure",
      reasons: ["shared-head", "approval-needed"],
      speaker: { number: 1 },
      shared: [1, 2],
    });
  });

  test("is not held back by one that has left it", () => {
    expect(checkAt([gone(1, { kind: "left", how: "closed" }), at(2, GREEN)])?.conclusion).toBe("success");
  });

  test.for([
    ["gives way to an earlier one", [at(1, GREEN, insider(5)), at(2, WAITING, outsider(1))], "success"],
    [
      "gives way to an insider's that had the commit first",
      [at(1, WAITING, outsider(9)), at(2, GREEN, insider(5))],
      "success",
    ],
    ["counts if it came first", [at(1, WAITING, outsider(1)), at(2, GREEN, insider(5))], "failure"],
    [
      "counts if it lands on another branch",
      [at(1, GREEN, insider(1)), at(2, WAITING, outsider(5, "release"))],
      "failure",
    ],
  ] as const)("an outsider's pull request %s", ([, standings, conclusion]) => {
    expect(checkAt([...standings])?.conclusion).toBe(conclusion);
  });
});

describe("a place that was left", () => {
  const place = { commit: HEAD, name: "countersign" };
  const merged = { ...place, state: "MERGED", several: false } as const;

  test.for([
    ["closed", { ...merged, state: "CLOSED" }, GREEN],
    ["moved", { ...merged, state: "OPEN", commit: OTHER }, GREEN],
    ["moved", { ...merged, commit: OTHER }, GREEN],
    ["retargeted", { ...merged, state: "OPEN", name: "countersign/other-base" }, GREEN],
    ["retargeted", { ...merged, name: "countersign/other-base" }, GREEN],
    ["merged", { ...merged, several: true }, GREEN],
    ["merged", { ...merged, several: true }, because("denied", "observe")],
  ] as const)("loses its green when its pull request was %s (%#)", ([how, now, verdict]) => {
    expect(departureFrom(place, verdict, now)).toBe(how);
    expect(checkAt([gone(1, { kind: "left", how })])?.conclusion).toBe(
      how === "closed" ? "failure" : "action_required",
    );
  });

  test("keeps the green that was merged, where no other gated branch could take it", () => {
    expect(departureFrom(place, GREEN, merged)).toBeNull();
    expect(checkAt([gone(1, GREEN)])).toBeNull();
  });

  test("keeps the red of a merge that went round the gate", () => {
    expect(departureFrom(place, WAITING, { ...merged, several: true })).toBeNull();
  });
});

function groupOf(verdicts: StandingVerdict[], { missing = 0, stray = false, mode = "enforce" as Mode } = {}) {
  const members = Array.from({ length: verdicts.length + missing }, (_, index) => ({ number: index + 1, head: HEAD }));
  const found = verdicts.map((verdict, index) => at(index + 1, verdict));
  return groupVerdict({ members, stray: stray ? ["deploy.sh"] : [], mode }, found);
}

describe("a merge group", () => {
  test.for([
    [
      "passes when all its members do",
      groupOf([GREEN, because("not-governed")]),
      "success",
      ["authorized", "not-governed"],
    ],
    ["gives only the reasons that hold it back", groupOf([GREEN, WAITING]), "action_required", ["approval-needed"]],
    ["fails if it holds other changes", groupOf([GREEN], { stray: true }), "failure", ["digest-mismatch"]],
    [
      "fails for one member while another is missing",
      groupOf([because("denied")], { missing: 1 }),
      "failure",
      ["denied"],
    ],
    [
      "only reports other changes in observe mode",
      groupOf([because("denied", "observe")], { stray: true, mode: "observe" }),
      "neutral",
      ["digest-mismatch", "denied"],
    ],
  ] as const)("%s", ([, verdict, conclusion, reasons]) => {
    expect(verdict && checkAlone(verdict)).toEqual({ conclusion, reasons });
    expect(groupWaits(verdict)).toBe(passes(conclusion));
  });

  test("has no verdict, and waits, while a member is missing and none refuses", () => {
    expect([groupOf([GREEN], { missing: 1 }), groupOf([], { missing: 1 })]).toEqual([null, null]);
    expect(groupWaits(null)).toBe(true);
  });
});

describe("whatever stands at a commit", () => {
  const modes = fc.constantFrom<Mode>("enforce", "observe");
  const codes = fc.oneof(
    fc.constantFrom<ReasonCode>("authorized", "not-governed"),
    fc.constantFrom(...(Object.keys(OUTCOMES) as ReasonCode[])),
  );
  const verdicts = fc.tuple(codes, modes).map(([code, mode]) => because(code, mode));
  const sharings = fc.record({ base: fc.constantFrom("main", "release"), since: fc.nat(3), outsider: fc.boolean() });
  const crowds = fc
    .array(fc.tuple(verdicts, fc.option(sharings, { nil: undefined })), { minLength: 1, maxLength: 5 })
    .map((all) => all.map(([verdict, sharing], index) => at(2 * index + 2, verdict, sharing)));
  type One = ReturnType<typeof at>;
  const severity = (standings: One[]) => SEVERITY[checkAt(standings)?.conclusion ?? "success"];
  const refuses = ({ standing }: One) => !passes(checkAlone(standing.verdict).conclusion);

  test("the check passes only if each that refuses is an outsider's, and one that passes lands on its branch", () => {
    fc.assert(
      fc.property(crowds, (all) => {
        const check = checkAt(all);
        expect(check).not.toBeNull();
        if (check && !passes(check.conclusion)) return void expect(all.some(refuses)).toBe(true);
        for (const { sharing } of all.filter(refuses).map(({ standing }) => standing)) {
          expect(sharing?.outsider).toBe(true);
          expect(all.some((one) => !refuses(one) && one.standing.sharing?.base === sharing?.base)).toBe(true);
        }
      }),
      SEEDED,
    );
  });

  test("one more never makes it greener, unless an outsider's gives way to it", () => {
    fc.assert(
      fc.property(crowds, fc.nat(5), verdicts, sharings, (all, position, verdict, sharing) => {
        fc.pre(!all.some(({ standing }) => standing.sharing?.outsider && standing.sharing.base === sharing.base));
        const more = all.toSpliced(position, 0, at(2 * position + 1, verdict, sharing));
        expect(severity(more)).toBeGreaterThanOrEqual(severity(all));
      }),
      SEEDED,
    );
  });

  test("an outsider who comes later to a branch's commit changes nothing", () => {
    fc.assert(
      fc.property(crowds, verdicts, (all, verdict) => {
        const base = all[0]?.standing.sharing?.base;
        fc.pre(base !== undefined);
        expect(checkAt([...all, at(99, verdict, { base, since: 9, outsider: true })])).toEqual(checkAt(all));
      }),
      SEEDED,
    );
  });

  test("their order does not change the conclusion, and once all have left nothing new passes", () => {
    fc.assert(
      fc.property(crowds, (all) => {
        expect(severity(all.toReversed())).toBe(severity(all));
        const left = checkAt(all.map((one) => ({ ...one, live: false })));
        expect(left && passes(left.conclusion)).toBe(all.some(refuses) ? false : null);
      }),
      SEEDED,
    );
  });

  test("a merge group is never greener than a member, and passes only when it is whole", () => {
    const shapes = fc.record({ missing: fc.nat(1), stray: fc.boolean(), mode: modes });
    fc.assert(
      fc.property(fc.array(verdicts, { minLength: 1, maxLength: 4 }), verdicts, shapes, (members, another, shape) => {
        const [verdict, larger] = [groupOf(members, shape), groupOf([...members, another], shape)];
        if (verdict === null) return void expect(shape.missing).toBe(1);
        const { conclusion } = checkAlone(verdict);
        for (const member of members)
          expect(SEVERITY[conclusion]).toBeGreaterThanOrEqual(SEVERITY[checkAlone(member).conclusion]);
        if (shape.missing > 0 || (shape.stray && shape.mode === "enforce")) expect(passes(conclusion)).toBe(false);
        expect(larger && SEVERITY[checkAlone(larger).conclusion]).toBeGreaterThanOrEqual(SEVERITY[conclusion]);
      }),
      SEEDED,
    );
  });
});
