import { expect } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { EDIT, POLICY, story } from "../support/world.ts";

story("the end of observe mode fails a queued group that holds other changes", async ({ world }) => {
  const { maintainer, sandbox, name } = world;
  const branches = "branches: [main, release]\n";
  await maintainer.setBranch("release", await maintainer.push("main", { [POLICY]: `mode: observe\n${branches}` }));
  sandbox.enableMergeQueue(name, "release");
  const pull = await world.agent.propose("work", EDIT, { base: "release" });
  await world.agent.send("PUT", `/pulls/${pull.number}/merge-async`, {});
  await sandbox.addToMergeGroup(name, pull.number, { "src/other.ts": "other" });
  await world.settle();
  const ref = `heads/gh-readonly-queue/release/pr-${pull.number}-${world.clone.tip("release")}`;
  const { object } = await maintainer.send<{ object: { sha: Oid } }>("GET", `/git/ref/${ref}`);
  expect((await pull.checksOn(object.sha)).at(-1)?.conclusion).toBe("neutral");

  await maintainer.push("main", { [POLICY]: branches });

  expect((await pull.checksOn(object.sha)).at(-1)?.conclusion).toBe("failure");
});
