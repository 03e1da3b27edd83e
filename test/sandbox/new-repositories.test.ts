import { expect, it } from "vitest";
import { openSandbox } from "./open-sandbox.ts";

const NEW = "/repos/acme/new";
const FILE = { message: "Begin", content: btoa("one\n") };

it("creates an empty repository with the App, whose git data waits for a first file", async () => {
  const { ok, request, jwt, events } = await openSandbox();
  const created = await ok("maintainer", "POST /orgs/acme/repos", { name: "new" });
  expect(events()).toEqual(["installation_repositories.added", "repository.created"]);
  expect(await ok(jwt, `GET ${NEW}/installation`)).toMatchObject({ id: 7001 });
  for (const list of ["branches", "tags", "rulesets"]) expect(await ok("reviewer", `GET ${NEW}/${list}`)).toEqual([]);
  expect((await request("maintainer", `GET ${NEW}/commits`)).status).toBe(409);
  expect((await request("maintainer", `POST ${NEW}/git/trees`, { tree: [] })).status).toBe(409);

  const { commit } = await ok("agent[bot]", `PUT ${NEW}/contents/a/b.txt`, FILE);
  expect(await ok("reviewer", `GET ${NEW}/commits`)).toMatchObject([{ sha: commit.sha, parents: [] }]);

  await ok("maintainer", `DELETE /user/installations/7001/repositories/${created.id}`);
  expect((await request(jwt, `GET ${NEW}/installation`)).status).toBe(404);
});

it("starts one with a README, and refuses an outsider and a name that is taken", async () => {
  const { ok, request } = await openSandbox();
  await ok("maintainer", "POST /user/repos", { name: "mine", auto_init: true });
  expect(await ok("maintainer", "GET /repos/maintainer/mine/contents")).toMatchObject([{ name: "README.md" }]);
  expect((await request("outsider", "POST /orgs/acme/repos", { name: "new" })).status).toBe(403);
  expect((await request("maintainer", "POST /orgs/acme/repos", { name: "APP" })).status).toBe(422);
});

it("writes trees, commits and refs under the rules of a push", async () => {
  const { ok, request, get, events } = await openSandbox();
  const [base] = await get("commits");
  const entry = { path: "x/y.txt", mode: "100644", type: "blob", content: "y\n" };
  const tree = await ok("reviewer", "POST git/trees", { base_tree: base.commit.tree.sha, tree: [entry] });
  const { sha } = await ok("reviewer", "POST git/commits", { message: "Add y", tree: tree.sha, parents: [base.sha] });
  await ok("reviewer", "POST git/refs", { ref: "refs/heads/a/b", sha });
  await ok("reviewer", "POST git/refs", { ref: "refs/tags/v1", sha });
  expect(events()).toEqual(["push", "push"]);
  expect((await get(`commits/${sha}`)).files).toMatchObject([{ filename: "x/y.txt" }]);
  expect(await get("tags")).toMatchObject([{ name: "v1", commit: { sha } }]);

  for (const [route, body] of [
    ["PATCH git/refs/heads/main", { sha }],
    ["PATCH git/refs/heads/a/b", { sha: base.sha }],
    ["POST git/refs", { ref: "refs/heads/a", sha }],
    ["POST git/refs", { ref: "refs/heads/two words", sha }],
    ["DELETE git/refs/heads/main", undefined],
  ] as const) {
    expect((await request("reviewer", route, body)).status, route).toBe(422);
  }
  await ok("reviewer", "PATCH git/refs/heads/a/b", { sha: base.sha, force: true });
  await ok("reviewer", "DELETE git/refs/heads/a/b");
  expect(await get("branches")).toMatchObject([{ name: "main" }]);
});
