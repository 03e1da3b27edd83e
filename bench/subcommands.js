import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { BRIEF, CHECKOUT } from "./brief.js";
import { fillLedger } from "./rig/fill-ledger.js";
import { git, makeHistory } from "./rig/make-history.js";
import { MAX_GROWTH } from "./rig/targets.js";
import { withRig } from "./rig/with-rig.js";

const MAIN = join(CHECKOUT, "dist/cli/main.js");
const USUAL = BRIEF
  ? { files: 20, commits: 2, behind: 2, merges: 1, rules: 1, comments: 1, entries: 8, bytes: 10 }
  : { files: 1000, commits: 5, behind: 90, merges: 1, rules: 20, comments: 20, entries: 800, bytes: 1000 };

/** Runs a command, and then has the shell say what it and its children used. A line of input stops it. */
const TIMED = 'exec 4<&0; "$@" </dev/null & p=$!; (read -r _ <&4 && kill $p) 3>&- & wait $p; s=$?; times >&3; exit $s';

/** The CPU time of every subcommand with the programs that it starts, on a usual input and on one ten times as large. */
export async function subcommands() {
  const runs = [];
  for (const scale of BRIEF ? [1] : [1, 10]) {
    const size = Object.fromEntries(Object.entries(USUAL).map(([name, amount]) => [name, amount * scale]));
    runs.push(await withRig((rig) => measure(rig, size)));
  }
  return [...runs[0]].map(([name, usual]) => ({
    what: `${name}, ten times the input / usual`,
    of: [runs.at(-1).get(name), usual, "ms"],
    most: MAX_GROWTH,
  }));
}

async function measure(rig, size) {
  const dir = dirname(rig.clone.dir);
  const times = new Map();
  const runIn =
    (cwd, env) =>
    async (name, args = [], options = {}) => {
      const { cpu, stdout } = await timed([...name.split(" "), ...args], { cwd, env, ...options });
      times.set(name, cpu);
      return stdout;
    };
  const [work, data] = [join(dir, "work"), join(dir, "ledger")];
  git(dir, ["clone", "--quiet", rig.remote.replace("//", "//x-access-token:maintainer@"), work]);
  makeHistory(work, size);
  mkdirSync(data);
  await onGitHub(rig, size, work, (token) => runIn(work, { ...rig.env, GH_TOKEN: token, HOME: dir }));
  await offline(size, work, runIn(work, {}));
  await onLedger(size, data, (file, env) => runIn(data, { DATABASE_URL: `sqlite:${file}`, ...env }), rig.env);
  return times;
}

async function offline({ rules, merges }, work, run) {
  await run("digest", ["main", "work"]);
  await run("explain", ["main", "work"]);
  await run("sandbox", ["--from", work], { until: /is ready/ });
  await run("demo", ["--from", work, "--count", `${merges}`]);
  await run("init");
  const risks = Array.from({ length: rules }, (_, at) => `  - { class: high, paths: ["lib/${at}/**/*.{ts,sql}"] }\n`);
  writeFileSync(join(work, ".github/countersign.yml"), `risk:\n${risks.join("")}`);
  await run("validate");
}

async function onGitHub({ agent, maintainer, reviewer, sandbox, repo }, { comments, bytes, commits }, work, as) {
  git(work, ["push", "--quiet", "origin", "main", "work"]);
  const pull = await agent.send("POST", "/pulls", { title: "Work", head: "work", base: "main" });
  const issue = await reviewer.openIssue("Deploy it.");
  for (const { number } of [pull, issue]) await sandbox.call("run", import.meta.url, "addComments", number, comments);
  for (let at = 0; at < commits; at++) {
    const conditions = { ref_name: { include: [`refs/heads/release-${at}`], exclude: [] } };
    const ruleset = { name: `Release ${at}`, target: "branch", enforcement: "active", rules: [{ type: "deletion" }] };
    await maintainer.send("POST", "/rulesets", { ...ruleset, conditions });
  }
  const [run, admin] = [as(agent.token), as(maintainer.token)];
  const asking = ["--issue", `${issue.number}`, "--timeout", "0"];
  await run("status", [`${pull.number}`], { status: 2 });
  await run("wait", [`${pull.number}`, "--timeout", "0"], { status: 6 });
  await run("exec", [...asking, "--", "ls", "lib"], { status: 125, says: /\/approve/ });
  const call = ["--tool", "note", "--arguments", JSON.stringify({ text: "word ".repeat(bytes / 5) })];
  const [digest] = /[0-9a-f]{12,}/.exec(await run("request", [...asking, ...call], { status: 6, says: /\/approve/ }));
  await run("ledger redact", [digest]);
  await admin("protect", [repo, "--yes"]);
  await admin("doctor", [repo, "--json"], { status: null, says: /"findings"/ });
}

/** In the sandbox. */
export function addComments(sandbox, number, count) {
  sandbox.addComments("app", number, "reviewer", count);
}

async function onLedger({ entries }, data, on, app) {
  await fillLedger(`sqlite:${join(data, "first.db")}`, entries);
  const run = on("first.db");
  writeFileSync(join(data, "key.pub"), await run("ledger key"));
  await run("ledger export", ["acme/app", "--output", "ledger.jsonl"]);
  await run("verify", ["ledger.jsonl", "--key", "key.pub"]);
  await run("ledger show", ["acme/app", "1"]);
  await run("receipt", ["acme/app", "1"]);
  await run("report", ["acme/app"]);
  await run("jobs");
  await run("repair");
  await run("backup", ["backup.db"]);
  await on("restored.db")("restore", ["backup.db"]);
  await run("migrate", ["--to", "sqlite:moved.db"]);
  await run("ledger rotate");
  const { DATABASE_URL, LEDGER_KEY_PATH, LOG_LEVEL, ...settings } = app;
  await on("first.db", settings)("serve", [], { until: /Listening on/ });
}

/** A program that serves is stopped once it has printed `until`. `stdout` has its errors too, if they are to say anything. */
async function timed(args, { cwd, env, status = 0, says, until }) {
  const child = spawn("sh", ["-c", TIMED, "sh", process.execPath, MAIN, ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  let stdout = "";
  child.stdout.on("data", (chunk) => {
    stdout += chunk;
    if (until?.test(stdout) && child.stdin.writable) child.stdin.end("\n");
  });
  if (!until) child.stdin.end();
  const [[ended], stderr, used] = await Promise.all([once(child, "close"), text(child.stderr), text(child.stdio[3])]);
  const said = stdout + stderr;
  assert(ended === (status ?? ended) && (says ?? /(?:)/).test(said), `${args[0]} ended with ${ended}:\n${said}`);
  const parts = [
    ...used
      .trim()
      .split("\n")[1]
      .matchAll(/(\d+)m([\d.]+)s/g),
  ];
  const cpu = parts.reduce((sum, [, minutes, seconds]) => sum + 1000 * (60 * minutes + Number(seconds)), 0);
  return { cpu, stdout: says ? said : stdout };
}
