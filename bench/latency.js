import assert from "node:assert/strict";
import { BRIEF } from "./brief.js";
import { percentile } from "./rig/percentile.js";
import { withRig } from "./rig/with-rig.js";

const ROUND_TRIP = 50;
const SAMPLES = BRIEF ? 1 : 40;

export function latency() {
  return withRig(async ({ agent, reviewer, sandbox, server, rest }) => {
    const pulls = [];
    for (let at = 0; at < SAMPLES; at++) pulls.push(await agent.propose(`work-${at}`, { [`src/${at}.ts`]: "first" }));
    await sandbox.call("setLatency", ROUND_TRIP);

    /** From the webhook's leaving the sandbox until the App has the answer to its write of the check. */
    async function measure(what, event, conclusion, most, step) {
      const times = [];
      let inARow = 0;
      await rest();
      const before = await server.call("usage");
      for (const pull of pulls) {
        await sandbox.call("takeTraffic");
        await step(pull);
        const traffic = await sandbox.call("takeTraffic");
        const [sent, written] = [event, /^(POST|PATCH) .*\/check-runs/].map((pattern) =>
          traffic.filter((one) => pattern.test(one.what)),
        );
        times.push(written.at(-1).at - sent[0].at + ROUND_TRIP / 2);
        const reads = traffic.filter((one) => one.at < written[0].at && /^GET |graphql$/.test(one.what));
        inARow = Math.max(inARow, reads.length + 1);
        assert.equal((await pull.check()).conclusion, conclusion);
      }
      const [median, high] = [50, 95].map((percent) => percentile(times, percent));
      const cpu = ((await server.call("usage")).cpu - before.cpu) / SAMPLES;
      const detail = `p95 ${high.toFixed(0)} ms, median ${median.toFixed(0)} ms, ${cpu.toFixed(0)} ms of CPU each`;
      return [
        { what: `round trips at p95, ${what}`, value: high / ROUND_TRIP, most, detail },
        { what: "requests up to and with its check", value: inARow },
      ];
    }
    // No two branches have the same text, or the App's cache would save a request.
    const push = (text) => (pull) =>
      agent.push(pull.branch, { [`src/${pull.branch}.ts`]: `${text} on ${pull.branch}` });
    const synchronize = /^pull_request\.synchronize/;
    return [
      await measure("a push", synchronize, "action_required", 6, push("second")),
      await measure("an approval", /^issue_comment\.created/, "success", 4, (pull) => reviewer.approve(pull)),
      await measure("a push that loses it", synchronize, "failure", 6, push("third")),
    ].flat();
  });
}
