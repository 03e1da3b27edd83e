import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { mockGitHub, pem } from "../server/setup/mock-github.ts";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

it.each([
  ["no secret", { APP_ID: "1", PRIVATE_KEY: pem }, "WEBHOOK_SECRET is missing"],
  ["the default secret", { APP_ID: "1", PRIVATE_KEY: pem, WEBHOOK_SECRET: "development" }, "Probot's default"],
  ["half of the credentials", { APP_ID: "1", WEBHOOK_SECRET: "s3cret" }, "neither PRIVATE_KEY nor"],
  ["no credentials in production", { NODE_ENV: "production" }, "Set APP_ID, WEBHOOK_SECRET"],
])("refuses to start with %s", async (_name, env, message) => {
  const { status, stderr } = await runCli(tempFolder(), ["serve"], { ...(await mockGitHub()).env, ...env }).finished;
  expect(status).toBe(1);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("    at ");
});

it("reads .env in the working directory", async () => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, ".env"), `APP_ID=1\nPRIVATE_KEY="${pem}"\nWEBHOOK_SECRET=development\n`);
  const { stderr } = await runCli(cwd, ["serve"], (await mockGitHub()).env).finished;
  expect(stderr).toMatch(/^countersign: WEBHOOK_SECRET is Probot's default[^\n]+\n$/);
});

it("creates an App when it has none, and then serves its webhooks", async () => {
  const github = await mockGitHub();
  const cli = runCli(tempFolder(), ["serve"], { ...github.env, HOST: "127.0.0.1" });
  const url = new URL(await cli.printed(/http:\S+token=\w+/));
  await fetch(url, { method: "POST", body: new URLSearchParams({ webhookUrl: "https://gate.example.com" }) });
  await fetch(`${url.origin}/created?code=good&state=${url.searchParams.get("token")}`);
  await cli.printed(/apps\/gate\/installations\/new/);

  const origin = await cli.printed(/(?<=installations\/new[\s\S]*)http:\/\/127\.0\.0\.1:\d+/);
  expect((await fetch(`${origin}/api/github/webhooks`, { method: "POST" })).status).toBe(400);
  expect((await cli.stop("SIGINT")).status).toBe(0);
});
