/** Makes one answer of those of a policy's two layers. Each only ever adds to what the other asks. */

import type { Account } from "../ids.ts";
import { saidOnce } from "../policy/origin.ts";
import { each, type Steps } from "../steps.ts";
import { allowPatterns } from "./allow-patterns.ts";
import type { Assessment, Item, Judged } from "./assessment.ts";
import { higher } from "./risk.ts";
import { type Reason, type Verdict, verdictOf } from "./verdict.ts";

export function* bothAssessments(floor: Assessment, top: Assessment): Steps<Assessment> {
  const [beyond, owned] = [new Set<Judged>(), new Set<Judged>()];
  for (const layer of [floor, top]) {
    yield* each(layer.overreach, (one) => beyond.add(one));
    yield* each(layer.owned, (one) => owned.add(one));
  }
  const sum = { items: [] as Item[], overreach: [] as Judged[], owned: [] as Item[] };
  const both = <T extends Judged>(required: T, own: T): T => {
    const uncovered = beyond.has(required) || beyond.has(own);
    const one = {
      ...own,
      class: higher(required.class, own.class),
      rules: [...required.rules, ...own.rules],
      criterion: uncovered ? null : (own.criterion ?? required.criterion),
      forbiddenTo: [...new Set([...required.forbiddenTo, ...own.forbiddenTo])],
    };
    if (uncovered) sum.overreach.push(one);
    return one;
  };
  yield* each(top.items, (own) => {
    const required = floor.items[sum.items.length] as Item;
    const item = both(required, own);
    sum.items.push(item);
    if (owned.has(required) || owned.has(own)) sum.owned.push(item);
  });
  const call = floor.call && top.call && both(floor.call, top.call);
  return {
    ...sum,
    call,
    class: higher(floor.class, top.class),
    denied: [...floor.denied, ...top.denied],
    unasked: top.unasked,
    allow: yield* allowPatterns(sum.overreach.map(({ path }) => path.text)),
    requirements: [...floor.requirements, ...top.requirements],
    ownedWorkflow: floor.ownedWorkflow ?? top.ownedWorkflow,
    layers: [floor, top],
  };
}

/** It passes only if both do. `isApprover` says whether some layer has that account among its approvers. */
export function bothVerdicts(verdicts: Verdict[], isApprover: (by: Account) => boolean): Verdict {
  const all = verdicts.flatMap(({ reasons }) => reasons);
  const grounds = all.filter((reason) => reason.code === "authorized");
  if (verdicts.every(({ outcome }) => outcome === "success")) return verdictOf([bothGrounds(grounds)]);
  const refusals = all.filter(({ code }) => code !== "authorized" && code !== "approval-needed");
  const waits = all.filter((reason) => reason.code === "approval-needed");
  const uncounted = saidOnce(waits.flatMap((reason) => reason.uncounted)).filter(
    ({ by, why }) => why !== "permission" || !isApprover(by),
  );
  const denied = refusals.some(({ code }) => code === "call-denied");
  const waiting: Reason[] = waits.length > 0 && !denied ? [{ code: "approval-needed", uncounted }] : [];
  const shortfalls = denied ? [] : saidOnce(verdicts.flatMap((verdict) => verdict.shortfalls));
  return verdictOf([...waiting, ...saidOnce(refusals)], shortfalls);
}

type Grounds = Extract<Reason, { code: "authorized" }>;

function bothGrounds(grounds: Grounds[]): Grounds {
  const bases = grounds.map(({ basis }) => basis);
  const paired = saidOnce(grounds.flatMap((one) => one.paired ?? []));
  return {
    code: "authorized",
    basis: bases.includes("approval") ? "approval" : bases.includes("criterion") ? "criterion" : "capability",
    by: saidOnce(grounds.flatMap(({ by }) => by)),
    selfApproved: grounds.some(({ selfApproved }) => selfApproved),
    ...(paired.length > 0 && { paired }),
    waived: saidOnce(grounds.flatMap(({ waived }) => waived)),
  };
}
