// Real servers are killed whenever they read one pull request, as the system kills a process that runs out of memory.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createCast } from "../dist/sandbox/script/create-cast.js";
import { startSandbox } from "../dist/sandbox/start-sandbox.js";
import { BRIEF, CHECKOUT } from "./brief.js";
import { onPostgres } from "./databases.js";
import { serve } from "./serve.js";

const BESIDE = BRIEF ? 1 : 6;
const PATIENCE = 90_000;

export async function crashes() {
  const runs = [measure("SQLite"), !BRIEF && onPostgres((url) => measure("PostgreSQL", url))];
  return (await Promise.all(runs)).flatMap((figures) => figures || []);
}

async function until(isSo) {
  for (const end = performance.now() + PATIENCE; !(await isSo()); await sleep(BRIEF ? 20 : 250))
    assert(performance.now() < end, "The servers never settled");
}

async function measure(engine, databaseUrl) {
  const dir = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  const sandbox = await startSandbox({ dataDir: join(dir, "sandbox") });
  const own = { HOST: "127.0.0.1", PORT: "0", LOG_FORMAT: "json", SWEEP_MINUTES: "0", LEASE_SECONDS: "2" };
  const env = { ...sandbox.env, ...own, DATABASE_URL: databaseUrl ?? `sqlite:${join(dir, "countersign.db")}` };
  const start = async () => {
    const server = await serve([join(CHECKOUT, "dist/cli/main.js"), "serve"], dir, env);
    sandbox.deliverTo(server.url);
    return server;
  };
  let server = start();
  try {
    await server;
    const { agent, reviewer } = await createCast({ ...sandbox, cloneDir: join(dir, "clone"), settle: sandbox.idle });
    const shows = (pull, text) =>
      pull.check().then(
        ({ summary }) => summary.includes(text),
        () => false,
      );
    const pulls = [];
    for (let at = 0; at <= BESIDE; at++) pulls.push(await agent.propose(`work-${at}`, { [`src/${at}.ts`]: "new" }));
    for (const pull of pulls) await until(() => shows(pull, "approval-needed"));
    const [fatal, ...beside] = pulls;

    let deaths = 0;
    // A request that is held is answered only once its server has died.
    let release;
    const hold = () => new Promise((resolve) => (release = resolve));
    const fault = { status: 502, until: hold() };
    const die = () => {
      deaths += 1;
      server = server
        .then((dying) => dying.stop("SIGKILL"))
        .then(() => {
          release();
          fault.until = hold();
          return start();
        });
      return true;
    };
    // The others are under way at both of the first deaths, so they become suspects too.
    const numbers = pulls.map(({ number }) => number);
    const reading = new Set();
    sandbox.fail(({ body }) => {
      const { number } = body?.variables ?? {};
      if (deaths >= 2) return number === fatal.number && die();
      if (!numbers.includes(number)) return false;
      if (reading.add(number).size < pulls.length) return true;
      reading.clear();
      return die();
    }, fault);
    const lines = await Promise.all(pulls.map(async (pull) => (await pull.check()).linesToCopy));
    await Promise.all(pulls.map((pull, at) => reviewer.comment(pull, lines[at])));
    await until(() => shows(fatal, BRIEF ? "cannot-evaluate" : "has stopped trying"));
    if (!BRIEF) for (const pull of beside) await until(() => shows(pull, "authorized"));
    const metrics = await (await fetch(`${(await server).url}/metrics`)).text();
    const aside = Number(/(?<=state="set-aside"\} )\d+/.exec(metrics));
    return [
      { what: `deaths until a job is set aside, on ${engine}`, value: deaths, most: 4 },
      { what: `jobs set aside, of ${pulls.length} that ran together`, value: aside, most: 1 },
    ];
  } finally {
    await (await server).stop("SIGKILL");
    await sandbox.close();
    rmSync(dir, { recursive: true });
  }
}
