import { expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

it("prints its version", async () => {
  expect((await runCli(tempFolder(), ["--version"]).finished).stdout).toBe(`${manifest.version}\n`);
});

it("answers a misspelt subcommand with the nearest one, and lists them all", async () => {
  const { status, stderr } = await runCli(tempFolder(), ["digets"]).finished;
  expect(status).toBe(1);
  expect(stderr).toContain("Did you mean digest?");
  for (const name of ["init", "validate", "explain", "digest", "serve", "sandbox", "demo"])
    expect(stderr).toContain(`\n  ${name} `);
});
