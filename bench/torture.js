// Kills real servers with SIGKILL while people and agents keep them busy, then checks that nothing was lost.
// Recovery is off until the count is taken, so that it cannot bring back a delivery that was acknowledged and lost.
import { randomInt } from "node:crypto";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { CALM, SET_ASIDE } from "../dist/core/crashes.js";
import { createCast } from "../dist/sandbox/script/create-cast.js";
import { startSandbox } from "../dist/sandbox/start-sandbox.js";
import { readNotices } from "../dist/server/webhooks/read-notices.js";
import { openStoreForReading } from "../dist/store/database/open-for-commands.js";
import { checkChains } from "../dist/store/ledger/ledger.js";
import { onEachDatabase } from "./databases.js";
import { serve } from "./serve.js";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const REPOSITORIES = 3;
const MAX_QUEUE = 30;
const options = { kills: { type: "string", default: "100" }, only: { type: "string" } };
const { values: flags } = parseArgs({ options });
const KILLS = Number(flags.kills);

const folder = mkdtempSync(join(tmpdir(), "countersign-torture-"));
await onEachDatabase(folder, async (engine, url) => {
  if (flags.only && flags.only.toLowerCase() !== engine.toLowerCase()) return;
  const figures = await torture(join(folder, engine), url, engine === "SQLite" ? 1 : 3);
  console.log(engine, figures);
  const { lost, brokenChains, wrongChecks, falseGreens, crashes, setAside } = figures;
  if (lost + brokenChains + wrongChecks + falseGreens + crashes + setAside > 0) process.exitCode = 1;
});
if (process.exitCode) console.log(`Failed. The servers' logs are in ${folder}.`);
else rmSync(folder, { recursive: true });

async function torture(dir, databaseUrl, replicaCount) {
  const sandbox = await startSandbox({ dataDir: join(dir, "sandbox") });
  sandbox.limits.requestsPerHour = 1_000_000;
  const replicas = [];
  const start = async (index, recovery) => {
    const own = { DATABASE_URL: databaseUrl, HOST: "127.0.0.1", PORT: "0", LOG_FORMAT: "json" };
    const env = { ...sandbox.env, ...own, SWEEP_MINUTES: recovery ? "15" : "0" };
    replicas[index] = await serve([MAIN, "serve"], dir, env, (line) => appendFileSync(join(dir, "log"), `${line}\n`));
    sandbox.deliverTo(
      replicas.map(({ url }) => url),
      { concurrency: 8 },
    );
  };
  const load = {
    running: true,
    pulls: [],
    // The load is kept to what the servers can do, so that on any machine people get to see checks and answer them.
    isHeavy: async () => !replicas.some((replica) => replica.isRunning()) || (await countWork(store.db)) > MAX_QUEUE,
  };
  let store;
  try {
    for (let index = 0; index < replicaCount; index++) await start(index, false);
    store = await openStoreForReading(databaseUrl);
    const players = Array.from({ length: REPOSITORIES }, (_, index) => play(sandbox, dir, `load-${index}`, load));
    let crashes = 0;
    let killsWithWork = 0;
    let lastKill = Date.now();
    for (let kill = 0; kill < KILLS; kill++) {
      const sent = sandbox.webhooks.log.length + randomInt(10, 40);
      while (sandbox.webhooks.log.length < sent) await sleep(randomInt(50));
      const index = randomInt(replicaCount);
      crashes += replicas.filter((replica) => !replica.isRunning()).length;
      await replicas[index].stop("SIGKILL");
      if ((await countWork(store.db)) > 0) killsWithWork += 1;
      lastKill = Date.now();
      await start(index, false);
      if (process.stderr.isTTY) process.stderr.write(`${kill + 1} of ${KILLS}\r`);
    }
    load.running = false;
    await Promise.all(players);
    await settle(sandbox, store.db);
    const secondsToDrain = Math.round((Date.now() - lastKill) / 1000);

    const aside = store.db.selectFrom("jobs").select("key").where("crashes", ">=", SET_ASIDE);
    const setAside = (await aside.execute()).length;
    const stored = new Set((await store.db.selectFrom("deliveries").select("guid").execute()).map(({ guid }) => guid));
    const acknowledged = sandbox.webhooks.log.filter(({ status }) => status === 202);
    const toKeep = acknowledged.filter(({ event, payload }) =>
      readNotices(event, payload).some(({ notice }) => notice.kind !== "run-posted"),
    );
    const refused = sandbox.webhooks.log.filter(({ status }) => !(status >= 200 && status < 300)).length;

    await replicas[0].stop("SIGTERM");
    await start(0, true);
    await settle(sandbox, store.db);
    const { entries, broken } = await checkChains(store.db);
    return {
      replicas: replicaCount,
      kills: KILLS,
      killsWithWork,
      crashes,
      acknowledged: acknowledged.length,
      toKeep: toKeep.length,
      lost: toKeep.filter(({ guid }) => !stored.has(guid)).length,
      refused,
      setAside,
      secondsToDrain,
      ledgerEntries: entries,
      brokenChains: broken.length,
      ...(await judge(load.pulls)),
    };
  } finally {
    load.running = false;
    for (const replica of replicas) await replica.stop("SIGKILL");
    await store?.close();
    await sandbox.close();
  }
}

