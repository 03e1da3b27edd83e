// The bytes and round trips of a one-line push, in repositories of several shapes, with a warm cache and after a
// restart. A cold process lists each folder on the way, at about 100 bytes an entry, so one of 1,000 entries or more is
// past the target then.

import assert from "node:assert/strict";
import { BRIEF } from "./brief.js";
import { SYNCHRONIZE, timeToCheck } from "./latency.js";
import { MAX_MEGABYTES } from "./rig/targets.js";
import { withRig } from "./rig/with-rig.js";

/** Each is a number of files, and how many levels of equally wide folders hold them. The last is the heaviest. */
const SHAPES = BRIEF
  ? [[20, 2]]
  : [
      [1000, 3],
      [50_000, 12],
      [150_000, 4],
      [150_000, 2],
    ];
const AT_ONCE = BRIEF ? 1 : 16;
const SAMPLES = BRIEF ? 1 : 20;
const MAX_KILOBYTES = 100;

let bytes = 0;

/** In the sandbox's process: counts the bytes of its answers to the App, before any compression. */
export function countBytes(sandbox) {
  sandbox.observe(({ byApp, response }) => {
    if (byApp) bytes += Buffer.byteLength(JSON.stringify(response.body) ?? "");
  });
}

export const bytesSoFar = () => bytes;

/** Spells the file's number in as many digits as there are levels. No two folders hold the same names. */
function pathOf(number, [files, depth]) {
  const width = Math.ceil(files ** (1 / depth));
  const folders = Array.from({ length: depth - 1 }, (_, level) => Math.floor(number / width ** (level + 1)) % width);
  return [...folders.reverse().map((digit) => `folder-${digit}`), `module-${number}.ts`].join("/");
}

async function measure(rig, shape) {
  const { agent, maintainer, sandbox, server, settle, restart } = rig;
  const [files] = shape;
  await sandbox.call("run", import.meta.url, "countBytes");
  const kilobytes = async (step) => {
    const before = await sandbox.call("run", import.meta.url, "bytesSoFar");
    await step();
    return ((await sandbox.call("run", import.meta.url, "bytesSoFar")) - before) / 1000;
  };
  await sandbox.call("run", import.meta.url, "holdWebhooks");
  await maintainer.push(
    "main",
    Array.from({ length: files }, (_, at) => [pathOf(at, shape), "export {};\n"]),
  );
  await sandbox.call("run", import.meta.url, "dropWebhooks");
  const pulls = [];
  const edit = (at, text) => ({ [pathOf(Math.floor((at * files) / AT_ONCE), shape)]: `// ${text} ${at}\n` });
  const push = (at, text) => agent.push(pulls[at].branch, edit(at, text));
  const open = async (at) => pulls.push(await agent.propose(`work-${at}`, edit(at, "first")));
  const opening = await kilobytes(() => open(0));
  const warm = await kilobytes(() => push(0, "second"));
  while (pulls.length < AT_ONCE) await open(pulls.length);
  const steps = Array.from({ length: SAMPLES }, (_, at) => () => push(at % AT_ONCE, `sample ${at}`));
  const trips = await timeToCheck(rig, SYNCHRONIZE, steps);

  await restart();
  const cold = await kilobytes(() => push(0, "third"));
  if (shape === SHAPES.at(-1)) {
    await sandbox.call("run", import.meta.url, "holdWebhooks");
    for (const at of pulls.keys()) await push(at, "burst");
    await sandbox.call("run", import.meta.url, "releaseWebhooks");
    await settle();
  }
  for (const pull of pulls) assert.equal((await pull.check()).conclusion, "action_required");
  return { opening, warm, cold, trips, peak: (await server.call("usage")).peak };
}

export const holdWebhooks = (sandbox) => void sandbox.webhooks.hold();
export const dropWebhooks = (sandbox) => void sandbox.webhooks.release(() => [], { traceless: true });
export const releaseWebhooks = (sandbox) => void sandbox.webhooks.release();

export async function repositorySize() {
  const figures = [];
  for (const shape of SHAPES) {
    const { opening, warm, cold, trips, peak } = await withRig((rig) => measure(rig, shape));
    const where = `${shape[0].toLocaleString("en-US")} files, ${shape[1]} deep`;
    const detail = `${warm.toFixed(0)} kB warm, ${cold.toFixed(0)} after a restart, ${opening.toFixed(0)} to open`;
    figures.push(
      { what: `kB for a push, ${where}`, value: Math.max(warm, cold), most: MAX_KILOBYTES, detail },
      { what: `round trips at p95, ${where}`, ...trips },
    );
    if (shape === SHAPES.at(-1))
      figures.push({ what: `peak MB, ${AT_ONCE} pushes at once`, value: peak, most: MAX_MEGABYTES, detail: where });
  }
  return figures;
}
