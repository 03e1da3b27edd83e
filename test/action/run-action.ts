import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { type RunningCli, runNode } from "../cli/run-cli.ts";

const ROOT = new URL("../../", import.meta.url);
const { runs, inputs } = parse(readFileSync(new URL("action.yml", ROOT), "utf8"));

/** Starts the Action as a runner does: the file that action.yml names, with its inputs and their defaults as variables. */
export function runAction(jobEnv: Record<string, string>, given: Record<string, string>): RunningCli {
  const variables = Object.keys(inputs).map((name) => [
    `INPUT_${name.toUpperCase()}`,
    given[name] ?? inputs[name].default ?? "",
  ]);
  return runNode(tmpdir(), [fileURLToPath(new URL(runs.main, ROOT))], { ...jobEnv, ...Object.fromEntries(variables) });
}
