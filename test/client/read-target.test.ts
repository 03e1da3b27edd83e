import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { readTarget } from "../../src/client/connect.ts";
import { tempFolder } from "../cli/temp-folder.ts";

const ENV = { GH_TOKEN: "mine", APP_ID: "7" };

function cloneOf(origin: string): string {
  const folder = tempFolder();
  execFileSync("git", ["init", "-q"], { cwd: folder });
  execFileSync("git", ["remote", "add", "origin", origin], { cwd: folder });
  return folder;
}

it("prefers flags to its own variables, and those to a workflow's", async () => {
  const workflow = { APP_ID: "1", GITHUB_TOKEN: "a", GITHUB_REPOSITORY: "a/a", GITHUB_API_URL: "https://a.test/" };
  const own = { ...workflow, COUNTERSIGN_APP_ID: "2", GH_TOKEN: "b", GH_REPO: "b/b", GHE_HOST: "b.test" };
  const targets = [
    readTarget({}, workflow, "."),
    readTarget({}, own, "."),
    readTarget({ repo: "c/c", appId: "3" }, own, "."),
  ];
  expect(await Promise.all(targets)).toEqual([
    { api: "https://a.test", token: "a", repository: { owner: "a", repo: "a" }, appId: 1 },
    { api: "https://b.test/api/v3", token: "b", repository: { owner: "b", repo: "b" }, appId: 2 },
    { api: "https://b.test/api/v3", token: "b", repository: { owner: "c", repo: "c" }, appId: 3 },
  ]);
});

it.each(["git@git.test:acme/my.app.git", "https://x:y@git.test/acme/my.app/", "ssh://git@git.test:22/acme/my.app.git"])(
  "reads the repository from the origin %s",
  async (origin) => {
    const { repository } = await readTarget({}, { ...ENV, GHE_HOST: "git.test" }, cloneOf(origin));
    expect(repository).toEqual({ owner: "acme", repo: "my.app" });
  },
);

it.each(["acme@acme.ghe.com:acme/app.git", "https://acme.ghe.com/acme/app"])(
  "finds GHE.com's API for %s",
  async (origin) => {
    await expect(readTarget({}, ENV, cloneOf(origin))).rejects.toThrow("on acme.ghe.com. Set GHE_HOST");
    for (const env of [
      { GHE_HOST: "acme.ghe.com" },
      { GHE_HOST: "api.acme.ghe.com" },
      { GITHUB_API_URL: "https://api.acme.ghe.com" },
    ]) {
      expect(await readTarget({}, { ...ENV, ...env }, cloneOf(origin))).toMatchObject({
        api: "https://api.acme.ghe.com",
        repository: { owner: "acme", repo: "app" },
      });
    }
  },
);

it("repeats no password from an address", async () => {
  await expect(readTarget({}, ENV, cloneOf("https://me:made@up@git.test/acme/app"))).rejects.toThrow("is on git.test.");
  await expect(readTarget({}, { ...ENV, GITHUB_API_URL: "https://me:pw@git.test" }, ".")).rejects.toThrow(
    "https://…@git.test",
  );
});

it("does not take another host's origin for one on github.com", async () => {
  await expect(readTarget({}, ENV, cloneOf("git@git.test:acme/app.git"))).rejects.toThrow("Set GHE_HOST");
});

it.each([
  [{ GH_TOKEN: "", PATH: "" }, "Set GH_TOKEN"],
  [{ APP_ID: "countersign" }, "Give --app-id"],
  [{ GH_REPO: "acme/.." }, "OWNER/NAME"],
  [{ GHE_HOST: "https://git.test" }, "Check GHE_HOST"],
  [{}, "Give --repo"],
])("names the fix for %j", async (env, fix) => {
  await expect(readTarget({}, { ...ENV, ...env }, tempFolder())).rejects.toThrow(fix);
});

it.each(["\u201cmine\u201d", "mine\u200b", "mine\nyours"])(
  "refuses the token %j, which cannot be sent",
  async (token) => {
    await expect(readTarget({ repo: "a/a" }, { ...ENV, GH_TOKEN: token }, ".")).rejects.toThrow(
      "GH_TOKEN holds a character that no token has",
    );
  },
);