/** One repository's traffic. Each pull request remembers what its check must say in the end. */
async function play(sandbox, dir, name, load) {
  const { remote } = await sandbox.addRepository(name, { "README.md": "# Load\n" });
  const place = { api: sandbox.api, repo: `acme/${name}`, remote, cloneDir: join(dir, name) };
  const { agent, reviewer, reviewer2 } = await createCast({ ...place, settle: () => sleep(20) });
  const open = [];
  for (let step = 0; load.running; step++) {
    while (load.running && (await load.isHeavy())) await sleep(100);
    const edit = (branch) => ({ [`src/${branch}.ts`]: `export const step = ${step};\n` });
    if (open.length < 6) {
      const branch = `work-${step}`;
      const pull = await agent.propose(branch, edit(branch));
      const one = { pull, heads: [(await pull.state()).head.sha], approved: new Set(), denied: false, steps: 0 };
      open.push(one);
      load.pulls.push(one);
      continue;
    }
    const one = open[randomInt(open.length)];
    const { pull, heads, approved } = one;
    const roll = randomInt(10);
    if (roll < 3) {
      heads.push(await agent.push(pull.branch, edit(pull.branch)));
    } else if (roll < 9) {
      const check = (await pull.checksOn(heads.at(-1))).at(-1);
      if (check?.linesToCopy.includes("/approve") && !approved.has(heads.at(-1))) {
        approved.add(heads.at(-1));
        // Past the second in which the check appeared, so that the order of the two does not depend on a delivery.
        await sleep(1000 - (Date.now() % 1000));
        await reviewer.comment(pull, check.linesToCopy);
        if (randomInt(2) === 0) one.steps = Number.POSITIVE_INFINITY;
      } else {
        await reviewer.comment(pull, "/countersign");
      }
    } else {
      // Deleted at once, so that only its delivery can tell of it.
      await agent.deleteComment(await reviewer2.comment(pull, "/deny"));
      one.denied = true;
    }
    if (one.denied || ++one.steps > 12) open.splice(open.indexOf(one), 1);
  }
}

async function judge(pulls) {
  const figures = { pullRequests: pulls.length, green: 0, wrongChecks: 0, falseGreens: 0 };
  for (const { pull, heads, approved, denied } of pulls) {
    const check = (await pull.checksOn(heads.at(-1))).at(-1);
    const green = check?.conclusion === "success";
    const right = denied
      ? check?.reasons.includes("denied")
      : check && green === approved.has(heads.at(-1)) && !check.reasons.includes("cannot-evaluate");
    if (!right) console.log("Wrong check:", pull.branch, { denied, approved, heads }, check?.summary);
    figures.green += Number(green);
    figures.wrongChecks += Number(!right);
    for (const head of heads.filter((one) => !approved.has(one))) {
      figures.falseGreens += (await pull.checksOn(head)).filter(({ conclusion }) => conclusion === "success").length;
    }
  }
  return figures;
}

async function countWork(db, within = 0) {
  const soon = db.selectFrom("jobs").select("key");
  return (await soon.where("due_at", "<=", Date.now() + within).execute()).length;
}

async function settle(sandbox, db) {
  do {
    await sleep(250);
    await sandbox.idle();
  } while ((await countWork(db, CALM + 1000)) > 0);
}
