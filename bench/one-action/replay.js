// npm run bench:one-action -- CLONE...
//
// Judges the last first-parent commits of each clone as an agent's pull requests with no policy and no objective, and
// again with the printed lines obeyed. The hardest also go through the App on the sandbox, where the approver presses
// the button or, if there is none, pastes the lines.
//
// The figures in the docs are from astral-sh/ruff at fca5c7cf2, cli/cli at 44ee17760, honojs/hono at 28a9c1289,
// pallets/flask at 2ac89889f and vitejs/vite at a98c8d95d.

import { parseArgs } from "node:util";
import { judge, lastChanges } from "./by-the-rules.js";
import { onTheSandbox } from "./on-the-sandbox.js";

const { values, positionals: clones } = parseArgs({
  allowPositionals: true,
  options: { changes: { type: "string", default: "200" }, sample: { type: "string", default: "8" } },
});
const [count, sample] = [values.changes, values.sample].map(Number);
if (clones.length === 0 || ![count, sample].every((one) => Number.isInteger(one) && one >= 0)) {
  console.error("Give one or more full clones: npm run bench:one-action -- [--changes 200] [--sample 8] ../flask");
  process.exit(2);
}

async function replay(clone, play) {
  const judged = [];
  for (const change of await lastChanges(clone, count)) judged.push(await judge(clone, change));
  console.log(`${clone} at ${judged[0]?.commit.slice(0, 9)}`);
  const report = ({ commit }, text) => console.log(`  ${commit.slice(0, 12)} ${text}`);
  const failed = judged.filter(({ opened }) => opened.outcome === "failure");
  for (const one of failed) report(one, `opens as a failure: ${JSON.stringify(one.opened.reasons[0])}`);
  const asking = judged.filter(({ opened }) => opened.allow !== null);

  // The hardest cases: those in which the most files need permission.
  const hardest = judged.filter(({ obstacle }) => !obstacle).sort((a, b) => weight(b) - weight(a));
  const played = [];
  for (const one of hardest.slice(0, sample)) {
    played.push(await play(clone, one));
    if (played.at(-1).wrong) report(one, `on the sandbox, ${played.at(-1).wrong}`);
  }
  return {
    changes: judged.length,
    "need permission": asking.length,
    "with edited moves": judged.filter(({ moves }) => moves?.length > 0).length,
    "fail for that": failed.filter(({ obstacle }) => !obstacle).length,
    "fail otherwise": failed.filter(({ obstacle }) => obstacle).length,
    "one action": judged.filter(({ answered }) => answered === "success").length,
    played: played.length,
    "by button": played.filter(({ by }) => by === "button").length,
    "by line": played.filter(({ by }) => by === "line").length,
  };
}

function weight({ opened }) {
  return opened.reasons.find(({ code }) => code === "no-criterion")?.count ?? 0;
}

const results = {};
const total = {};
await onTheSandbox(async (play) => {
  for (const clone of clones) {
    results[clone] = await replay(clone, play);
    for (const [name, number] of Object.entries(results[clone])) total[name] = (total[name] ?? 0) + number;
  }
});
console.table({ ...results, total });
const held = total["one action"] + total["fail otherwise"] === total.changes;
if (total["fail for that"] > 0 || !held || total["by button"] + total["by line"] < total.played) process.exitCode = 1;
