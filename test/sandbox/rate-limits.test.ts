import { expect, test } from "vitest";
import { openSandbox } from "./open-sandbox.ts";

test("secondary limits are enforced once they are set", async () => {
  let now = Date.parse("2030-01-01T00:00:00Z");
  const { sandbox, ok, request, app, git } = await openSandbox({ now: () => now });
  const { number, node_id: id } = await ok(app, "POST issues", { title: "a" });
  const run = { name: "a", head_sha: await git("rev-parse", "HEAD") };
  const mutation = { query: `mutation { addComment(input: { subjectId: "${id}", body: "a" }) { clientMutationId } }` };
  const routes = {
    read: ["GET issues"],
    check: ["POST check-runs", run],
    comment: [`POST issues/${number}/comments`, { body: "a" }],
    mutation: ["POST /graphql", mutation],
  } as const;
  /** For each request, 0 or how long it is told to wait. */
  const waits = async (limits: object, ...kinds: (keyof typeof routes)[]): Promise<number[]> => {
    const before = { ...sandbox.limits };
    await ok("reviewer", "POST /_sandbox/limits", limits);
    const found: number[] = [];
    for (const kind of kinds) {
      const [route, body] = routes[kind];
      const { status, headers, text } = await request(app, route, body);
      if (status >= 300) expect([status, text]).toEqual([403, expect.stringContaining("secondary rate limit")]);
      found.push(Number(headers.get("retry-after")));
      now += 20_000;
    }
    Object.assign(sandbox.limits, before);
    now += 3_600_000;
    return found;
  };

  expect(await waits({ pointsPerMinute: 6 }, "check", "read", "read", "comment")).toEqual([0, 0, 20, 0]);
  expect(await waits({ contentPerMinute: 1 }, "check", "read", "mutation", "comment")).toEqual([0, 0, 20, 0]);
  expect(await waits({ contentPerHour: 1 }, "comment", "check", "read")).toEqual([0, 3580, 0]);
  expect(await waits({ commentsPerHour: 1 }, "comment", "mutation", "check")).toEqual([0, 3580, 0]);
  sandbox.quirks.checkRunsAreContent = false;
  expect(await waits({ contentPerHour: 1 }, "comment", "check", "comment")).toEqual([0, 0, 3560]);

  sandbox.limits.concurrentRequests = 1;
  sandbox.latency = 2;
  const head = { method: "GET", headers: { authorization: `Bearer ${app}` } };
  const read = async () => (await sandbox.answer(new URL(`${sandbox.api}/repos/acme/app/issues`), head, "")).status;
  expect(await Promise.all([read(), read()])).toContain(403);
  expect(await read()).toBe(200);
});
