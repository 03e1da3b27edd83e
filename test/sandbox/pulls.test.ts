import { expect, test } from "vitest";
import { type Json, openSandbox } from "./open-sandbox.ts";

test("a push moves the pull request, its ref and the activity before git returns", async () => {
  const { sandbox, propose, commit, push, get, git, events } = await openSandbox();
  const pull = await propose("topic", { "a.txt": "one\n" });
  expect(events()).toEqual(["push", "pull_request.opened"]);

  await git("rm", "README.md");
  const head = await commit({ "a.txt": "two\n", "b/c.txt": "new\n" });
  await push("reviewer", "topic");

  const [pushed, synchronized] = sandbox.webhooks.log.map(({ payload }) => payload);
  expect(pushed?.commits).toMatchObject([
    { id: head, added: ["b/c.txt"], removed: ["README.md"], modified: ["a.txt"] },
  ]);
  expect(synchronized).toMatchObject({ before: pull.head.sha, after: head, sender: { login: "reviewer" } });
  expect(await get("pulls/1")).toMatchObject({ head: { sha: head }, commits: 2, changed_files: 3, additions: 2 });
  expect(await git("ls-remote", "origin", "refs/pull/1/head")).toContain(head);
  expect((await get("pulls/1/files")).map((file: Json) => file.status)).toEqual(["removed", "added", "added"]);
  expect((await get("pulls/1/commits"))[1]).toMatchObject({ sha: head, author: { login: "agent[bot]" } });

  await push("agent2[bot]", "--force", "HEAD~:topic");
  expect(sandbox.webhooks.log.at(-2)?.payload).toMatchObject({ forced: true, commits: [] });
  expect((await get("activity?ref=topic")).map((entry: Json) => [entry.activity_type, entry.actor.login])).toEqual([
    ["force_push", "agent2[bot]"],
    ["push", "reviewer"],
    ["branch_creation", "agent[bot]"],
  ]);
});

test("pushes need write permission, and main takes them from the admin alone", async () => {
  const { sandbox, commit, push, git, get } = await openSandbox();
  const head = await commit({ "a.txt": "one\n" });
  await expect(git("push", "origin", "HEAD:topic")).rejects.toThrow(/could not read Username/);
  await expect(push("outsider", "HEAD:topic")).rejects.toThrow(/needs write permission/);
  await expect(push("reviewer", "main")).rejects.toThrow(/protected branch/);
  await expect(push("maintainer", "HEAD:refs/pull/1/head")).rejects.toThrow(/hidden ref/);
  await git("push", sandbox.remote.replace("//", "//reviewer:x@"), "HEAD:refs/heads/by-name");
  await git("push", sandbox.remote.replace("//", "//x-access-token:maintainer@"), "main");
  expect((await get("git/ref/heads/main")).object.sha).toBe(head);
  expect((await get("activity")).map((entry: Json) => entry.actor.login)).toEqual(["maintainer", "reviewer"]);
});

test("base.sha goes stale, and a closed pull request hears nothing of its branch", async () => {
  const { propose, advanceMain, git, commit, push, ok, get, events } = await openSandbox();
  const pull = await propose("topic", { "a.txt": "one\n" });
  await advanceMain({ "b.txt": "base\n" });
  expect((await get("pulls/1")).base.sha).toBe(pull.base.sha);

  await ok("agent[bot]", "PATCH pulls/1", { state: "closed" });
  events();
  await git("checkout", "topic");
  const head = await commit({ "a.txt": "two\n" });
  await push("agent[bot]", "topic");
  expect(events()).toEqual(["push"]);
  expect((await get("pulls/1")).head.sha).toBe(pull.head.sha);

  expect((await ok("agent[bot]", "PATCH pulls/1", { state: "open" })).head.sha).toBe(head);
  await push("agent[bot]", ":topic");
  expect(events()).toEqual(["pull_request.reopened", "push", "pull_request.closed"]);
});

test("a retarget arrives as an edit with the old base", async () => {
  const { sandbox, propose, push, ok, request } = await openSandbox();
  await push("reviewer", "main:refs/heads/scratch");
  const pull = await propose("topic", { "a.txt": "one\n" }, { base: "scratch" });
  await ok("agent[bot]", "PATCH pulls/1", { base: "main" });
  expect(sandbox.webhooks.log.at(-1)?.payload).toMatchObject({
    action: "edited",
    changes: { base: { ref: { from: "scratch" }, sha: { from: pull.base.sha } } },
  });
  for (const head of ["topic", "scratch", "missing"]) {
    expect((await request("reviewer", "POST pulls", { title: "t", head, base: "main" })).status).toBe(422);
  }
});

test("only the App's newest run opens main, and the admin can merge past it", async () => {
  const { propose, ok, request, app, get } = await openSandbox();
  const { head } = await propose("topic", { "a.txt": "one\n" });
  const check = (token: string, conclusion: string): Promise<Json> =>
    ok(token, "POST check-runs", { name: "countersign", head_sha: head.sha, conclusion });
  const merge = async (login: string, body = {}): Promise<number> =>
    (await request(login, "PUT pulls/1/merge", body)).status;

  await check("ci[bot]", "success");
  expect(await merge("reviewer")).toBe(405);
  await check(app, "success");
  await check(app, "action_required");
  expect(await merge("reviewer")).toBe(405);
  expect((await get("pulls/1")).mergeable_state).toBe("blocked");
  await check(app, "neutral");
  expect([await merge("outsider"), await merge(app), await merge("reviewer", { sha: "0".repeat(40) })]).toEqual([
    403, 403, 409,
  ]);
  expect(await merge("reviewer", { sha: head.sha })).toBe(200);

  await propose("other", { "b.txt": "two\n" });
  await ok("maintainer", "PUT pulls/2/merge");
  expect(await get("pulls/2")).toMatchObject({ merged: true, merged_by: { login: "maintainer" } });
  expect(await get("pulls?state=closed")).toHaveLength(2);
});

