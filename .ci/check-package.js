// Installs the package outside the checkout in each way that a user can, and runs `demo`, `serve`, the hook and the library.
// With --compile, better-sqlite3 is built anew, as it must be under another Node than the one that ran `npm ci`.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { isBuiltin } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { Script } from "node:vm";
import { freePort } from "../bench/rig/free-port.js";

const WAYS = ["pack", "pack-global", "git", "git-global"];
const MINUTE = 60_000;
const checkout = fileURLToPath(new URL("..", import.meta.url));
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

function run(cwd, [program, ...args], env = process.env) {
  return execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe", timeout: 15 * MINUTE });
}

/** Offers the checkout's build of better-sqlite3 as its prebuilt binary, or each install would compile it again. */
function lendSqlite(folder) {
  const sqlite = join(checkout, "node_modules/better-sqlite3");
  const { version } = readJson(sqlite, "package.json");
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  run(sqlite, ["tar", "-czf", join(folder, name), "build/Release/better_sqlite3.node"]);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

/** An import that only a dependency of a dependency satisfies works until npm lays the tree out differently. */
function checkImports(root) {
  const { dependencies } = readJson(root, "package.json");
  for (const file of readdirSync(join(root, "dist"), { recursive: true }).filter((name) => name.endsWith(".js"))) {
    const code = readFileSync(join(root, "dist", file), "utf8");
    for (const [, name] of code.matchAll(
      /(?:^(?:import|export)\b[^"\n]*from |\bimport\()"((?:@[^/"]+\/)?[^./"][^/"]*)/gm,
    )) {
      assert(isBuiltin(name) || name in dependencies, `dist/${file} imports ${name}, which is not a dependency`);
    }
  }
}

/** A TypeScript project must compile against the library, with no help from `@types`, and reach the App with it. */
function checkLibrary(cwd, env) {
  copyFileSync(join(checkout, ".ci/use-library.ts"), join(cwd, "use.mts"));
  const compilerOptions = { strict: true, module: "NodeNext", target: "ES2022", types: [] };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["use.mts"] }));
  const compiled = run(cwd, [join(checkout, "node_modules/.bin/tsc"), "--listFiles"]);
  assert.doesNotMatch(compiled, /node_modules\/@types\//);
  assert.deepEqual(JSON.parse(run(cwd, [process.execPath, "use.mjs"], env)), ["failure", true, true, true]);
}

/** The installed hook must block what the policy names and nothing else, from code that was compiled for this Node. */
function checkHook(bin, cwd, env) {
  const folder = join(realpathSync(bin), "..");
  const bundle = join(
    folder,
    readdirSync(folder).find((name) => /^hook-bundle\.[0-9a-f]+$/.test(name)),
  );
  const compiled = `${bundle}.${process.version}.${process.arch}`;
  // As if another Node had packed it.
  rmSync(compiled, { force: true });
  run(cwd, [bin, "hook", "install", "claude", "--timeout", "0", "--publish"], env);
  const script = new Script(readFileSync(bundle, "utf8"), { cachedData: readFileSync(compiled) });
  assert.equal(script.cachedDataRejected, false);
  const { command } = readJson(env.HOME, ".claude/settings.json").hooks.PreToolUse[0].hooks[0];
  const ask = (line) => {
    const event = {
      hook_event_name: "PreToolUse",
      session_id: "one",
      cwd,
      tool_name: "Bash",
      tool_input: { command: line },
    };
    return spawnSync("sh", ["-c", command], {
      cwd,
      env,
      input: JSON.stringify(event),
      encoding: "utf8",
      timeout: MINUTE,
    });
  };
  const [free, gated] = [ask("ls"), ask("terraform apply")];
  assert.deepEqual([free.status, free.stderr, gated.status], [0, "", 2]);
  assert.match(gated.stderr, /\/approve/);
}

/** `serve` must take a pull request's webhook from the sandbox and answer with a check. */
async function checkServe(bin, cwd, base, withLibrary) {
  const children = [];
  const start = async (args, env, ready) => {
    const child = spawn(bin, args, { cwd, env, stdio: ["ignore", "pipe", "inherit"], timeout: 2 * MINUTE });
    children.push([child, once(child, "exit")]);
    for await (const line of createInterface(child.stdout)) if (ready.test(line)) return ready.exec(line)[0];
    assert.fail(`countersign ${args[0]} ended before it was ready`);
  };
  try {
    const appUrl = `http://127.0.0.1:${await freePort()}`;
    const { api, repo, remote, env } = JSON.parse(
      await start(["sandbox", "--json", "--app-url", appUrl], base, /^{.*/),
    );
    await start(["serve"], { ...base, ...env }, /Listening on/);
    const asAgent = { ...base, ...env, GH_TOKEN: "agent[bot]" };
    const git = (...args) => run(cwd, ["git", "-c", "http.extraHeader=Authorization: token agent[bot]", ...args]);
    git("clone", remote, "app");
    writeFileSync(join(cwd, "app/hello.txt"), "hello\n");
    git("-C", "app", "add", ".");
    git("-C", "app", "-c", "user.name=agent", "-c", "user.email=agent@example.com", "commit", "-m", "Hello");
    git("-C", "app", "push", "origin", "HEAD:hello");
    const call = async (path, options) =>
      (
        await fetch(`${api}/repos/${repo}${path}`, { headers: { authorization: "token agent[bot]" }, ...options })
      ).json();
    const body = JSON.stringify({ title: "Hello", head: "hello", base: "main" });
    const { head } = await call("/pulls", { method: "POST", body });
    let runs = [];
    while (runs.length === 0)
      runs = (await setTimeout(100).then(() => call(`/commits/${head.sha}/check-runs`))).check_runs;
    assert.deepEqual([runs[0].name, runs[0].conclusion], ["countersign", "action_required"]);
    if (withLibrary) checkLibrary(cwd, asAgent);
    const policy = "calls: [{ id: apply, commands: [terraform apply] }]\n";
    const put = await fetch(`${api}/repos/${repo}/contents/.github/countersign.yml`, {
      method: "PUT",
      headers: { authorization: "token maintainer" },
      body: JSON.stringify({ message: "Add a policy", content: btoa(policy) }),
    });
    assert.equal(put.status, 201);
    checkHook(bin, join(cwd, "app"), asAgent);
  } finally {
    for (const [child, exited] of children.reverse()) {
      child.kill();
      await exited;
    }
  }
}

const { values, positionals } = parseArgs({ options: { compile: { type: "boolean" } }, allowPositionals: true });
const ways = positionals.length > 0 ? positionals : WAYS;
assert(
  ways.every((way) => WAYS.includes(way)),
  `Name any of ${WAYS.join(", ")}`,
);
const scratch = mkdtempSync(join(tmpdir(), "countersign-package-"));
try {
  const env = { ...process.env, ...(!values.compile && lendSqlite(scratch)) };
  const { name } = readJson(checkout, "package.json");
  const gitUrl = `git+${pathToFileURL(checkout)}#${run(checkout, ["git", "rev-parse", "HEAD"]).trim()}`;
  for (const way of ways) {
    const [source, global] = way.split("-");
    const folder = join(scratch, way);
    mkdirSync(folder);
    writeFileSync(join(folder, "package.json"), "{}");
    const npm = (...args) => run(folder, ["npm", ...args, "--prefer-offline", "--loglevel=error"], env).trim();
    // npm passes --global on to the install that builds a git dependency, which wrecks both. So that way packs first.
    const spec =
      way === "git"
        ? gitUrl
        : `./${npm("pack", source === "git" ? gitUrl : checkout)
            .split("\n")
            .at(-1)}`;
    npm("install", spec, "--engine-strict", "--no-audit", ...(global ? ["--global", "--prefix", folder] : []));
    const bin = join(folder, global ? "bin" : "node_modules/.bin", name);
    checkImports(join(realpathSync(bin), "../../.."));
    const warnings = join(folder, "warnings");
    const base = { PATH: process.env.PATH, HOME: join(folder, "home"), NODE_REDIRECT_WARNINGS: warnings };
    assert.match(run(folder, [bin, "demo"], base), /digest-mismatch/);
    await checkServe(bin, folder, base, !global);
    if (existsSync(warnings)) assert.fail(`Node warns:\n${readFileSync(warnings, "utf8")}`);
    console.log(`${way}: demo, serve and the hook run on Node ${process.version}`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
