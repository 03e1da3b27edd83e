import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { ARGUMENTS, BRIEF } from "./brief.js";
import { fillLedger } from "./rig/fill-ledger.js";

const LARGE = Number(ARGUMENTS[0] ?? (BRIEF ? 80 : 1_000_000));
const SIZES = [LARGE / 10, LARGE];
const MAX_RATIO = 12;
const MAX_MEGABYTES = 300;
const MAX_PAGE_BYTES = 1_000_000;

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const REPORT_USAGE = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

async function run(cwd, env, ...args) {
  const options = { cwd, env, stdio: ["ignore", "pipe", "inherit", "pipe"] };
  const child = spawn(process.execPath, ["--import", REPORT_USAGE, MAIN, ...args], options);
  const [[status], stdout, usage] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stdio[3])]);
  if (status !== 0) throw new Error(`countersign ${args.join(" ")} failed`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage);
  return { stdout, seconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6 };
}

async function measure(entries) {
  const dir = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  try {
    const env = { DATABASE_URL: `sqlite:${join(dir, "countersign.db")}` };
    await fillLedger(env.DATABASE_URL, entries);
    writeFileSync(join(dir, "key.pub"), (await run(dir, env, "ledger", "key")).stdout);
    const exported = await run(dir, env, "ledger", "export", "acme/app", "--output", "ledger.jsonl");
    const verified = await run(dir, env, "verify", "ledger.jsonl", "--key", "key.pub");
    const size = Math.round(statSync(join(dir, "ledger.jsonl")).size / 1e6);
    console.log(`${verified.stdout.split(" of ")[0]} in an export of ${size} MB`);
    const report = (format) => run(dir, env, "report", "acme/app", "--format", format, "--output", `report.${format}`);
    const reports = { page: await report("html"), csv: await report("csv"), json: await report("json") };
    const [page, csv, json] = ["html", "csv", "json"].map((format) => statSync(join(dir, `report.${format}`)).size);
    const kilobytes = (bytes) => `${Math.round(bytes / 1e3).toLocaleString("en-US")} kB`;
    console.log(
      `  Its report is a page of ${kilobytes(page)}, a CSV of ${kilobytes(csv)} or JSON of ${kilobytes(json)}`,
    );
    if (page > MAX_PAGE_BYTES) throw new Error(`The page should have at most ${kilobytes(MAX_PAGE_BYTES)}`);
    return { export: exported, verify: verified, ...reports };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

console.log(`Node ${process.version} on ${cpus().length} × ${cpus()[0].model}. Times are CPU time.`);
const [small, large] = [await measure(SIZES[0]), await measure(SIZES[1])];
for (const step of Object.keys(large)) {
  const ratio = large[step].seconds / small[step].seconds;
  const [from, to] = [small[step], large[step]].map(
    ({ seconds, megabytes }) => `${seconds.toFixed(1)} s and ${Math.round(megabytes)} MB`,
  );
  console.log(`${step}: ${from}, then ${to}: ${ratio.toFixed(1)} times the time`);
  if (!BRIEF && (ratio > MAX_RATIO || large[step].megabytes >= MAX_MEGABYTES)) {
    console.error(`${step} should take at most ${MAX_RATIO} times the time, and less than ${MAX_MEGABYTES} MB.`);
    process.exitCode = 1;
  }
}
