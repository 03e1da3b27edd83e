import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CORE_FAULTS } from "./core-faults.ts";
import { drawCoreHistory } from "./draw-history.ts";
import { playCoreHistories } from "./simulate-core.ts";

const HISTORIES = 1200;
const EXPECTED = `
  authorized not-governed approval-needed approval-expired obligation-open digest-mismatch revision-mismatch
  session-mismatch no-criterion no-capability objective-inactive denied policy-invalid
  allowed allowed-by-button allowance-retracted approval-retracted waived revoked paired carried-over cleared merged bypassed
  objective-accepted objective-ended proposed claimed claim-returned dispatched call-denied repeated signed`;
const REFUSALS =
  "agent app review permission admin edited no-repeat closed bare several spent stale-digest stale-revision superseded unsettled unsigned bad-signature";

function sourcesIn(path) {
  const folder = new URL(path, import.meta.url);
  return readdirSync(folder).map((name) => readFileSync(new URL(name, folder), "utf8"));
}

test("apply agrees with the model in random histories, which meet every feature and often turn green", () => {
  const { failures, tally } = playCoreHistories({ histories: HISTORIES, seed: 1 });

  expect(failures).toEqual([]);
  const expected = [...EXPECTED.trim().split(/\s+/), ...REFUSALS.split(" ").map((cause) => `refused as ${cause}`)];
  expect(expected.filter((name) => !tally.has(name))).toEqual([]);
  expect(tally.get("green")).toBeGreaterThan(HISTORIES / 3);
});

test("a seed always gives the same history, and the next seed another", () => {
  expect(drawCoreHistory(7)).toEqual(drawCoreHistory(7));
  expect(drawCoreHistory(7)).not.toEqual(drawCoreHistory(8));
});

test("the model imports nothing from outside its folder", () => {
  expect(
    sourcesIn("model/")
      .join()
      .match(/from "(?!\.\/).*"/g),
  ).toBeNull();
});

test("each fault that can be planted names one line of the code", () => {
  const code = sourcesIn("../../../src/core/thread/").join();

  expect(Object.keys(CORE_FAULTS).filter((name) => code.split(CORE_FAULTS[name].right).length !== 2)).toEqual([]);
});
