import type { Tool } from "../model/policies.ts";
import { AGENT } from "../model/said.ts";
import type { Dice } from "./dice.ts";
import type { Act, History, Step } from "./history.ts";

const tool = (d: Dice): Tool => d.weighted([5, "db.insert"], [3, "db.update"], [1, "db.select"], [1, "db.drop"]);

const again = (d: Dice, tool: Tool): Step[] => [
  d.awaited({ kind: "call", tool, by: d.weighted([8, AGENT], [1, "agent2[bot]"]) }),
  d.step({ kind: "claim-call" }),
];

const disturbance = (d: Dice): Act =>
  d.pick<Act>(
    { kind: "answer-call", by: d.approver(), how: "deny" },
    { kind: "answer-call", by: "reviewer", how: "revoke" },
    { kind: "answer-call", by: "reviewer", how: "edit" },
    { kind: "toggle-write", of: "reviewer" },
    { kind: "set-policy", policy: d.pick("stricter", "elsewhere") },
    { kind: "wait", minutes: 61 },
    { kind: "report-call" },
  );

/** A call is approved and made, something may come between, and it is made again. */
function repeated(d: Dice): Step[] {
  const name = tool(d);
  const givers = name === "db.update" ? ["reviewer", d.weighted([3, "reviewer2"], [1, "maintainer"])] : ["reviewer"];
  return [
    d.awaited({ kind: "call", tool: name, by: AGENT }),
    ...givers.map((by) => d.awaited({ kind: "answer-call", by, how: d.weighted([2, "session"], [1, "approve"]) })),
    d.awaited({ kind: "claim-call" }),
    ...(d.chance(5) ? [d.step(disturbance(d), { until: "settled" })] : []),
    ...again(d, name),
  ];
}

/** Calls have an issue of their own, so they follow whatever else a history has, and meet what that has left behind. */
export function withCalls(d: Dice, { setup, steps }: History): History {
  const more = d.pick([], again(d, tool(d)), [d.step(disturbance(d)), ...again(d, "db.insert")]);
  return {
    setup: { ...setup, features: [...setup.features, "calls"], terms: { ...setup.terms, namesCalls: true } },
    steps: [...steps, ...repeated(d), ...more],
  };
}
