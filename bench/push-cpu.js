import assert from "node:assert/strict";
import { AGAINST, BRIEF } from "./brief.js";
import { withRig } from "./rig/with-rig.js";

const PULL_REQUESTS = BRIEF ? 1 : 20;
const ROUNDS = BRIEF ? 1 : 4;

/** The server's CPU time for all that follows from a one-line push. With `--against`, two servers take turns. */
export async function pushCpu() {
  if (!AGAINST) {
    const [own] = await withRig((rig) => measure([rig]));
    return [{ what: "ms of CPU for a small push", value: own, detail: "--against CHECKOUT compares it" }];
  }
  const both = await withRig((own) => withRig((other) => measure([own, other]), { checkout: AGAINST }));
  return [{ what: "CPU for a small push, this / the other checkout", of: [...both, "ms"], most: 0.5 }];
}

async function measure(rigs) {
  const sides = rigs.map((rig) => ({ rig, pulls: [], cpu: 0 }));
  for (const { rig, pulls } of sides) {
    for (let at = 0; at < PULL_REQUESTS; at++)
      pulls.push(await rig.agent.propose(`work-${at}`, { [`src/${at}.ts`]: "first" }));
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const side of sides) {
      const { agent, server, rest } = side.rig;
      await rest();
      const before = await server.call("usage");
      // No two pushes have the same text, or the App's cache would save a request.
      for (const { branch } of side.pulls) await agent.push(branch, { [`src/${branch}.ts`]: `${round} on ${branch}` });
      side.cpu += (await server.call("usage")).cpu - before.cpu;
      for (const pull of side.pulls) assert.equal((await pull.check()).conclusion, "action_required");
    }
  }
  return sides.map(({ cpu }) => cpu / (ROUNDS * PULL_REQUESTS));
}
