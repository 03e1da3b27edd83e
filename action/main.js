import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { askGate } from "./ask-gate.js";
import { awaitGrant } from "./await-grant.js";
import { inert } from "./inert.js";
import { readStep } from "./read-step.js";

try {
  const step = readStep(process.env);
  const { digest } = await awaitGrant(step.waitSeconds, {
    ask: (wait) => askGate(step, wait),
    say: (text) => console.log(inert(text)),
    now: () => performance.now(),
    sleep,
  });
  if (digest && process.env.GITHUB_OUTPUT) appendFileSync(process.env.GITHUB_OUTPUT, `digest=${digest}\n`);
} catch (error) {
  const text = inert(error instanceof Error ? error.message : String(error));
  console.log(`::error title=Countersign::${text.replace(/[%\n]/g, encodeURIComponent)}`);
  process.exitCode = 1;
}
