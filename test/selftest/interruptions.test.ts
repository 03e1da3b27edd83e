import { expect } from "vitest";
import { connect } from "../../src/client/connect.ts";
import { survey } from "../../src/selftest/survey.ts";
import { story, type World } from "../support/world.ts";
import { type Options, reply, scratchRepository } from "./rig.ts";

const STRIDE = 60;
/** `SELFTEST_CUTS=all` cuts a run at each of its requests, which takes minutes. */
const FIRST_CUTS = process.env.SELFTEST_CUTS === "all" ? Array.from({ length: STRIDE }, (_, index) => index + 1) : [31];

/** The request of this number takes effect, and then the connection is gone. */
function cutAt(last: number): Options["through"] {
  let count = 0;
  return async (_, send) => {
    const response = ++count <= last ? await send() : null;
    if (!response || count >= last) throw new TypeError("fetch failed");
    return response;
  };
}

/** False once the run ends before the cut. */
async function survivesCut(world: World, last: number): Promise<boolean> {
  const rig = await scratchRepository(world);
  const status = await rig.run({ through: cutAt(last) }).then(
    (cut) => cut.status,
    (error: Error) => (error.message.startsWith("GitHub did not answer") ? 1 : Promise.reject(error)),
  );
  if (status === 0) return false;
  expect(status, `request ${last}`).toBe(1);
  const again = await rig.run();
  expect(again.report, `request ${last}`).toContain("Result: passed. The story passed. 15 unknowns were settled");
  await rig.expectTidy();
  return true;
}

story.for(FIRST_CUTS)(
  "a run can follow one that was cut at request %i, or a stride later",
  { timeout: 120_000 },
  async (first, { world }) => {
    let last = first;
    while (await survivesCut(world, last)) last += STRIDE;
    expect(last).toBeGreaterThan(150);
  },
);

story("after each of a run's writes, the next run would take the repository for its own", async ({ world }) => {
  const rig = await scratchRepository(world);
  const repository = { owner: "acme", repo: rig.repo.slice("acme/".length) };
  const client = connect({ api: world.sandbox.api, token: "maintainer", appId: 4242, repository });
  let surveys = 0;
  const through: Options["through"] = async ({ method }, send) => {
    const response = await send();
    if (method !== "GET")
      await survey(client, { id: 0, defaultBranch: "main", methods: [], serverVersion: null }).then(() => surveys++);
    return response;
  };
  const { status, report } = await rig.run({ through });
  expect(status, report).toBe(0);
  expect(surveys).toBeGreaterThan(80);
});

story(
  "it sits out a failed read and a rate limit, and never repeats a write that may have happened",
  async ({ world }) => {
    const rig = await scratchRepository(world);
    const faults = new Map([
      ["GET tags", reply(502, {})],
      ["POST rulesets", reply(403, { message: "secondary rate limit" }, { "retry-after": "1" })],
      ["POST pulls", reply(502, {})],
    ]);
    const through: Options["through"] = async ({ method, path }, send) => {
      const route = `${method} ${path.split("/").at(-1)}`;
      const fault = faults.get(route);
      return fault && faults.delete(route) ? fault : send();
    };
    const { status, report, sent } = await rig.run({ through, timeout: 60_000 });
    expect(report).toMatch(
      /^ok +setup.*Result: stopped\. GitHub answered 502 to POST \S+\/pulls\. It is safe to run this again/ms,
    );
    expect([status, faults.size, sent.filter(({ path }) => path.endsWith("/pulls")).length]).toEqual([1, 0, 1]);
  },
);
