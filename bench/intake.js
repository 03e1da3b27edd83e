// Deliveries acknowledged per second with 50 senders, beside a bare Probot app with an empty handler.
// Each is a new push to one of 20 pull requests. GitHub is rate-limiting, so only the intake is measured.
import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createCast } from "../dist/sandbox/script/create-cast.js";
import { startSandbox } from "../dist/sandbox/start-sandbox.js";
import { onEachDatabase } from "./databases.js";
import { serve } from "./serve.js";

const SENDERS = 50;
const DELIVERIES = 3000;
const ROUNDS = 5;
const file = (path) => fileURLToPath(new URL(path, import.meta.url));

const folder = mkdtempSync(join(tmpdir(), "countersign-intake-"));
const sandbox = await startSandbox({ dataDir: join(folder, "sandbox") });
const { agent } = await createCast({ ...sandbox, cloneDir: join(folder, "clone"), settle: sandbox.idle });
await agent.propose("work", { "src/a.ts": "1\n" });
await agent.push("work", { "src/a.ts": "2\n" });
const { payload } = sandbox.webhooks.log.findLast(({ payload }) => payload.action === "synchronize");
sandbox.fail(() => true, { status: 429, headers: { "retry-after": "3600" } });

await onEachDatabase(folder, async (engine, url) => {
  const env = {
    ...sandbox.env,
    DATABASE_URL: url,
    HOST: "127.0.0.1",
    PORT: "0",
    LOG_FORMAT: "json",
    SWEEP_MINUTES: "0",
  };
  const bare = await serve([file("bare-probot.js")], folder, env);
  const app = await serve([file("../dist/cli/main.js"), "serve"], folder, env);
  try {
    const rounds = [];
    for (let round = 0; round <= ROUNDS; round++) rounds.push([await perSecond(bare.url), await perSecond(app.url)]);
    const median = (pick) =>
      rounds
        .slice(1)
        .map(pick)
        .sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
    const [theirs, ours, ratio] = [([a]) => a, ([, b]) => b, ([a, b]) => b / a].map(median);
    console.log(
      `${engine}: ${Math.round(ours)} a second, bare Probot ${Math.round(theirs)}, ratio ${ratio.toFixed(2)}`,
    );
  } finally {
    await Promise.all([bare.stop("SIGTERM"), app.stop("SIGTERM")]);
  }
});
await sandbox.close();
rmSync(folder, { recursive: true });

async function perSecond(url) {
  const deliveries = Array.from({ length: DELIVERIES }, (_, index) => {
    const pull_request = { ...payload.pull_request, number: 1 + (index % 20) };
    const body = Buffer.from(JSON.stringify({ ...payload, pull_request, after: randomBytes(20).toString("hex") }));
    const signature = createHmac("sha256", sandbox.env.WEBHOOK_SECRET).update(body).digest("hex");
    const headers = {
      "content-type": "application/json",
      "x-github-event": "pull_request",
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${signature}`,
    };
    return { body, headers };
  });
  const pool = new Agent({ keepAlive: true });
  const post = ({ body, headers }) =>
    new Promise((resolve, reject) => {
      request(`${url}/api/github/webhooks`, { method: "POST", headers, agent: pool }, (response) => {
        response
          .resume()
          .on("end", response.statusCode < 300 ? resolve : () => reject(new Error(response.statusMessage)));
      })
        .on("error", reject)
        .end(body);
    });
  const send = async () => {
    while (deliveries.length > 0) await post(deliveries.pop());
  };
  const started = performance.now();
  await Promise.all(Array.from({ length: SENDERS }, send));
  pool.destroy();
  return DELIVERIES / ((performance.now() - started) / 1000);
}
