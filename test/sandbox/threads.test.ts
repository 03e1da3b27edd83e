import { expect, test } from "vitest";
import { type Json, openSandbox } from "./open-sandbox.ts";

test("anyone can comment, and anyone with write permission can edit or delete the comment", async () => {
  let now = Date.parse("2030-01-01T00:00:00.900Z");
  const { sandbox, propose, ok, request, get, events } = await openSandbox({ now: () => now });
  await propose("topic", { "a.txt": "one\n" });
  events();
  const comment = await ok("reviewer", "POST issues/1/comments", { body: "first" });
  const path = `issues/comments/${comment.id}`;
  await ok("outsider", "POST issues/1/comments", { body: "second" });
  expect((await request("outsider", `PATCH ${path}`, { body: "mine" })).status).toBe(403);
  now += 5_000;
  const edited = await request("agent[bot]", `PATCH ${path}`, { body: "edited" });
  expect(edited.body).toMatchObject({ created_at: "2030-01-01T00:00:00Z", updated_at: "2030-01-01T00:00:05Z" });
  expect(edited.headers.get("date")).toBe("Tue, 01 Jan 2030 00:00:05 GMT");
  expect(sandbox.webhooks.log.at(-1)?.payload).toMatchObject({
    changes: { body: { from: "first" } },
    comment: { user: { login: "reviewer" } },
    sender: { login: "agent[bot]" },
  });
  await ok("agent[bot]", `DELETE ${path}`);
  expect(await get("issues/1/comments")).toMatchObject([{ body: "second" }]);
  expect(events()).toEqual(["created", "created", "edited", "deleted"].map((action) => `issue_comment.${action}`));
});

test("a comment shows the app that wrote it, holds 65,536 characters and counts each reaction once", async () => {
  const { ok, request, get, app } = await openSandbox();
  await ok("outsider", "POST issues", { title: "Task" });
  const comment = (token: string, body: string) => request(token, "POST issues/1/comments", { body });
  expect((await comment("maintainer", "hello")).body.performed_via_github_app).toBeNull();
  const { body } = await comment("maintainer+app", "hello");
  expect(body).toMatchObject({ user: { login: "maintainer" }, performed_via_github_app: { slug: "assistant" } });
  expect((await comment(app, "🙂".repeat(65_536))).status).toBe(201);
  expect((await comment(app, "x".repeat(65_537))).status).toBe(422);

  const react = () => request(app, `POST issues/comments/${body.id}/reactions`, { content: "+1" });
  expect([(await react()).status, (await react()).status]).toEqual([201, 200]);
  expect((await get(`issues/comments/${body.id}`)).reactions).toMatchObject({ total_count: 1, "+1": 1 });
  expect(await get(`issues/comments/${body.id}/reactions`)).toMatchObject([{ user: { login: "countersign[bot]" } }]);
});

test("reviews are submitted and edited, but an author cannot approve their own work", async () => {
  const { sandbox, propose, ok, request, get } = await openSandbox();
  const pull = await propose("topic", { "a.txt": "one\n" });
  expect((await request("agent[bot]", "POST pulls/1/reviews", { event: "APPROVE" })).status).toBe(422);
  const review = await ok("reviewer", "POST pulls/1/reviews", { event: "APPROVE" });
  expect(sandbox.webhooks.log.at(-1)?.payload.review).toMatchObject({ state: "approved", body: null });
  await ok("reviewer", `PUT pulls/1/reviews/${review.id}`, { body: "Fine" });
  expect(await get("pulls/1/reviews")).toMatchObject([{ state: "APPROVED", body: "Fine", commit_id: pull.head.sha }]);
  expect(await get("issues/1/timeline")).toMatchObject([{ event: "reviewed" }]);
});

