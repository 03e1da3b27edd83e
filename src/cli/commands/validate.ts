import { join, relative } from "node:path";
import { Command } from "commander";
import { ACTIONS_BOT_WARNING, namesActionsBot } from "../../core/policy/agents.ts";
import { POLICY_PATH } from "../../core/policy/policy.ts";
import { printable } from "../../core/printable.ts";
import { repositoryRoot } from "../../git/clone.ts";
import { formatProblems, readPolicyFile } from "../policy-file.ts";

export function validateCommand(): Command {
  return new Command("validate")
    .description("check a policy file, offline")
    .argument("[FILE]", `the policy (default: this repository's ${POLICY_PATH})`)
    .action(async (given: string | undefined) => {
      const file = given ?? relative(".", join(await repositoryRoot(process.cwd()), POLICY_PATH));
      const parsed = await readPolicyFile(file);
      if ("problems" in parsed) {
        console.log(formatProblems(file, parsed.problems));
        process.exitCode = 1;
        return;
      }
      console.log(`${printable(file)} is valid.`);
      if (parsed.policy.trusted?.some(namesActionsBot)) console.log(`Warning: ${ACTIONS_BOT_WARNING}`);
    });
}
