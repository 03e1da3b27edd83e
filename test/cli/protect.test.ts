import { expect, it } from "vitest";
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
