import { expect, it, onTestFinished, vi } from "vitest";
import { readAdminTarget } from "../../src/cli/commands/install.ts";
import { listen } from "../server/listen.ts";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

it("names the repository that GitHub did not find", async () => {
  const url = await listen((_, response) => {
    response.writeHead(404, { "content-type": "application/json" });
    response.end(JSON.stringify({ message: "Not Found", documentation_url: "https://docs.github.com/rest" }));
  });
  const env = { GHE_HOST: new URL(url).host, GHE_PROTOCOL: "http", GH_TOKEN: "mine", APP_ID: "7" };
  const { status, stderr } = await runCli(tempFolder(), ["protect", "acme/nope"], env).finished;
  expect(status).toBe(1);
  expect(stderr).toContain("404 to GET /repos/acme/nope: Not Found. Check the name");
});

it.each(["acme.ghe.com", "api.acme.ghe.com"])("takes GHE_HOST=%s for an enterprise on GHE.com", async (GHE_HOST) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries({ GHE_HOST, GH_TOKEN: "mine" })) vi.stubEnv(name, value);

  const { api } = await readAdminTarget({ repo: "acme/app" }, { GHE_HOST, APP_ID: "7" });

  expect(api).toBe("https://api.acme.ghe.com");
});
