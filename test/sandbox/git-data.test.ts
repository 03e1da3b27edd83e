import { expect, test } from "vitest";
import { gitIn, type Json, openSandbox, temporaryFolder } from "./open-sandbox.ts";

function history(branch: string, commits: number, filesPerCommit: number): string {
  const commit = (n: number): string =>
    `commit refs/heads/${branch}\ncommitter A <a@example.com> ${1_700_000_000 + n} +0000\ndata 0\n` +
    (n === 0 ? "from refs/heads/main\n" : "") +
    Array.from({ length: filesPerCommit }, (_, file) => `M 100644 :1 many/${n}-${file % 100}/${file}\n`).join("");
  return `blob\nmark :1\ndata 2\nx\n${Array.from({ length: commits }, (_, n) => commit(n)).join("")}`;
}

test("compare lists 250 commits unpaged, all of them in pages, and 300 files on the first page", async () => {
  const { sandbox, clone, git, push, get, request } = await openSandbox();
  await gitIn(clone, ["fast-import"], history("long", 310, 1));
  sandbox.limits.pushCommits = 20;
  await push("agent[bot]", "long");
  expect(sandbox.webhooks.log[0]?.payload.commits).toHaveLength(20);
  const all = (await git("rev-list", "--reverse", "main..long")).split("\n");

  const unpaged = await get("compare/main...long");
  expect(unpaged).toMatchObject({ status: "ahead", ahead_by: 310, behind_by: 0, total_commits: 310 });
  expect(unpaged.commits.map(({ sha }: Json) => sha)).toEqual(all.slice(-250));

  const pages: Json[] = [];
  for (let next: string | undefined = "compare/main...long?per_page=500"; next; ) {
    const { body, headers } = await request("reviewer", `GET ${next}`);
    pages.push(body);
    next = /<([^>]+)>; rel="next"/.exec(headers.get("link") ?? "")?.[1];
  }
  expect(pages.flatMap((page) => page.commits.map(({ sha }: Json) => sha))).toEqual(all);
  expect(pages.map((page) => page.files?.length)).toEqual([300, undefined, undefined, undefined]);
});

test("compare names one merge base of several, and answers 404 where there is none", async () => {
  const { git, push, get, request } = await openSandbox();
  const node = (message: string, ...parents: string[]): Promise<string> =>
    git("commit-tree", "main^{tree}", "-m", message, ...parents.flatMap((parent) => ["-p", parent]));
  const [a, b] = [await node("a", "main"), await node("b", "main")];
  const tips = { left: await node("left", a, b), right: await node("right", b, a), orphan: await node("orphan") };
  await push("reviewer", ...Object.entries(tips).map(([name, sha]) => `${sha}:refs/heads/${name}`));
  const comparison = await get("compare/left...right");
  expect(comparison.status).toBe("diverged");
  expect([a, b]).toContain(comparison.merge_base_commit.sha);
  expect((await request("reviewer", "GET compare/main...orphan")).status).toBe(404);
  expect((await request("reviewer", "GET compare/main...main@{9}")).status).toBe(404);
});

test("a pull request of 100,001 files overflows the tree listing and the file list", async () => {
  const { clone, push, ok, get } = await openSandbox();
  await gitIn(clone, ["fast-import"], history("wide", 1, 100_001));
  await push("agent[bot]", "wide");
  const pull = await ok("agent[bot]", "POST pulls", { title: "Wide", head: "wide", base: "main" });
  expect(pull.changed_files).toBe(100_001);
  const listing = await get(`git/trees/${pull.head.sha}?recursive=1`);
  expect([listing.truncated, listing.tree.length]).toEqual([true, 100_000]);
  expect(await get("pulls/1/files?per_page=10&page=300")).toHaveLength(10);
  expect(await get("pulls/1/files?per_page=10&page=301")).toEqual([]);
});

test("a tree listing is also cut by size", async () => {
  const { sandbox, get } = await openSandbox();
  expect((await get("git/trees/main?recursive=1")).truncated).toBe(false);
  sandbox.limits.treeBytes = 100;
  expect(await get("git/trees/main?recursive=1")).toMatchObject({
    truncated: true,
    tree: [{ path: ".github" }, { mode: "040000" }],
  });
});

test("an old history loads with its zero-padded modes, and only GraphQL keeps a name's bytes", async () => {
  const from = temporaryFolder();
  await gitIn(from, ["init", "--initial-branch=trunk"]);
  const write = (type: string, content: Buffer | string): Promise<string> =>
    gitIn(from, ["hash-object", "-w", "--literally", "-t", type, "--stdin"], content);
  const entry = (head: string, oid: string): Buffer =>
    Buffer.concat([Buffer.from(`${head}\0`, "latin1"), Buffer.from(oid, "hex")]);
  const inner = await write("tree", entry("100644 caf\xe9", await write("blob", "x")));
  const commit = await gitIn(from, ["commit-tree", await write("tree", entry("040000 old", inner)), "-m", "Old"]);
  await gitIn(from, ["update-ref", "refs/heads/trunk", commit]);
  const unreachable = await write("blob", "loose");

  const { get, graphql, git } = await openSandbox({ from });
  expect(await git("ls-remote", "--heads", "origin")).toBe(`${commit}\trefs/heads/main`);
  expect((await get("git/trees/main?recursive=1")).tree.map(({ path }: Json) => path)).toEqual([
    "old",
    "old/caf\ufffd",
  ]);
  expect(atob((await get(`git/blobs/${unreachable}`)).content)).toBe("loose");
  const { data } = await graphql(`{ repository(owner: "acme", name: "app") {
    object(expression: "main:old") { ... on Tree { entries { nameRaw mode } } } } }`);
  expect(data.repository.object.entries).toEqual([{ nameRaw: btoa("caf\xe9"), mode: 33188 }]);
});

test("contents are read and written, in any repository of the installation", async () => {
  const { sandbox, ok, request, get, app, events } = await openSandbox();
  const path = "contents/.github/countersign.yml";
  const put = (login: string, text: string, sha?: string) =>
    request(login, `PUT ${path}`, { message: "m", content: btoa(text), sha });
  expect((await put("reviewer", "one")).status).toBe(409);
  const created = await put("maintainer", "one");
  expect([created.status, (await put("maintainer", "two")).status]).toEqual([201, 422]);
  expect((await put("maintainer", "two", created.body.content.sha)).status).toBe(200);
  expect(events()).toEqual(["push", "push"]);
  expect(atob((await get(`${path}?ref=${created.body.commit.sha}`)).content)).toBe("one");
  expect(await get("contents/.github")).toMatchObject([{ path: ".github/countersign.yml", size: 3 }, { type: "dir" }]);
  expect((await request("maintainer", "PUT contents/.git/config", { message: "m", content: "" })).status).toBe(422);
  sandbox.limits.contentsBytes = 2;
  expect(await get(path)).toMatchObject({ encoding: "none", content: "" });

  await sandbox.addRepository(".github", { "a/b.txt": "b" });
  expect((await ok(app, "GET /installation/repositories")).total_count).toBe(2);
  expect(atob((await get("/repos/acme/.github/contents/a%2Fb.txt")).content)).toBe("b");
});
