import { expect } from "vitest";
import { scratchRepository } from "../selftest/rig.ts";
import { story, type World } from "../support/world.ts";
import { hasTerminal, inTerminal } from "./in-terminal.ts";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

const adminOn = ({ env }: World): Record<string, string> => ({ ...env, GH_TOKEN: "maintainer" });

story("it says what it would create, and without a terminal takes --yes", async ({ world }) => {
  const { repo, api } = await scratchRepository(world);
  const asked = await runCli(tempFolder(), ["selftest", repo], adminOn(world)).finished;
  expect(asked.stderr).toMatch(/will create:.*With the App's key.*has not met github\.com.*add --yes/s);
  expect([asked.status, asked.stdout, await api("GET branches")]).toEqual([1, "", []]);

  const { status, stdout } = await runCli(tempFolder(), ["selftest", repo, "--yes"], adminOn(world)).finished;
  expect(stdout).toMatch(/^```text\ncountersign selftest \d.*Result: passed.*15 unknowns were settled.*```\n$/s);
  expect(status).toBe(0);
});

story("it exits 1 for a repository with work in it, and 2 for an App that is silent", async ({ world }) => {
  const used = await runCli(tempFolder(), ["selftest", world.repo, "-y"], adminOn(world)).finished;
  expect([used.status, used.stderr]).toEqual([1, expect.stringContaining("holds other work")]);

  const { repo } = await scratchRepository(world);
  const args = ["selftest", repo, "-y", "--app-id", "7", "--timeout", "0"];
  const silent = await runCli(tempFolder(), args, adminOn(world)).finished;
  expect([silent.status, silent.stdout]).toEqual([2, expect.stringMatching(/without its key.*FAILED +check/s)]);
});

story.skipIf(!hasTerminal)("on a terminal it asks, and a no creates nothing", async ({ world }) => {
  const { repo, api } = await scratchRepository(world);
  const terminal = inTerminal(tempFolder(), ["selftest", repo], adminOn(world));
  await terminal.until(/Go ahead\? \[y\/N\]/);
  terminal.type("n\n");
  expect(await terminal.finished).toEqual({ status: 1, screen: expect.stringContaining("Nothing was created.") });
  expect(await api("GET branches")).toEqual([]);
});
