import { expect, it } from "vitest";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

it.each([
  ["new.db", "Check --to."],
  ["sqlite:./data/old.db", "--to names the database that DATABASE_URL does."],
])("blames --to for %s", async (to, message) => {
  const env = { DATABASE_URL: "sqlite:data/old.db" };
  const { status, stderr } = await runCli(tempFolder(), ["migrate", "--to", to], env).finished;
  expect(status).toBe(1);
  expect(stderr).toContain(message);
});
