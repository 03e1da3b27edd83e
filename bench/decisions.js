// The CPU time of `decide` alone, against 100 risk rules, 10 criteria and a capability, as the median of the rounds.

import { pullRequestAction } from "../dist/core/action/pull-request-action.js";
import { digest } from "../dist/core/digest.js";
import { NOBODY } from "../dist/core/policy/approver.js";
import { policySchema } from "../dist/core/policy/policy.js";
import { decide } from "../dist/core/verdict/decide.js";
import { BRIEF } from "./brief.js";
import { percentile } from "./rig/percentile.js";
import { MAX_GROWTH } from "./rig/targets.js";

const SIZES = BRIEF ? [10, 20] : [1000, 10_000];
const RULES = 100;
const WARM_UP = 3;
const ROUNDS = 15;

const agent = { id: 1, login: "agent[bot]", bot: true };
const range = (length) => Array.from({ length }, (_, index) => index);

const policy = policySchema.parse({
  agents: { agent: { users: [agent.id], may: { paths: ["packages/**", "!**/secrets/**"] } } },
  risk: range(RULES).map((index) => ({
    class: ["low", "moderate", "high", "critical"][index % 4],
    paths: [[`packages/p${index}/**`, `**/p${index}/**/*.{ts,sql}`, `packages/*/src/*-${index}.ts`][index % 3]],
    approvals: 1 + (index % 2),
  })),
  criteria: range(10).map((index) => ({ id: `c${index}`, paths: [`packages/p${index}*/src/**`] })),
});

/** Of every ten changes one is an addition, one a deletion, two are the halves of a move, and six are edits. */
function change(index) {
  const entry = (seed) => ({ mode: "100644", oid: seed.toString(16).padStart(40, "0") });
  const [own, edited, moved] = [3 * index, 3 * index + 1, 30 * Math.floor(index / 10) + 2].map(entry);
  const [before, after] = [
    [null, own],
    [own, null],
    [moved, null],
    [null, moved],
  ][index % 10] ?? [own, edited];
  const name = ["src/file-#.ts", "src/deep/er/file-#.ts", "docs/page-#.md"][index % 3].replace("#", index);
  return { key: `packages/p${index % 125}/${name}`, before, after };
}

function factsFor(size) {
  const action = pullRequestAction("main", range(size).map(change));
  return {
    ...NOBODY,
    author: agent,
    agents: [agent],
    governed: true,
    action,
    digest: digest(action),
    session: "bench",
    revision: 1,
    contract: { policy, objectives: [], amendments: [] },
    obstacles: [],
    approvals: [],
    denials: [],
    owners: [],
    proofs: [],
    uses: {},
    now: 0,
  };
}

/** CPU milliseconds for one call. Small inputs are repeated, so that every sample bears its share of garbage collection. */
function sample(facts) {
  const calls = Math.max(...SIZES) / facts.action.changes.length;
  const start = process.cpuUsage();
  for (let call = 0; call < calls; call++) decide(facts);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 / calls;
}

export function decisions() {
  const inputs = SIZES.map(factsFor);
  // The sizes take turns, so that a busy spell on the machine slows both.
  const rounds = range(WARM_UP + ROUNDS)
    .map(() => inputs.map(sample))
    .slice(WARM_UP);
  const [small, large] = SIZES.map((_, index) =>
    percentile(
      rounds.map((round) => round[index]),
      50,
    ),
  );
  return [{ what: "CPU for one verdict, 10,000 / 1,000 changes", of: [large, small, "ms"], most: MAX_GROWTH }];
}
