import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { SAMPLE_PROJECT } from "../../src/sandbox/sample-project.ts";
import { tempFolder } from "../cli/temp-folder.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const missing = spawnSync("actionlint", ["-version"]).error !== undefined;
if (missing) console.warn("actionlint is not on PATH, so the Action and the example workflows are not linted.");

const examples = readdirSync(join(ROOT, "examples"))
  .map((name) => readFileSync(join(ROOT, "examples", name), "utf8"))
  .filter((text) => /^jobs:/m.test(text));
/** actionlint reads an action's metadata only where a workflow uses it by path. */
const byPath = (workflow: string) => workflow.replace("your-org/countersign@main", "./gate");

function lint(workflows: string[]) {
  const project = tempFolder();
  for (const folder of [".git", ".github/workflows"]) mkdirSync(join(project, folder), { recursive: true });
  for (const name of ["action.yml", "action"])
    cpSync(join(ROOT, name), join(project, "gate", name), { recursive: true });
  for (const [index, text] of workflows.entries()) writeFileSync(join(project, `.github/workflows/${index}.yml`), text);
  return spawnSync("actionlint", ["-oneline"], { cwd: project, encoding: "utf8" });
}

it.skipIf(missing)("actionlint passes the examples, the sandbox's workflow and the Action", () => {
  const sample = SAMPLE_PROJECT[".github/workflows/deploy.yml"] as string;
  expect(lint([...examples, ...examples.map(byPath), sample])).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

it.skipIf(missing)("actionlint does read the Action's inputs", () => {
  const misspelt = examples.map((text) => byPath(text).replace("countersign-url:", "url:"));
  expect(lint(misspelt).stdout).toContain('missing input "countersign-url"');
});
