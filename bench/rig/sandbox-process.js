import { startSandbox } from "../../dist/sandbox/start-sandbox.js";
import { answerCalls } from "./answer-calls.js";

let sandbox;
let traffic = [];
let deliveries = 0;

const calls = {
  async start(options) {
    sandbox = await startSandbox(options);
    sandbox.limits.requestsPerHour = Number.MAX_SAFE_INTEGER;
    sandbox.observe(({ kind, byApp, event, payload, method, path }) => {
      if (kind === "webhook") deliveries += 1;
      const what = kind === "webhook" ? `${event}.${payload.action}` : `${method} ${path}`;
      if (kind === "webhook" || byApp) traffic.push({ at: performance.now(), kind, what });
    });
    const { api, repo, remote, env } = sandbox;
    return { api, repo, remote, env };
  },
  close: () => sandbox.close(),
  deliverTo: (url) => sandbox.deliverTo(url, { concurrency: 8 }),
  setLatency(milliseconds) {
    sandbox.latency = milliseconds;
  },
  rateLimit() {
    sandbox.fail(() => true, { status: 429, headers: { "retry-after": "3600" } });
  },
  async idle() {
    await sandbox.idle();
    return deliveries;
  },
  /** The webhooks and the App's requests since this was last called. */
  takeTraffic() {
    const taken = traffic;
    traffic = [];
    sandbox.webhooks.log.length = 0;
    return taken;
  },
  payloads: (name) => sandbox.webhooks.log.filter(({ event }) => event === name).map(({ payload }) => payload),
};

answerCalls(calls, () => sandbox);
