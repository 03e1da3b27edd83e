import { Command } from "commander";
import { digest } from "../../core/digest.ts";
import { readAction } from "../../git/read-action.ts";

export const digestCommand = new Command("digest")
  .description("print the digest of a pull request from HEAD into BASE, offline")
  .argument("<BASE>", "the branch to merge into, such as origin/main")
  .argument("<HEAD>", "the branch or commit to merge")
  .option("--target <BRANCH>", "the target branch's name on GitHub (default: BASE's, less any remote)")
  .option("--json", 'print {"digest", "action"}')
  .action(async (base: string, head: string, options: { target?: string; json?: boolean }) => {
    const action = await readAction(process.cwd(), base, head, options.target);
    console.log(options.json ? JSON.stringify({ digest: digest(action), action }) : digest(action));
  });
