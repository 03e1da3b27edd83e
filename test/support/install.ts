import { expect } from "vitest";
import type { TopicFinding } from "../../src/install/finding.ts";
import { RestClient } from "../../src/sandbox/script/rest-client.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import type { World } from "./world.ts";

export const ADMIN = { GH_TOKEN: "maintainer" };

export const run = (world: World, args: string[], env = {}, cwd = tempFolder()) =>
  runCli(cwd, args, { ...world.sandbox.env, ...env }).finished;

export async function doctor(world: World, env: object = ADMIN, repo = world.repo) {
  const { status, stdout, stderr } = await run(world, ["doctor", repo, "--json"], env);
  expect(stderr).toBe("");
  const findings: TopicFinding[] = JSON.parse(stdout).findings;
  const about = (topic: string) =>
    findings
      .filter((one) => one.topic === topic)
      .map((one) => `${one.status}: ${one.message} ${"fix" in one ? one.fix : ""}`)
      .join("\n");
  return { status, about };
}

export const protect = (world: World, flags = ["--yes"], env = ADMIN, repo = world.repo) =>
  run(world, ["protect", repo, ...flags], env);

export async function rulesets({ maintainer }: World) {
  const listed = await maintainer.send<{ id: number }[]>("GET", "/rulesets");
  return Promise.all(listed.map(({ id }) => maintainer.send<{ id: number }>("GET", `/rulesets/${id}`)));
}

export async function editRuleset(world: World, fields: object): Promise<void> {
  await world.maintainer.send("PUT", `/rulesets/${(await rulesets(world))[0]?.id}`, fields);
}

export const requiring = (check: object, strict = true) => ({
  rules: [
    {
      type: "required_status_checks",
      parameters: {
        strict_required_status_checks_policy: strict,
        required_status_checks: [{ context: "countersign", ...check }],
      },
    },
  ],
});

/** Calls any route of the sandbox as the maintainer. */
export const asMaintainer = ({ sandbox }: World) => new RestClient(sandbox.api, "maintainer");

/** Makes a repository as a person would: the App is installed, and nothing is required yet. */
export async function createRepository(world: World, repo: string, files: Record<string, string> | null = {}) {
  const [owner, name] = repo.split("/");
  const api = asMaintainer(world);
  const route = owner === "maintainer" ? "/user/repos" : `/orgs/${owner}/repos`;
  await api.request("POST", route, { name, auto_init: files !== null });
  for (const [path, text] of Object.entries(files ?? {})) {
    const content = Buffer.from(text).toString("base64");
    await api.request("PUT", `/repos/${repo}/contents/${path}`, { message: `Add ${path}`, content });
  }
}

/** The rows of the table that ends the output, by repository. */
export function rowsOf(stdout: string): Record<string, string> {
  const rows = stdout.slice(stdout.indexOf("REPOSITORY ")).matchAll(/^([\w-]+\/\S+) +(.*)$/gm);
  return Object.fromEntries([...rows].map(([, name, rest = ""]) => [name, rest.replace(/ +/g, " ")]));
}