test("issues share their numbers with pull requests and announce each change", async () => {
  const { sandbox, propose, ok, get, events } = await openSandbox();
  await ok("outsider", "POST issues", { title: "Task", body: "one" });
  await ok("outsider", "PATCH issues/1", { title: "Job", body: "two" });
  await ok("reviewer", "PATCH issues/1", { state: "closed" });
  await ok("reviewer", "PATCH issues/1", { state: "open", labels: ["bug"] });
  expect(events()).toEqual(["opened", "edited", "closed", "reopened", "labeled"].map((action) => `issues.${action}`));

  expect((await propose("topic", { "a.txt": "one\n" })).number).toBe(2);
  await ok("reviewer", "POST issues/2/labels", { labels: ["bug", "agent"] });
  await ok("reviewer", "DELETE issues/2/labels/bug");
  expect((await get("pulls/2")).labels).toMatchObject([{ name: "agent" }]);
  expect((await get("issues")).map((issue: Json) => "pull_request" in issue)).toEqual([true, false]);

  sandbox.addTimelineEvent(2, "copilot_work_started", "reviewer2");
  expect((await get("issues/2/timeline")).at(-1)).toMatchObject({
    event: "copilot_work_started",
    actor: { login: "reviewer2" },
  });
  expect((await get("issues/1/events")).map(({ event }: Json) => event)).toEqual([
    "renamed",
    "closed",
    "reopened",
    "labeled",
  ]);
});

test("check runs list newest first, and their output is capped in bytes", async () => {
  const { sandbox, git, ok, request, get, app, events } = await openSandbox();
  const head_sha = await git("rev-parse", "HEAD");
  const create = (token: string, fields: object) =>
    request(token, "POST check-runs", { name: "test", head_sha, ...fields });
  const conclusions = async (query: string): Promise<string[]> =>
    (await get(`commits/main/check-runs?${query}`)).check_runs.map((run: Json) => run.conclusion);

  const run = (await create(app, { conclusion: "failure" })).body;
  await ok("reviewer", `POST check-runs/${run.id}/rerequest`);
  expect(events()).toEqual(["check_run.created", "check_run.completed", "check_run.rerequested"]);
  expect((await ok(app, `PATCH check-runs/${run.id}`, { status: "in_progress" })).status).toBe("completed");
  await create(app, { conclusion: "success", output: { title: "t", summary: "x".repeat(65_535) } });
  await create("ci[bot]", { conclusion: "skipped" });
  expect(await conclusions("")).toEqual(["skipped", "success"]);
  expect(await conclusions("filter=all")).toEqual(["skipped", "success", "failure"]);
  expect(await conclusions("app_id=15368&check_name=test")).toEqual(["skipped"]);

  const button = { label: "Go", description: "Go", identifier: "go" };
  for (const fields of [
    { output: { title: "t", summary: "é".repeat(32_768) } },
    { output: { title: "t", summary: "s", text: "x".repeat(65_536) } },
    { actions: [button, button, button, button] },
    { actions: [{ ...button, label: "x".repeat(21) }] },
    { status: "completed" },
    { head_sha: "1".repeat(40) },
  ]) {
    expect((await create("ci[bot]", fields)).status).toBe(422);
  }
  expect((await create("maintainer", {})).status).toBe(403);

  sandbox.limits.checkRunsPerName = 2;
  await create(app, { conclusion: "neutral" });
  expect(await conclusions(`filter=all&app_id=${sandbox.env.APP_ID}`)).toEqual(["neutral", "success"]);
});

test("roles fold into permissions and change at once; an outsider's membership stays pending", async () => {
  const { ok, request, app } = await openSandbox();
  const permission = (login: string): Promise<Json> => ok(app, `GET collaborators/${login}/permission`);
  await ok("maintainer", "PUT collaborators/outsider", { permission: "maintain" });
  await ok("maintainer", "PUT collaborators/reviewer2", { permission: "triage" });
  await ok("maintainer", "DELETE collaborators/reviewer");
  expect(await permission("outsider")).toMatchObject({ permission: "write", role_name: "maintain" });
  expect(await permission("reviewer2")).toMatchObject({ permission: "read", role_name: "triage" });
  expect(await permission("reviewer")).toMatchObject({ permission: "read" });
  expect((await request(app, "GET collaborators/nobody/permission")).status).toBe(404);
  expect((await request("outsider", "PUT collaborators/outsider", { permission: "admin" })).status).toBe(403);

  const team = "/orgs/acme/teams/reviewers/memberships";
  expect((await ok(app, `GET ${team}/reviewer`)).state).toBe("active");
  expect((await ok("maintainer", `PUT ${team}/outsider`)).state).toBe("pending");
  await ok("maintainer", `DELETE ${team}/reviewer`);
  expect((await request(app, `GET ${team}/reviewer`)).status).toBe(404);
});
