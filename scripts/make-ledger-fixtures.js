import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { startSandboxWithApp } from "../dist/cli/start-sandbox-with-app.js";
import { createCast } from "../dist/sandbox/script/create-cast.js";

// Once a version is released its fixtures never change: a later format gets a folder of its own.
const TARGET = process.argv[2] && resolve(process.argv[2]);
if (!TARGET || existsSync(TARGET)) throw new Error("Name a new folder: npm run fixtures -- test/fixtures/ledger-v2");
const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

const FILE = "src/table.js";
const table = (edits) => Array.from({ length: 30 }, (_, row) => `${edits[row] ?? `// row ${row}`}\n`).join("");

/** The tests know these by number: see `test/audit/fixture.ts`. */
async function play({ agent, agent2, reviewer, reviewer2, maintainer }, countersign) {
  await maintainer.push("main", { ".github/countersign.yml": "carry_over: clean-merge\n", [FILE]: table({}) });

  const changed = await agent.propose("refunds", { "src/refunds.js": "export const limit = 100;\n" });
  await reviewer.approve(changed);
  await agent.push("refunds", { "src/refunds.js": "export const limit = 900;\n" });
  await reviewer.approve(changed);
  await agent.merge(changed, "squash");

  const carried = await agent2.propose("table", { [FILE]: table({ 3: "approved();" }) });
  await reviewer.approve(carried);
  await maintainer.push("main", { [FILE]: table({ 15: "base();" }) });
  await reviewer.updateBranch(carried);
  await maintainer.push("main", { [FILE]: table({ 15: "base();", 27: "later();" }) });
  await agent2.merge(carried);

  countersign("ledger", "rotate");

  const denied = await agent.propose("guide", { "docs/guide.md": "# Guide\n" });
  await reviewer2.comment(denied, "/deny This drops the guide");
  await maintainer.merge(denied, "rebase");

  const objective = await maintainer.openIssue("- [ ] Remove `test/login.test.js`");
  await maintainer.comment(objective, "/objective");
  await maintainer.accept(objective);
  const open = await agent.propose("tidy", { "test/login.test.js": null }, { body: `Closes #${objective.number}` });
  await reviewer.approve(open);

  const deploy = await maintainer.openIssue("Deploy to staging");
  await agent.comment(deploy, "/dispatch deploy.yml target=staging");
  const [{ body }] = await deploy.comments().then((all) => all.filter((one) => one.body.includes("/approve")));
  await reviewer.comment(deploy, /```\n(.*?)\n```/s.exec(body.slice(body.indexOf("approve, comment")))[1]);
}

const dir = mkdtempSync(join(tmpdir(), "countersign-fixtures-"));
try {
  const { sandbox, env, settle, close } = await startSandboxWithApp({ dataDir: join(dir, "data") });
  const countersign = (...args) => execFileSync(process.execPath, [MAIN, ...args], { cwd: dir, env, stdio: "pipe" });
  const { api, repo, remote } = sandbox;
  const cast = await createCast({ api, repo, remote, settle, cloneDir: join(dir, "clone") });
  const oldKey = countersign("ledger", "key");
  await play(cast, countersign).finally(close);

  new Sqlite(join(dir, "data", "countersign.db")).exec(`VACUUM INTO '${join(dir, "copy.db")}'`).close();
  mkdirSync(TARGET, { recursive: true });
  writeFileSync(join(TARGET, "countersign.db.gz"), gzipSync(readFileSync(join(dir, "copy.db")), { level: 9 }));
  writeFileSync(join(TARGET, "ledger.jsonl"), countersign("ledger", "export", repo));
  writeFileSync(join(TARGET, "old-key.pub"), oldKey);
  writeFileSync(join(TARGET, "key.pub"), countersign("ledger", "key"));
  execFileSync("git", ["bundle", "create", "--quiet", join(TARGET, "app.bundle"), "main"], { cwd: cast.clone.dir });
} finally {
  rmSync(dir, { recursive: true, force: true });
}