test.each([
  ["merge", 2, 4],
  ["squash", 1, 2],
  ["rebase", 1, 3],
])("the %s method lands the change on a base that has moved", async (merge_method, parents, commits) => {
  const { propose, commit, push, advanceMain, ok, get, git } = await openSandbox();
  const { base } = await propose("topic", { "a.txt": "one\n" });
  await commit({ "a.txt": "two\n" });
  await push("agent[bot]", "topic");
  const moved = await advanceMain({ "b.txt": "base\n" });
  const { sha } = await ok("maintainer", "PUT pulls/1/merge", { merge_method });
  await git("pull");
  await git("fsck", "--strict");
  expect([await git("show", `${sha}:a.txt`), await git("show", `${sha}:b.txt`)]).toEqual(["two", "base"]);
  expect((await get(`git/commits/${sha}`)).parents).toHaveLength(parents);
  expect(await git("rev-list", "--count", `${base.sha}..main`)).toBe(String(commits));
  for (const landed of (await git("rev-list", "main", `^${moved}`)).split("\n")) {
    expect(await get(`commits/${landed}/pulls`)).toMatchObject([{ merge_commit_sha: sha }]);
  }
  expect(await get(`commits/${moved}/pulls`)).toEqual([]);
  expect((await get("activity?ref=main"))[0]).toMatchObject({ activity_type: "pr_merge", after: sha });
});

test("a rebase merge drops merge commits, so an edit that one of them undid lands", async () => {
  const { propose, commit, push, advanceMain, ok, git, request } = await openSandbox();
  await propose("topic", { "a.txt": "one\n" });
  await commit({ "hidden.txt": "surprise\n" });
  await advanceMain({ "b.txt": "base\n" });
  await git("checkout", "topic");
  await git("merge", "--no-commit", "main");
  await git("rm", "--force", "hidden.txt");
  await commit({});
  await push("agent[bot]", "topic");
  expect((await request("reviewer", "GET contents/hidden.txt?ref=topic")).status).toBe(404);
  await ok("maintainer", "PUT pulls/1/merge", { merge_method: "rebase" });
  expect((await request("reviewer", "GET contents/hidden.txt")).status).toBe(200);
});

test("mergeable and rebaseable follow the conflicts", async () => {
  const { propose, commit, push, advanceMain, get, git, request } = await openSandbox();
  await propose("topic", { "README.md": "ours\n" });
  expect(await get("pulls/1")).toMatchObject({ mergeable: true, rebaseable: true });
  await advanceMain({ "README.md": "theirs\n" });
  expect(await get("pulls/1")).toMatchObject({ mergeable: false, rebaseable: false, mergeable_state: "dirty" });
  expect((await request("reviewer", "PUT pulls/1/update-branch")).status).toBe(422);
  await git("checkout", "topic");
  await git("merge", "--strategy=ours", "main");
  await commit({});
  await push("agent[bot]", "topic");
  expect(await get("pulls/1")).toMatchObject({ mergeable: true, rebaseable: false });
});

test("Update branch makes a merge commit in the caller's name", async () => {
  const { sandbox, propose, advanceMain, ok, get } = await openSandbox();
  const pull = await propose("topic", { "a.txt": "one\n" });
  const base = await advanceMain({ "b.txt": "base\n" });
  await ok("reviewer", "PUT pulls/1/update-branch");
  expect(sandbox.webhooks.log.at(-1)?.payload).toMatchObject({ action: "synchronize", sender: { login: "reviewer" } });
  expect(await get("commits/topic")).toMatchObject({
    author: { login: "reviewer" },
    committer: { login: "web-flow" },
    parents: [{ sha: pull.head.sha }, { sha: base }],
  });
});

test("a pull request whose head is pushed to its base counts as merged and closes its issue", async () => {
  const { propose, push, ok, get } = await openSandbox();
  await ok("maintainer", "POST issues", { title: "Task" });
  await propose("topic", { "a.txt": "one\n" }, { body: "Closes #1" });
  await push("maintainer", "topic:main");
  expect(await get("pulls/2")).toMatchObject({ state: "closed", merged: true, changed_files: 1 });
  expect(await get("issues/1")).toMatchObject({ state: "closed", state_reason: "completed" });
});

test("the admin can turn a merge method off", async () => {
  const { propose, ok, request } = await openSandbox();
  await propose("topic", { "a.txt": "one\n" });
  const settings = { allow_rebase_merge: false };
  expect((await request("reviewer", "PATCH /repos/acme/app", settings)).status).toBe(403);
  expect(await ok("maintainer", "PATCH /repos/acme/app", settings)).toMatchObject(settings);
  expect((await request("maintainer", "PUT pulls/1/merge", { merge_method: "rebase" })).status).toBe(405);
});
