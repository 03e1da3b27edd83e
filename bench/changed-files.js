// The requests, CPU time and memory of one pull request's life, at each number of changed files. Requests are counted
// from each step until the App is idle again. They must be the same at every size.

import assert from "node:assert/strict";
import { BRIEF } from "./brief.js";
import { MAX_GROWTH, MAX_MEGABYTES } from "./rig/targets.js";
import { withRig } from "./rig/with-rig.js";

const SIZES = BRIEF ? [10, 20] : [10, 1000, 10_000];

async function liveThrough({ agent, reviewer, maintainer, cost }, branch, size) {
  const files = Array.from({ length: size }, (_, at) => [
    `${branch}/${at % 50}/${at % 7}/${at}.ts`,
    `${branch} ${at}\n`,
  ]);
  // No two branches have the same text, or the App's cache would save a request.
  const edit = (text) => agent.push(branch, { [files[0][0]]: `${text} on ${branch}` });
  let pull;
  const steps = {
    open: await cost(async () => {
      pull = await agent.propose(branch, files);
    }),
    push: await cost(() => edit("once")),
    basePush: await cost(() => maintainer.push("main", { "notes.txt": branch })),
    approval: await cost(() => reviewer.approve(pull)),
  };
  assert.equal((await pull.check()).conclusion, "success");
  steps.losingPush = await cost(() => edit("twice"));
  steps.unrelated = await cost(() => reviewer.comment(pull, "Looks fine."));
  assert((await pull.check()).reasons.includes("digest-mismatch"));
  return steps;
}

export async function changedFiles() {
  const runs = [];
  for (const size of SIZES) {
    const measure = async (rig) => {
      await liveThrough(rig, "warm", 10);
      const steps = await liveThrough(rig, "work", size);
      const cpu = Object.values(steps).reduce((sum, step) => sum + step.cpu, 0);
      return { steps, cpu, peak: (await rig.server.call("usage")).peak };
    };
    runs.push(await withRig(measure));
  }
  const requests = (what, step, most) => {
    const counts = runs.map(({ steps }) => steps[step].requests);
    return [
      {
        what: `requests for ${what}`,
        value: Math.max(...counts),
        most,
        detail: `${counts.join(", ")} at ${SIZES.join(", ")} files`,
      },
      ...(new Set(counts).size > 1 ? [{ what: "different counts for it", value: new Set(counts).size, most: 1 }] : []),
    ];
  };
  const [small, large] = runs.slice(-2);
  return [
    ...requests("a push", "push", 4),
    ...requests("a push that loses an approval", "losingPush", 5),
    ...requests("an approval", "approval", 4),
    ...requests("a push to the base", "basePush", 2),
    ...requests("a comment that is no command", "unrelated", 0),
    { what: "CPU, 10,000 / 1,000 files", of: [large.cpu, small.cpu, "ms"], most: MAX_GROWTH },
    { what: "peak memory, 10,000 / 1,000 files", of: [large.peak, small.peak, "MB"], most: MAX_GROWTH },
    { what: "peak MB at 10,000 files", value: large.peak, most: MAX_MEGABYTES },
  ];
}
