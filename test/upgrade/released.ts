import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { startSandboxWithApp } from "../../src/cli/start-sandbox-with-app.ts";
import type { Oid } from "../../src/core/ids.ts";
import { type Report, readReport } from "../../src/core/verdict/report.ts";
import type { Cast } from "../../src/sandbox/script/create-cast.ts";
import type { Check } from "../../src/sandbox/script/read-check.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Clock } from "../support/clock.ts";
import { directCast } from "../support/direct-clone.ts";
import { fetchDirectly } from "../support/direct-fetch.ts";
import { verifyEveryLedger } from "../support/ledger.ts";

/** A proposal as the release left it, with what its check then said. */
export interface Left extends Pick<Check, "conclusion" | "reasons" | "digest"> {
  kind: "pull request" | "dispatch" | "gate step" | "command" | "tool";
  state: "open" | "approved" | "denied" | "used" | "ungoverned";
  number: number;
  check: string;
  head: Oid;
  revision: number | null;
}

export interface Upgraded extends Cast {
  env: Record<string, string>;
  repo: string;
  proposals: Left[];
  checkOf(left: Left): Promise<Check & { report: Report }>;
}

const fixture = (name: string): string => fileURLToPath(new URL(`../fixtures/release-0.1.0/${name}`, import.meta.url));

/** What `scripts/make-release-fixture.js` played. */
export const HISTORY: { stopped: string; repositories: { name: string; merged: number; proposals: Left[] }[] } =
  JSON.parse(readFileSync(fixture("history.json"), "utf8"));

/** A copy of the release's files, which no newer code has touched. */
export function releasedFiles(): { dir: string; env: Record<string, string> } {
  const dir = tempFolder();
  execFileSync("tar", ["-xzf", fixture("files.tar.gz"), "--no-same-owner"], { cwd: dir });
  const data = join(dir, "data");
  return {
    dir,
    env: { DATABASE_URL: `sqlite:${join(data, "countersign.db")}`, LEDGER_KEY_PATH: join(data, "ledger.key") },
  };
}

const UPGRADED_AT = Date.parse(HISTORY.stopped) + 600_000;

/** Starts today's App on the release's data, ten minutes after the release stopped, and has it sweep. */
async function upgradeIn(dir: string): Promise<void> {
  const running = await startSandboxWithApp({ dataDir: join(dir, "data"), now: () => UPGRADED_AT });
  const fetchOverHttp = fetchDirectly(running.sandbox);
  await running.recover().then(running.settle).finally(running.close).finally(fetchOverHttp);
}

let upgraded: Promise<Buffer> | undefined;

/** Today's App on a copy of the release's data. The upgrade itself is made once, and its result is kept as an archive. */
export async function upgrade(name: string): Promise<Upgraded> {
  upgraded ??= (async () => {
    const { dir } = releasedFiles();
    await upgradeIn(dir);
    return execFileSync("tar", ["-cf", "-", "data"], { cwd: dir, maxBuffer: 2 ** 28 });
  })();
  const dir = tempFolder();
  execFileSync("tar", ["-xf", "-"], { cwd: dir, input: await upgraded });
  const clock = new Clock(UPGRADED_AT + 1000);
  const running = await startSandboxWithApp({
    dataDir: join(dir, "data"),
    now: clock.now,
    env: { SWEEP_MINUTES: "0" },
  });
  const { sandbox, env, settle, appUrl } = running;
  onTestFinished(fetchDirectly(sandbox));
  onTestFinished(async () => {
    await running.close();
    await verifyEveryLedger(env);
  });

  const repo = `acme/${name}`;
  const act = (): Promise<void> => settle().then(clock.tick);
  const cast = await directCast({ sandbox, repo, dir: join(dir, "clone"), appUrl, settle: act, now: clock.now });
  const checkOf: Upgraded["checkOf"] = async ({ number, head, check }) => {
    const all = await cast.actions.issue(number).checksOn(head, check);
    const reported = all.map((one) => ({ ...one, report: readReport(one.summary) as Report }));
    const newest = reported.findLast(({ report }) => report.thread === number);
    expect(newest, `the check of #${number}`).toBeDefined();
    return newest as NonNullable<typeof newest>;
  };
  const proposals = HISTORY.repositories.find((one) => one.name === name)?.proposals ?? [];
  return { ...cast, env, repo, proposals, checkOf };
}
