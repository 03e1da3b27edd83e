import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, it } from "vitest";
import { CALM } from "../../src/core/crashes.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { runCli } from "../cli/run-cli.ts";
import { POSTGRES } from "../support/test-database.ts";
import { expectCheck } from "../support/world.ts";
import { startTimed } from "./start-timed.ts";

const MINUTE = 60_000;

/** A server dies when it reads a pull request in `fatal`: it gets no further answer, and its file is kept as it was then. */
async function startMortal() {
  const world = await startTimed();
  const { sandbox, env, dir, settle, restartApp } = world;
  const fatal = new Set<number>();
  const state = { deaths: 0, remains: null as string | null };
  sandbox.fail(
    ({ body }) => {
      if (state.remains === null && fatal.has(body?.variables?.number)) {
        state.remains = `sqlite:${join(dir, `death-${++state.deaths}.db`)}`;
        const file = new Sqlite(env.DATABASE_URL.replace("sqlite:", ""), { readonly: true });
        file.prepare("vacuum into ?").run(state.remains.replace("sqlite:", ""));
        file.close();
      }
      return state.remains !== null;
    },
    { status: 502 },
  );
  const revive = async () => {
    await restartApp(() => {
      env.DATABASE_URL = state.remains as string;
      state.remains = null;
    });
    await settle();
  };
  const supervise = async (milliseconds: number) => {
    await world.wait(milliseconds);
    while (state.remains !== null) await revive();
  };
  const run = async (...args: string[]) => (await runCli(dir, args, env).finished).stdout;
  const together = async (steps: () => Promise<unknown>) => {
    sandbox.webhooks.hold();
    await steps();
    sandbox.webhooks.release();
  };
  return { ...world, fatal, state, revive, supervise, run, together };
}

describe.skipIf(POSTGRES)("a job that ends the process", () => {
  it("is set aside with its check shut, is read no more, and takes no other job with it", async () => {
    const { agent, reviewer, maintainer, fatal, state, supervise, run, together, url } = await startMortal();
    const pulls: PullRequest[] = [];
    for (const name of ["fatal", "a", "b"]) pulls.push(await agent.propose(name, { [`src/${name}.ts`]: "a\n" }));
    const [pull, ...beside] = pulls;
    await reviewer.approve(pull);
    fatal.add(pull.number);
    await together(async () => {
      for (const one of beside) await reviewer.approve(one);
      await reviewer.comment(pull, "/revoke");
    });

    await supervise(0);
    expect(state.deaths).toBe(2);
    await expectCheck(pull, "failure", "cannot-evaluate");
    for (let round = 0; round < 3; round++) await supervise(CALM);

    expect(state.deaths).toBe(4);
    expect((await expectCheck(pull, "failure", "cannot-evaluate")).summary).toContain(
      "Push a smaller change, or comment",
    );
    for (const one of beside) await expectCheck(one, "success", "authorized");
    expect(await run("jobs")).toMatch(/^Jobs: 1 set-aside, 0 retrying.*pull-request 1\n.*Crashes: 4. Next try: when/s);
    expect(await (await fetch(`${url()}/metrics`)).text()).toContain('countersign_jobs{state="set-aside"} 1');

    await maintainer.push("main", { ".github/countersign.yml": "approvals: { moderate: 1 }\n" });
    await supervise(120 * MINUTE);
    expect(state.deaths).toBe(4);

    await agent.push("fatal", { "src/fatal.ts": "as bad\n" });
    await supervise(0);
    await reviewer.comment(pull, "/countersign");
    await supervise(MINUTE);
    expect(state.deaths).toBe(5);
    await expectCheck(pull, "failure", "cannot-evaluate");

    fatal.clear();
    await supervise(MINUTE);
    await expectCheck(pull, "action_required", "approval-needed");
    expect(await run("jobs")).toContain("0 set-aside, 0 retrying");
  });

  it("is tried once more after `jobs --retry`, and shuts a pull request that never had a check", async () => {
    const { agent, fatal, state, supervise, run } = await startMortal();
    fatal.add(1);
    const pull = await agent.propose("work", { "src/a.ts": "a\n" });
    for (let round = 0; round < 4; round++) await supervise(CALM);
    await expectCheck(pull, "failure", "cannot-evaluate");
    expect(state.deaths).toBe(4);

    fatal.clear();
    expect(await run("jobs", "--retry")).toBe("Jobs to be tried again: 1.\n");
    await supervise(0);

    await expectCheck(pull, "action_required", "approval-needed");
  });
});
