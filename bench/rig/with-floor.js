import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startChild } from "./start-child.js";

let exchanges;

/** In the sandbox. */
export function record(sandbox) {
  exchanges = [];
  sandbox.observe((exchange) => exchanges?.push(exchange));
}

export function stopRecording() {
  const recorded = exchanges;
  exchanges = undefined;
  return recorded;
}

/** Gives `measure` a bare server, and a function that has it receive the webhooks of `step` and make its requests. */
export async function withFloor({ sandbox }, step, measure) {
  await sandbox.call("run", import.meta.url, "record");
  await step();
  const recorded = await sandbox.call("run", import.meta.url, "stopRecording");
  const requests = recorded.filter(({ byApp }) => byApp);
  const github = createServer(({ url }, answer) =>
    answer.end(JSON.stringify(requests.find(({ path }) => path === url).response.body)),
  ).listen(0, "127.0.0.1");
  await once(github, "listening");
  const dir = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  const floor = await startChild("floor-process.js");
  try {
    const url = await floor.call("start", dir, `http://127.0.0.1:${github.address().port}`, requests);
    return await measure(floor, async () => {
      for (const { event, payload } of recorded.filter(({ kind }) => kind === "webhook")) {
        const headers = { "x-github-event": event, "x-github-delivery": randomUUID() };
        await (await fetch(url, { method: "POST", headers, body: JSON.stringify(payload) })).text();
      }
      await floor.call("idle");
    });
  } finally {
    await floor.stop();
    github.close();
    rmSync(dir, { recursive: true });
  }
}
