import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { Command, Option } from "commander";
import { UserError } from "../core/errors.ts";
import { POLICY_PATH } from "../core/policy/policy.ts";
import { policyJsonSchema, SCHEMA_FILE } from "../core/policy/policy-json-schema.ts";
import { repositoryRoot } from "../git/clone.ts";
import { starterPolicy } from "./starter-policy.ts";

export function initCommand(): Command {
  return new Command("init")
    .description(`write a short ${POLICY_PATH}, and its schema for editors`)
    .addOption(
      new Option("--solo", "for one maintainer: every pull request needs an approval, and theirs counts").conflicts(
        "team",
      ),
    )
    .option("--team", "for a team: the author and those who pushed cannot approve (default)")
    .option("--force", "replace files that exist")
    .action(async ({ solo, force = false }: { solo?: boolean; force?: boolean }) => {
      const kind = solo ? "solo" : "team";
      const policy = relative(".", join(await repositoryRoot(process.cwd()), POLICY_PATH));
      const schema = join(dirname(policy), SCHEMA_FILE);
      if (!(await create(policy, starterPolicy(kind), force))) {
        throw new UserError(`${policy} exists already. Edit it, or replace it with --force.`);
      }
      console.log(`Wrote ${policy}, a ${kind} policy.`);
      // A copy beside the policy is the one place that every clone's editor can find.
      if (await create(schema, policyJsonSchema(), force)) console.log(`Wrote ${schema}, for editors.`);
      console.log("The policy takes effect once it is on the default branch.");
    });
}

/** False if the file exists and stays. A symlink in its place is never written through. */
async function create(file: string, text: string, force: boolean): Promise<boolean> {
  try {
    await mkdir(dirname(file), { recursive: true });
    if (force) await rm(file, { force: true });
    await writeFile(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") return false;
    throw new UserError(`Cannot write ${file}: ${message}`, { cause: error });
  }
}
