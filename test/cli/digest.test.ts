import { describe, expect, it } from "vitest";
import { digest } from "../../src/core/digest.ts";
import fixture from "../fixtures/digest-vectors.json" with { type: "json" };
import { LocalRepository } from "../git/local-repository.ts";
import { runCli } from "./run-cli.ts";

const pullRequests = fixture.vectors.filter(({ action }) => action.kind === "pull_request");
const others = fixture.vectors.filter(({ action }) => action.kind !== "pull_request");

describe("the vectors", () => {
  it.each(pullRequests)("$name, through git and the CLI", async (vector) => {
    const { dir } = LocalRepository.withVectors();
    const plain = await runCli(dir, ["digest", "main", vector.name]).finished;
    expect(plain).toEqual({ status: 0, stdout: `${vector.digest}\n`, stderr: "" });
    const json = await runCli(dir, ["digest", "main", vector.name, "--json"]).finished;
    expect(JSON.parse(json.stdout)).toEqual({ digest: vector.digest, action: vector.action });
  });

  it.each(others)("$name, through the core", (vector) => {
    expect(digest(vector.action)).toBe(vector.digest);
  });
});

it("takes the target from --target", async () => {
  const { dir } = LocalRepository.withVectors();
  const { stdout } = await runCli(dir, ["digest", "main", "edit", "--target", "release/1", "--json"]).finished;
  expect(JSON.parse(stdout).action.base).toBe("refs/heads/release/1");
});

it("prints a mistake as one line with no stack", async () => {
  const result = await runCli(LocalRepository.withVectors().dir, ["digest", "main", "nope"]).finished;
  expect(result).toEqual({ status: 1, stdout: "", stderr: expect.stringMatching(/^countersign: "nope" [^\n]+\n$/) });
});

it("passes no option on to git", async () => {
  const result = await runCli(LocalRepository.withVectors().dir, ["digest", "--", "main", "--all"]).finished;
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("looks like an option") });
});

it("ends quietly when its reader has left", async () => {
  const cli = runCli(LocalRepository.withVectors().dir, ["digest", "main", "edit", "--json"]);
  cli.child.stdout?.destroy();
  expect(await cli.finished).toMatchObject({ status: 0, stderr: "" });
});
