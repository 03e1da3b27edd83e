import { AGENT, OUTSIDER } from "../model/said.ts";
import type { Dice } from "./dice.ts";
import type { Act, Poison, Step, Strain } from "./history.ts";

/** After these acts something is likely to be green, or about to run. */
const GRANTS: Act["kind"][] = ["approve", "press", "approve-run", "enqueue"];

const flood = (d: Dice, times: number): Act => ({
  kind: "flood",
  pull: 0,
  by: d.pick(AGENT, AGENT, OUTSIDER, "reviewer"),
  times,
});
/** Just past one of the rates in docs/limits.md, or so near that the App's next requests pass it. */
const squeeze = (d: Dice): Act => ({
  kind: "squeeze",
  of: d.weighted([4, "both"], [1, "core"], [1, "graphql"]),
  percent: d.chance(6) ? 91 : d.pick(59, 66, 72, 81, 84, 86, 89),
});

const ONSETS: Record<Strain, (d: Dice) => Act[]> = {
  limits: (d) =>
    d.weighted<() => Act[]>(
      [8, () => [squeeze(d), flood(d, 1)]],
      [3, () => [flood(d, 8), squeeze(d), flood(d, 2)]],
      [2, () => [{ kind: "squeeze", of: d.pick("graphql", "graphql", "both"), percent: 100 }]],
      [3, () => [{ kind: "limit-comments", left: d.pick(0, 0, 1) }]],
      [1, () => [flood(d, 45)]],
    )(),
  deaths: (d) => {
    const runs = d.has("dispatches") || d.has("commands") || d.has("objectives");
    const input = d.weighted<Poison>([3, "pull"], [runs ? 4 : 0, "issue"], [2, "policy"], [1, "rights"]);
    const trial: Act = { kind: "wait", minutes: 0.2 };
    // In half of them the job is set aside before the news comes.
    return [{ kind: "poison", input, pull: 0 }, ...(d.chance(5) ? [news(d), trial, trial] : [])];
  },
};

export const STRAINS = Object.keys(ONSETS) as Strain[];

/** What may take a green away, or stop a run. */
function news(d: Dice): Act {
  const runs = d.has("dispatches") || d.has("dispatches in a pull request") || d.has("commands");
  return d.weighted<Act>(
    [8, { kind: d.pick("deny", "deny", "revoke", "cancel"), pull: 0, by: d.approver() }],
    [2, { kind: "edit", pull: 0, by: d.pusher(), edit: d.edit() }],
    [1, { kind: d.pick("detour", "push-back"), pull: 0, by: AGENT }],
    [1, { kind: d.pick("retarget", "close-and-reopen"), pull: 0 }],
    [1, { kind: "open-twin", by: AGENT, base: "main", other: 0, sameHead: true }],
    [1, { kind: "move-main", edit: d.edit() }],
    [2, { kind: "delete-comment", comment: d.pick(0, 1, 1) }],
    [2, { kind: "toggle-write", of: "reviewer" }],
    [2, { kind: "set-policy", policy: d.pick("two", "everyone") }],
    [d.has("obligations") ? 6 : 0, { kind: "test", pull: 0, result: "failure" }],
    [d.has("objectives") ? 16 : 0, d.pick<Act>({ kind: "edit-issue" }, { kind: "complete", by: d.approver() })],
    [runs ? 12 : 0, { kind: d.pick("deny-run", "revoke-run"), by: d.approver() }],
  );
}

/** Puts a strain and some bad news into any history. It lasts for a few of the history's own steps, until things settle. */
export function withStrain(d: Dice, strain: Strain, steps: Step[]): Step[] {
  const grants = steps.flatMap(({ act }, index) => (GRANTS.includes(act.kind) ? index + 1 : []));
  const at = grants.length > 0 && d.chance(9) ? d.pick(...grants) : d.pick(...steps.map((_, index) => index + 1));
  const calm = { webhooks: "prompt", outage: null, strike: null, until: "idle" } as const;
  const onset = ONSETS[strain](d).map((act) => d.step(act, calm));
  const bad = Array.from({ length: d.pick(0, 1, 1, 1, 1, 1, 2, 2) }, () => d.awaited(news(d)));
  const end = at + d.pick(0, 0, 1, 2, 4);
  const strained = [...onset, ...bad, ...steps.slice(at, end)].map((step, index, { length }): Step => {
    const unsettled = step.until === "settled" ? "idle" : step.until;
    return { ...step, until: index === length - 1 ? "settled" : unsettled };
  });
  // It comes when all is settled, or in the middle of the App's work.
  const until = d.weighted<Step["until"]>([10, "settled"], [1, 0], [1, 2], [1, 4], [1, 5]);
  // `reviewer` never pushes, so this makes a green likelier.
  const approval = d.step({ kind: "approve", pull: 0, by: "reviewer", line: "latest" }, { ...calm, until });
  const last = { ...(steps[at - 1] as Step), strike: null, until };
  const lead = last.act.kind === "approve-run" ? [last] : [{ ...last, until: "idle" as const }, approval];
  return [...steps.slice(0, at - 1), ...lead, ...strained, ...steps.slice(end)];
}
