import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSandboxWithApp } from "../dist/cli/start-sandbox-with-app.js";
import { digest } from "../dist/core/digest.js";
import { RestClient } from "../dist/sandbox/script/rest-client.js";
import { BRIEF } from "./brief.js";

const [MANY, SAMPLE, BUSY_MINUTES] = BRIEF ? [4, 2, 0.2] : [600, 60, 10];
const POLICY = `expires: { dispatch: 12h }
calls:
  - { id: writes, tools: [db.insert], repeat: true }
  - { id: reads, tools: [db.select], approvals: 0 }
`;

/** Gives `play` one agent's session on one issue. The clock is moved by hand. */
async function inSession(pacing, play) {
  const dataDir = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  const clock = { now: Date.now() };
  const env = { PACING: pacing, SWEEP_MINUTES: "0" };
  const { sandbox, settle, close } = await startSandboxWithApp({ dataDir, now: () => clock.now, env });
  try {
    const as = (login) => new RestClient(`${sandbox.api}/repos/${sandbox.repo}`, login);
    const file = { message: "Name calls", content: btoa(POLICY) };
    const { commit } = await as("maintainer").request("PUT", "/contents/.github/countersign.yml", file);
    const { number } = await as("maintainer").request("POST", "/issues", { title: "Calls" });
    const seen = { requests: 0, check: "", comments: 0 };
    sandbox.observe(({ byApp, method, path, body }) => {
      if (!byApp) return;
      seen.requests += 1;
      if (path.includes("/check-runs") && method !== "GET") seen.check = body.output.summary;
      if (path.endsWith("/comments") && method === "POST") seen.comments += 1;
    });
    const say = async (by, body, done = () => true) => {
      await as(by).request("POST", `/issues/${number}/comments`, { body });
      const began = clock.now;
      do {
        clock.now += 1000;
        await settle();
        assert.ok(clock.now < began + 300_000, `No answer to ${body}: ${seen.check}`);
      } while (!done());
    };
    /** With `approver` it waits for its comment, which is then answered. Gives the seconds that it took. */
    const call = async (name, row, approver) => {
      const action = { v: 1, kind: "tool", name, arguments: { row }, session: "mcp:1" };
      const [nonce, named, began, { comments }] = [randomBytes(16).toString("hex"), digest(action), clock.now, seen];
      const proposal = `/countersign propose ${nonce} ${commit.sha} unfinished\n\`\`\`json\n${JSON.stringify(action)}\n\`\`\``;
      await say("agent[bot]", proposal, () => seen.check.includes(nonce) && (!approver || seen.comments > comments));
      if (approver) await say(approver, `/approve ${named}@1 session`, () => seen.check.includes('"authorized"'));
      await say("agent[bot]", `/countersign claim ${named}@1 ${nonce} ${named}`, () =>
        seen.check.includes(`"claim":"${nonce}"`),
      );
      await say("agent[bot]", `/countersign done ${named} ${nonce} ok`);
      return (clock.now - began) / 1000;
    };
    return await play({ call, seen, clock });
  } finally {
    await close();
    rmSync(dataDir, { recursive: true, force: true });
  }
}

/** What the last calls of many cost, and some early ones. The CPU time includes the sandbox's. */
function growth(what, next) {
  return inSession("off", async ({ call, seen }) => {
    await call("db.insert", 0, "reviewer");
    const marks = [];
    for (let at = 0; at <= MANY; at++) {
      const { user, system } = process.cpuUsage();
      marks.push({ ms: (user + system) / 1000, requests: seen.requests });
      await call(...next(at));
    }
    const each = (unit) => [MANY, 2 * SAMPLE].map((end) => (marks[end][unit] - marks[end - SAMPLE][unit]) / SAMPLE);
    return [
      { what: `Requests for one of the last ${what}`, of: [...each("requests"), "requests"], most: 1.1 },
      { what: `CPU time for one of the last ${what}`, of: [...each("ms"), "ms"], most: 2 },
    ];
  });
}

/** The agent repeats a call as fast as it is let, and then makes a new one that needs a person. */
function busy() {
  return inSession("on", async ({ call, clock }) => {
    await call("db.insert", 0, "reviewer");
    const waits = [];
    for (const end = clock.now + BUSY_MINUTES * 60_000; clock.now < end; ) waits.push(await call("db.insert", 0));
    return [
      { what: "Repeats a minute, under pacing", value: waits.length / BUSY_MINUTES, least: 10 },
      { what: "Seconds for the slowest of them", value: Math.max(...waits), most: 70 },
      {
        what: "Seconds for a new call that is approved at once",
        value: await call("db.insert", 1, "reviewer"),
        most: 70,
      },
    ];
  });
}

export async function calls() {
  return [
    ...(await growth("repeats", () => ["db.insert", 0])),
    ...(await growth("calls", (at) => ["db.select", at])),
    ...(await busy()),
  ];
}
