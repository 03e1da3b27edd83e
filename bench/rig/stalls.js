import { BRIEF } from "../brief.js";
import { percentile } from "./percentile.js";

/** No input may hold the server's event loop for longer than so many small pushes take of its CPU. */
const MAX_PUSHES = 10;
const PUSHES = BRIEF ? 1 : 5;

let timer;
let longest;

/** In the server. A turn counts for the less of its clock and CPU time, so that waiting for a busy core does not. */
export function startWatching() {
  const read = () => {
    const { user, system } = process.cpuUsage();
    return { cpu: (user + system) / 1000, clock: performance.now() };
  };
  let last = read();
  longest = 0;
  timer = setInterval(() => {
    const now = read();
    longest = Math.max(longest, Math.min(now.cpu - last.cpu, now.clock - last.clock));
    last = now;
  }, 5);
}

export function stopWatching() {
  clearInterval(timer);
  return longest;
}

/** The longest turn of the server's event loop, in milliseconds, during all that follows from `step`. */
export async function longestStall({ server, settle }, step) {
  await server.call("run", import.meta.url, "startWatching");
  await step();
  await settle();
  return server.call("run", import.meta.url, "stopWatching");
}

/** The server's CPU milliseconds for a one-line push to a small pull request. Call it first: it also warms the server. */
export async function smallPush({ agent, server, rest }) {
  const used = async () => (await server.call("usage")).cpu;
  await agent.propose("small", { "src/small.ts": "0\n" });
  await rest();
  const costs = [];
  for (let push = 1; push <= PUSHES; push++) {
    const before = await used();
    await agent.push("small", { "src/small.ts": `${push}\n` });
    await rest();
    costs.push((await used()) - before);
  }
  return percentile(costs, 50);
}

export function stallFigure(what, stall, push) {
  return { what: `stall / small push, ${what}`, of: [stall, push, "ms"], most: MAX_PUSHES };
}
