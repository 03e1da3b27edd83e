import assert from "node:assert/strict";
import { AGAINST, BRIEF } from "./brief.js";
import { withFloor } from "./rig/with-floor.js";
import { withRig } from "./rig/with-rig.js";

const PULL_REQUESTS = BRIEF ? 1 : 20;
const ROUNDS = BRIEF ? 1 : 4;

/** The server's CPU time for all that follows from a one-line push. With `--against`, two servers take turns. */
export async function pushCpu() {
  const [own, other, floor] = await withRig(async (rig) => {
    const [own, other] = await (AGAINST
      ? withRig((other) => measure([rig, other]), { checkout: AGAINST })
      : measure([rig]));
    return [own, other, await measureFloor(rig)];
  });
  return [
    AGAINST
      ? { what: "CPU for a small push, this / the other checkout", of: [own, other, "ms"], most: 0.5 }
      : { what: "ms of CPU for a small push", value: own, detail: "--against CHECKOUT compares it" },
    { what: "a bare server with the same traffic / this", of: [floor, own, "ms"] },
  ];
}

/** Real pushes go between its turns, so that it finds the processor's caches as cold as a server does. */
async function measureFloor(rig) {
  let pushes = 0;
  const push = () => rig.agent.push(`work-${pushes % PULL_REQUESTS}`, { "src/floor.ts": `${pushes++}` });
  await rig.rest();
  return withFloor(rig, push, async (floor, replay) => {
    for (let at = 0; at < PULL_REQUESTS; at++) await replay();
    const before = await floor.call("usage");
    for (let at = 0; at < ROUNDS * PULL_REQUESTS; at++) await push().then(replay);
    return ((await floor.call("usage")).cpu - before.cpu) / (ROUNDS * PULL_REQUESTS);
  });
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
