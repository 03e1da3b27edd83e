import { expect, test } from "vitest";
import { type Json, openSandbox } from "./open-sandbox.ts";

test("a fork's pull request is read through the base, and the App hears nothing of the fork", async () => {
  const first = await openSandbox();
  const { sandbox, ok, request, get, git, commit, graphql, events, app, jwt } = first;
  const fork = await ok("outsider", "POST forks");
  const push = (): Promise<string> => git("push", fork.clone_url.replace("//", "//outsider:x@"), "main");
  await commit({ "a.txt": "one" });
  await push();
  const pull = await ok("outsider", "POST pulls", { title: "From afar", head: "outsider:main", base: "main" });
  expect(pull.head).toMatchObject({ label: "outsider:main", repo: { id: fork.id, fork: true } });
  const sha = await commit({ "a.txt": "two" });
  await push();
  expect(events()).toEqual(["pull_request.opened", "pull_request.synchronize"]);
  expect((await ok(app, `GET compare/main...${sha}`)).ahead_by).toBe(2);
  expect((await ok(app, "POST check-runs", { name: "x", head_sha: sha })).pull_requests).toEqual([]);
  expect((await request(jwt, "GET /repos/outsider/app/installation")).status).toBe(404);

  const head = async (): Promise<Json> =>
    (
      await graphql(
        `{ node(id: "${pull.node_id}") { ... on PullRequest { isCrossRepository headRepository { name } } } }`,
      )
    ).data.node;
  expect(await ok(app, "GET /repos/outsider/app/activity")).toHaveLength(2);
  expect(await head()).toEqual({ isCrossRepository: true, headRepository: { name: "app" } });
  await ok("outsider", "PATCH /repos/outsider/app", { private: true });
  expect((await request(app, "GET /repos/outsider/app/activity")).status).toBe(404);
  expect((await head()).headRepository).toBeNull();

  await first.advanceMain({ "b.txt": "base" });
  expect((await get("pulls/1")).head.sha).toBe(sha);
  await sandbox.close();
  const second = await openSandbox({ dataDir: first.dataDir });
  expect((await second.request("reviewer", "PUT pulls/1/update-branch")).status).toBe(403);
  await second.ok("outsider", "PUT pulls/1/update-branch");
  await second.ok("maintainer", "PUT pulls/1/merge");
  expect(atob((await second.get("contents/a.txt")).content)).toBe("two");
});

test("a renamed or transferred repository keeps its id, and its old name redirects", async () => {
  const { sandbox, ok, request, get, propose, graphql, events, app, jwt } = await openSandbox();
  const { id } = await ok("maintainer", "PATCH /repos/acme/app", { name: "shop" });
  expect(sandbox.webhooks.log.at(-1)?.payload.changes).toEqual({ repository: { name: { from: "app" } } });
  const moved = await fetch(`${sandbox.api}/repos/acme/app/pulls?state=all`, { redirect: "manual" });
  expect([moved.status, moved.headers.get("location")]).toEqual([
    301,
    `${sandbox.api}/repositories/${id}/pulls?state=all`,
  ]);
  expect((await propose("topic", { "a.txt": "a" })).base.repo.full_name).toBe("acme/shop");
  expect((await graphql(`{ repository(owner: "acme", name: "app") { name } }`)).data.repository.name).toBe("shop");
  await ok(app, "POST issues/1/comments", { body: "Still here" });

  events();
  await ok("maintainer", "PATCH /repos/acme/shop", { default_branch: "topic" });
  expect((await request("reviewer", "POST transfer", { new_owner: "other" })).status).toBe(403);
  await ok("maintainer", "POST transfer", { new_owner: "other" });
  expect(sandbox.webhooks.log.at(-1)?.payload.installation.id).toBe((await ok(jwt, "GET installation")).id);
  expect(events()).toEqual([
    "repository.edited",
    "installation_repositories.removed",
    "installation_repositories.added",
    "repository.transferred",
  ]);
  expect(await get("/repos/acme/shop")).toMatchObject({ id, full_name: "other/shop" });
  expect((await request(app, "POST issues/1/comments", { body: "Old token" })).status).toBe(403);
  expect((await sandbox.addRepository("app", { a: "a" })).id).toBe((await get("/repos/acme/app")).id);
});

test("a token reaches its own installation's repositories, while they are installed", async () => {
  const { sandbox, ok, request, events, app, jwt } = await openSandbox();
  const { installation } = await sandbox.addRepository("other/app", { a: "a" }, { installed: false });
  const { token } = await ok(jwt, `POST /app/installations/${installation}/access_tokens`);
  const open = async (as: string): Promise<number> =>
    (await request(as, "POST /repos/other/app/issues", { title: "a" })).status;
  expect([await open("reviewer"), await open(token)]).toEqual([201, 403]);
  expect(events()).toEqual([]);
  sandbox.install("other/app");
  expect([await open(token), await open(app)]).toEqual([201, 403]);
  expect((await ok(token, "GET /installation/repositories")).repositories).toMatchObject([{ full_name: "other/app" }]);
  sandbox.fail((request) => request.installation === installation, { status: 429, times: 1 });
  expect([await open(app), await open(token)]).toEqual([403, 429]);
  sandbox.uninstall("other/app");
  expect(await open(token)).toBe(403);
  expect(events()).toEqual(["installation_repositories.added", "issues.opened", "installation_repositories.removed"]);
  await expect(sandbox.addRepository("nobody/app", {})).rejects.toThrow(/acme and other/);
});

test("each installation has an hourly allowance, and another for GraphQL", async () => {
  let now = Date.parse("2030-01-01T00:00:00Z");
  const { sandbox, ok, request, graphql, app, jwt } = await openSandbox({ now: () => now });
  const { installation } = await sandbox.addRepository("other/app", { a: "a" });
  const { token } = await ok(jwt, `POST /app/installations/${installation}/access_tokens`);
  await ok("reviewer", "POST /_sandbox/limits", { requestsPerHour: 1 });
  expect(Object.fromEntries((await request(app, "GET pulls")).headers)).toMatchObject({
    "x-ratelimit-limit": "1",
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": String(now / 1000 + 3_600),
  });
  expect((await request(app, "POST issues", { title: "a" })).status).toBe(403);
  expect(await ok(token, "GET issues")).toEqual([]);
  expect((await ok(app, "GET /rate_limit")).resources).toMatchObject({ core: { used: 1 }, graphql: { used: 0 } });
  const query = `{ repository(owner: "acme", name: "app") { id } }`;
  expect([(await graphql(query)).errors, (await graphql(query)).errors[0].type]).toEqual([undefined, "RATE_LIMITED"]);
  now += 3_600_000;
  expect((await request(app, "GET pulls")).status).toBe(200);
});
