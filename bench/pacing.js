import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandboxWithApp } from "../dist/cli/start-sandbox-with-app.js";
import { SECONDARY_LIMITS } from "../dist/sandbox/limits.js";
import { RestClient } from "../dist/sandbox/script/rest-client.js";
import { startSandbox } from "../dist/sandbox/start-sandbox.js";
import { BRIEF } from "./brief.js";
import { addBranches } from "./open-proposals.js";

const [OPEN, GREEN] = BRIEF ? [3, 1] : [500, 100];
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const mostWithin = (span, writes) =>
  Math.max(...writes.map(({ at }) => writes.filter((other) => other.at >= at && other.at < at + span).length));

const creates = (method, path, body) =>
  body.query ? /\badd(Comment|Reaction)\(/.test(body.query) : method === "POST" && path.includes("/issues");

/** An installation and then a policy edit, under github.com's secondary limits. The clock is moved by hand. */
export async function pacing() {
  const dataDir = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  await (await startSandbox({ dataDir })).close();
  addBranches(dataDir, OPEN);
  let now = Date.now();
  const env = { PACING: "on", SWEEP_MINUTES: "0" };
  const { sandbox, settle, close } = await startSandboxWithApp({ dataDir, now: () => now, env });
  try {
    const as = (login) => new RestClient(`${sandbox.api}/repos/${sandbox.repo}`, login);
    const writes = [];
    let refused = 0;
    sandbox.observe(({ byApp, kind, method, path, body, response }) => {
      if (!byApp || path.endsWith("/access_tokens")) return;
      if (response.status === 403) refused += 1;
      if (kind === "graphql" ? body.query.startsWith("mutation") : method !== "GET")
        writes.push({ at: now, creates: creates(method, path, body), ...body });
    });
    /** Lets time pass until there have been so many writes, and gives them. */
    const until = async (count, step) => {
      const [from, began] = [writes.length, now];
      await step();
      await settle();
      for (let seen = from; writes.length < from + count; await settle()) {
        assert.ok(now < began + 12 * HOUR, `${writes.length - from} of ${count} writes were made`);
        now += writes.length > seen ? MINUTE + 2000 : 10 * MINUTE;
        seen = writes.length;
      }
      return writes.slice(from).map((write) => ({ ...write, after: write.at - began }));
    };
    Object.assign(sandbox.limits, SECONDARY_LIMITS);
    Object.assign(sandbox.quirks, { checkRunsAreContent: false, editsAreContent: false });
    sandbox.uninstall(sandbox.repo);
    const pulls = [];
    for (let at = 0; at < OPEN; at++)
      pulls.push(await as("agent[bot]").request("POST", "/pulls", { title: "Work", head: `work-${at}`, base: "main" }));
    await until(2 * OPEN, () => sandbox.install(sandbox.repo));
    const greens = pulls.slice(-GREEN);
    for (const { number } of greens) {
      now += MINUTE;
      await until(2, () => as("reviewer").request("POST", `/issues/${number}/comments`, { body: "/approve" }));
    }
    now += 2 * HOUR;
    const content = Buffer.from("approvers:\n  permission: maintain\n").toString("base64");
    const edit = () =>
      as("maintainer").request("PUT", "/contents/.github/countersign.yml", { message: "Edit", content });
    const edited = await until(2 * OPEN, edit);
    const heads = new Set(greens.map(({ head }) => head.sha));
    const withdrawals = edited.filter(({ head_sha }) => heads.has(head_sha));
    assert.equal(withdrawals.length, GREEN);
    return [
      { what: "requests that GitHub's secondary limits refuse", value: refused, most: 0 },
      { what: "most writes in a minute, 500 open", value: mostWithin(MINUTE, writes), most: 80 },
      {
        what: "most new comments and reactions in an hour",
        value: mostWithin(
          HOUR,
          writes.filter((one) => one.creates),
        ),
        most: 500,
      },
      {
        what: "minutes from a policy edit until 100 greens are gone",
        value: withdrawals.at(-1).after / MINUTE,
        most: 2,
      },
      { what: "other writes before the last of them", value: edited.indexOf(withdrawals.at(-1)) + 1 - GREEN, most: 10 },
      { what: "minutes until every check and comment is new", value: edited.at(-1).after / MINUTE, most: 45 },
    ];
  } finally {
    await close();
    rmSync(dataDir, { recursive: true, force: true });
  }
}
