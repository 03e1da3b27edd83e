import { expect } from "vitest";
import { digest } from "../../src/core/digest.ts";
import type { Oid } from "../../src/core/ids.ts";
import { readAction } from "../../src/git/read-action.ts";
import type { Files } from "../../src/sandbox/script/fast-import-commit.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { cost } from "../support/cost.ts";
import { approvedProposal, expectCheck, story, type World } from "../support/world.ts";

const WIDE = Object.fromEntries(Array.from({ length: 2000 }, (_, at) => [`lib/${at % 2}/deep/${at}.ts`, "old"]));
const ONE = "lib/0/deep/0.ts";

async function expectGitsDigest({ clone }: World, pull: PullRequest): Promise<void> {
  const action = await readAction(clone.dir, clone.tip("main"), clone.tip("work"), "main");
  expect((await pull.check()).digest).toBe(digest(action));
}

/** The bytes of GitHub's answers to the App. */
async function bytesRead({ sandbox }: World, step: () => Promise<unknown>): Promise<number> {
  let [bytes, counting] = [0, true];
  sandbox.observe((exchange) => {
    if (counting && exchange.kind !== "webhook" && exchange.byApp) bytes += JSON.stringify(exchange.response).length;
  });
  await step();
  counting = false;
  return bytes;
}

/** Has the deliveries of these pushes say that each commit changes `paths`. */
function claiming(world: World, paths: string[], steps: () => Promise<unknown>): Promise<unknown> {
  return world.unannounced(steps, (held) => {
    for (const { event, payload } of held) {
      const commits = event === "push" ? (payload as { commits: object[] }).commits : [];
      for (const commit of commits) Object.assign(commit, { added: [], removed: [], modified: paths });
    }
    return held;
  });
}

story("a one-line push lists no folder, and after a restart only those on its path", async ({ world }) => {
  const { agent, maintainer } = world;
  await maintainer.push("main", WIDE);
  const pull = await agent.propose("work", { [ONE]: "first" });
  expect(await bytesRead(world, () => agent.push("work", { [ONE]: "second" }))).toBeLessThan(20_000);

  await world.restartApp();
  let requests: string[] = [];
  const bytes = await bytesRead(world, async () => {
    requests = await cost(world, () => agent.push("work", { [ONE]: "third" }));
  });

  // That is one listing of 1,000 entries, for the merge base and three commits.
  expect(bytes).toBeLessThan(115_000);
  expect(requests).toHaveLength(4);
  await expectGitsDigest(world, pull);
});

story("whatever a push changes, the digest is git's, for one more request at most", async ({ world }) => {
  const { agent, maintainer } = world;
  await maintainer.push("main", { "a/b/c/file": "1", "a/b/c/other": "2", "a/b/gone/last": "3" });
  const pull = await agent.propose("work", { "a/b/c/file": "new" });
  const pushes: Files[] = [
    { "a/b/c/file": { mode: "100755", content: "new" } },
    { "a/b/c/link": { mode: "120000", content: "file" } },
    { "a/b/c/module": { mode: "160000", oid: "1".repeat(40) as Oid } },
    { "a/b/gone/last": null, "a/b/moved/last": "3" },
    { "a/b/c/other": null, "a/b/c/other/inside": "2" },
    { "a/b/moved": "a file where a folder was" },
    { 'a/ü: "@{1}^/..x/\n': "odd" },
    [[Buffer.from("a/b/c/caf\xe9", "latin1"), "not UTF-8"]],
  ];
  for (const files of pushes) {
    expect((await cost(world, () => agent.push("work", files))).length, JSON.stringify(files)).toBeLessThanOrEqual(5);
    await expectGitsDigest(world, pull);
  }
});

story.for<[string, string[]]>([
  ["leaves a path out", ["src/new.ts"]],
  ["names other paths", ["README.md", "nowhere/at/all", "src", "", "/", "../x", "a\0b"]],
  ["names none", []],
])("a delivery that %s hides nothing", async ([, paths], { world }) => {
  const { pull } = await approvedProposal(world, { "src/new.ts": "approved" });

  await claiming(world, paths, () => world.agent.push("work", { "deep/down/hidden.ts": "hidden" }));

  expect((await expectCheck(pull, "failure", "digest-mismatch")).summary).toContain("deep/down/hidden.ts");
  await expectGitsDigest(world, pull);
});

story("a pull request whose paths are too much for GitHub is read without them", async ({ world }) => {
  world.fail(({ body }) => JSON.stringify(body ?? "").includes('"withPaths":true'), { status: 502 });

  const { pull } = await approvedProposal(world);

  await expectGitsDigest(world, pull);
});

story("folders nested 300 deep cost few requests", async ({ world }) => {
  const pull = await world.agent.propose("work", { "src/new.ts": "new" });

  const requests = await cost(world, () => world.agent.push("work", { [`${"a/".repeat(300)}file`]: "deep" }));

  expect(requests.length).toBeLessThan(25);
  await expectGitsDigest(world, pull);
});
