import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { digest } from "../dist/core/digest.js";
import { NOBODY } from "../dist/core/policy/approver.js";
import { BUILT_IN, BUILT_IN_DIGEST } from "../dist/core/policy/built-in-risk.js";
import { DEFAULT_POLICY } from "../dist/core/policy/policy.js";
import { decide, LOGIC } from "../dist/core/verdict/decide.js";
import { openStore } from "../dist/store/database/open-store.js";
import { saveDocument } from "../dist/store/ledger/documents.js";
import { openKeyFile } from "../dist/store/ledger/key-file.js";
import { appendToLedger } from "../dist/store/ledger/ledger.js";
import { saveRepository } from "../dist/store/repositories.js";
import { ARGUMENTS, BRIEF } from "./brief.js";

const LARGE = Number(ARGUMENTS[0] ?? (BRIEF ? 80 : 1_000_000));
const SIZES = [LARGE / 10, LARGE];
const ENTRIES_EACH = 8;
const BATCH = 500;
const MAX_RATIO = 12;
const MAX_MEGABYTES = 300;

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const REPORT_USAGE = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

const repository = { id: 1, installation: 1, owner: "acme", name: "app" };
const agent = { id: 2, login: "agent[bot]", bot: true };
const reviewer = { id: 3, login: "reviewer", bot: false };
const contract = { policy: DEFAULT_POLICY, objectives: [], amendments: [] };
const contractDigest = digest(contract);
const oid = (seed) => seed.toString(16).padStart(40, "0");

/** A pull request with an action of its own: four entries as it opens, and four as it is approved and merged. */
function proposal(number, now) {
  const subject = `${repository.id}/pull/${number}`;
  const changes = [0, 1, 2].map((index) => ({
    path: `src/part-${number}/file-${index}.ts`,
    before: { mode: "100644", oid: oid(8 * number + index) },
    after: { mode: "100644", oid: oid(8 * number + index + 3) },
  }));
  const action = { v: 1, kind: "pull_request", base: "refs/heads/main", changes };
  const binding = { digest: digest(action), session: `${subject}/1`, revision: 1 };
  const [head, commit, comment] = [oid(8 * number + 6), oid(8 * number + 7), `comment/${number}`];
  const decided = (approvals) => {
    const none = { obstacles: [], denials: [], owners: [], proofs: [], uses: {} };
    const known = { ...NOBODY, ...none, ...binding, governed: true, author: agent, agents: [agent], approvals, now };
    const verdict = decide({ ...known, action, contract });
    const facts = { ...known, contract: contractDigest };
    return { type: "decided", head, facts, verdict, logic: LOGIC, builtIn: BUILT_IN_DIGEST };
  };
  const rights = { role: "write", teams: [] };
  const landed = { method: "squash", commit, onto: head, tip: head };
  const opening = () => [
    { type: "governed", because: { kind: "author", agent } },
    { type: "session-started", session: binding.session, agent },
    { type: "revised", revision: 1, contract: contractDigest },
    decided([]),
  ];
  const closing = () => [
    { type: "approved", by: reviewer, comment, binding },
    decided([{ by: reviewer, comment, at: now, binding, explicit: true, waives: null, lost: [], rights }]),
    { type: "merged", by: agent, at: now, head, binding, authorized: true, required: true, ...landed },
    { type: "session-ended", session: binding.session, cause: "merged" },
  ];
  return { subject, action, binding, opening, closing };
}

/** Every proposal opens before any ends, which is the most that a verifier can be made to remember. */
async function fill(databaseUrl, entries) {
  const { db, close } = await openStore(databaseUrl);
  const key = await openKeyFile(db, { databaseUrl });
  const now = Date.now();
  await saveRepository(db, repository);
  await saveDocument(db, contractDigest, contract);
  await saveDocument(db, BUILT_IN_DIGEST, BUILT_IN);
  const count = entries / ENTRIES_EACH;
  for (const half of ["opening", "closing"]) {
    for (let first = 1; first <= count; first += BATCH) {
      await db.transaction().execute(async (transaction) => {
        for (let number = first; number < first + BATCH && number <= count; number++) {
          const { subject, action, binding, [half]: events } = proposal(number, now);
          await saveDocument(transaction, binding.digest, action);
          const batch = events().map((event) => ({ subject, event }));
          await appendToLedger(transaction, repository.id, batch, now, key);
        }
      });
    }
  }
  await close();
}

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
    await fill(env.DATABASE_URL, entries);
    writeFileSync(join(dir, "key.pub"), (await run(dir, env, "ledger", "key")).stdout);
    const exported = await run(dir, env, "ledger", "export", "acme/app", "--output", "ledger.jsonl");
    const verified = await run(dir, env, "verify", "ledger.jsonl", "--key", "key.pub");
    const size = Math.round(statSync(join(dir, "ledger.jsonl")).size / 1e6);
    console.log(`${verified.stdout.split(" of ")[0]} in an export of ${size} MB`);
    return { export: exported, verify: verified };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

console.log(`Node ${process.version} on ${cpus().length} × ${cpus()[0].model}. Times are CPU time.`);
const [small, large] = [await measure(SIZES[0]), await measure(SIZES[1])];
for (const step of ["export", "verify"]) {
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
