// node scripts/make-release-fixture.js CHECKOUT [FOLDER]
//
// Has a built checkout of a release play a history, and keeps all that it left behind in test/fixtures/release-VERSION,
// where test/upgrade carries on with today's code. A release's fixture is made once and never changes.
import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";

const checkout = resolve(process.argv[2] ?? "");
const MAIN = join(checkout, "dist/cli/main.js");
if (!process.argv[2] || !existsSync(MAIN))
  throw new Error("Name a checkout of a release, after `npm run build` there.");
const { version } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
const target = process.argv[3] ?? fileURLToPath(new URL(`../test/fixtures/release-${version}/`, import.meta.url));
if (existsSync(target)) throw new Error(`${target} exists, and a release's fixture never changes.`);

const released = (path) => import(pathToFileURL(join(checkout, "dist", path)).href);
const { startSandboxWithApp } = await released("cli/start-sandbox-with-app.js");
const { createCast } = await released("sandbox/script/create-cast.js");
const { readReport } = await released("core/verdict/report.js");

const STATES = ["open", "denied", "approved"];
const TABLE = "src/table.js";
const table = (edits) => Array.from({ length: 30 }, (_, row) => `${edits[row] ?? `// row ${row}`}\n`).join("");

const workflow = (step) => `on:
  workflow_dispatch:
    inputs:
      note: { type: string }
permissions: { id-token: write }
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - ${step}
`;

const PROJECT = {
  "README.md": "# App\n",
  [TABLE]: table({}),
  ".github/workflows/deploy.yml": workflow("run: echo deployed"),
  ...Object.fromEntries(
    STATES.map((state) => [
      `.github/workflows/gated-${state}.yml`,
      workflow("{ uses: acme/countersign@main, with: { countersign-url: x } }"),
    ]),
  ),
};

const RICH = {
  ".github/CODEOWNERS": "/src/ @acme/reviewers\n/docs/ @reviewer2\n",
  ".github/countersign.yml": `branches: [main, "release/*"]
objective: optional
agents:
  helper:
    users: ["agent[bot]"]
    may: { paths: ["src/**", "docs/**"], workflows: ["*.yml"], uses: 50 }
approvers: { permission: write, codeowners: true, exclude: [author, pushers] }
expires: { pull_request: 14d, dispatch: 2h }
risk:
  - { class: high, paths: ["src/billing/**"], approvers: { teams: [acme/reviewers] } }
criteria:
  - { id: docs, paths: ["docs/**"] }
carry_over: clean-merge
`,
};

const dir = mkdtempSync(join(tmpdir(), "countersign-fixture-"));
const out = join(dir, "out");
const { sandbox, env, settle, appUrl, close } = await startSandboxWithApp({ dataDir: join(out, "data") });

/** `exec` and `request` are expected to leave before their approval. */
function countersign(args, cwd = dir, extra = {}) {
  return new Promise((done, fail) => {
    const options = { cwd, env: { PATH: process.env.PATH, ...env, ...extra } };
    execFile(process.execPath, [MAIN, ...args], options, (error, stdout, stderr) =>
      error && !stderr.includes("/approve") ? fail(error) : done(stdout),
    );
  });
}

async function playPullRequests({ agent, maintainer, reviewer }, rich, keep) {
  const keepPull = async (state, pull) => keep("pull request", state, pull, await pull.check());
  const merged = await agent.propose("merged", { "src/merged.js": "export {};\n" });
  await reviewer.approve(merged);
  await agent.merge(merged, "squash");

  await keepPull("open", await agent.propose("open", { "src/open.js": "export {};\n" }));
  const denied = await agent.propose("denied", { "src/denied.js": "export {};\n" });
  await reviewer.comment(denied, "/deny Not this one");
  await keepPull("denied", denied);
  const approved = await agent.propose("approved", { "src/approved.js": "export {};\n" });
  await reviewer.approve(approved);
  await keepPull("approved", approved);
  await keepPull("ungoverned", await maintainer.propose("own", { "src/own.js": "export {};\n" }));
  if (!rich) return merged.number;

  const objective = await maintainer.openIssue("- [ ] Add `src/billing/refunds.js`");
  await maintainer.comment(objective, "/objective");
  await maintainer.accept(objective);
  const body = `Closes #${objective.number}`;
  const refunds = await agent.propose("refunds", { "src/billing/refunds.js": "export {};\n" }, { body });
  await reviewer.approve(refunds);
  await keepPull("approved", refunds);

  const carried = await agent.propose("table", { [TABLE]: table({ 3: "approved();" }) });
  await reviewer.approve(carried);
  await maintainer.push("main", { [TABLE]: table({ 15: "base();" }) });
  await reviewer.updateBranch(carried);
  await keepPull("approved", carried);
  return merged.number;
}

async function playExecutions({ actions, agent, clone, maintainer, reviewer }, keep) {
  const work = join(dir, "work", actions.repo);
  execFileSync("git", ["clone", "--quiet", "--branch", "main", clone.dir, work]);
  const client = (...args) => countersign(args, work, { GH_REPO: actions.repo, GH_TOKEN: "agent[bot]" });
  const onIssue = (propose) => async (state) => {
    const issue = await maintainer.openIssue("Ship it.");
    await propose(issue, state, ["--issue", String(issue.number), "--timeout", "0"]);
    return issue;
  };
  const kinds = {
    command: onIssue((_, state, options) => client("exec", ...options, "--", "echo", state)),
    tool: onIssue((_, state, options) =>
      client("request", ...options, "--tool", "notify", "--arguments", JSON.stringify({ note: state })),
    ),
    async "gate step"(state) {
      const run = await actions.dispatch(agent, { note: state }, `gated-${state}.yml`);
      await actions.askGate(run);
      await actions.finish(run, "failure");
      return actions.gateIssue();
    },
    dispatch: onIssue((issue, state) => agent.comment(issue, `/dispatch deploy.yml note=${state}`)),
  };
  for (const [kind, propose] of Object.entries(kinds)) {
    const name = `countersign/${kind === "gate step" ? "dispatch" : kind}`;
    const newest = async () => (await actions.issue(0).checksOn(clone.tip("main"), name)).at(-1);
    for (const state of kind === "dispatch" ? ["used", ...STATES] : STATES) {
      const thread = await propose(state);
      await settle();
      // An approved dispatch is sent at once, unless GitHub is down when the server stops.
      if (kind === "dispatch" && state === "approved")
        sandbox.fail(({ path }) => path.startsWith(`/repos/${actions.repo}/actions/workflows/`), { status: 502 });
      if (state === "denied") await reviewer.comment(thread, "/deny Not this one");
      else if (state !== "open") await reviewer.comment(thread, readReport((await newest()).summary).lines.join("\n"));
      keep(kind, state, thread, await newest());
    }
  }
}

async function play(name, files) {
  const repo = `acme/${name}`;
  const { remote } = await sandbox.addRepository(name, { ...PROJECT, ...files });
  const cast = await createCast({ api: sandbox.api, repo, remote, settle, appUrl, cloneDir: join(dir, repo) });
  const proposals = [];
  const keep = (kind, state, { number }, { name: check, head, conclusion, reasons, digest, revision }) =>
    proposals.push({ kind, state, number, check, head, conclusion, reasons, digest, revision: revision || null });
  const merged = await playPullRequests(cast, files === RICH, keep);
  await playExecutions(cast, keep);
  return { name, merged, proposals };
}

try {
  const repositories = [];
  try {
    repositories.push(await play("plain", {}), await play("rich", RICH));
  } finally {
    await close();
  }
  const stopped = new Date().toISOString();
  for (const { name, merged } of repositories) {
    await countersign(["ledger", "export", `acme/${name}`, "-o", join(out, `${name}.jsonl`)]);
    writeFileSync(join(out, `${name}.receipt.json`), await countersign(["receipt", `acme/${name}`, String(merged)]));
  }
  writeFileSync(join(out, "key.pub"), await countersign(["ledger", "key"]));
  await countersign(["backup", join(out, "backup.db")]);

  // The sandbox makes new credentials, and files for its jobs, where it finds none.
  const leftOut = ["app.log", "credentials.json", "issuer.pem", "./data/jobs", "*.lock", "*.db-shm", "*.db-wal"];
  const anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--sort=name"];
  const archive = execFileSync("tar", ["-cz", ...anonymous, ...leftOut.map((one) => `--exclude=${one}`), "."], {
    cwd: out,
  });
  for (const path of [dir, checkout]) if (gunzipSync(archive).includes(path)) throw new Error(`It would hold ${path}.`);
  mkdirSync(target, { recursive: true });
  writeFileSync(join(target, "files.tar.gz"), archive);
  writeFileSync(join(target, "history.json"), `${JSON.stringify({ stopped, repositories }, null, 1)}\n`);
} finally {
  rmSync(dir, { recursive: true, force: true });
}
