import type { Command } from "commander";
import { connect, type TargetOptions } from "../../client/connect.ts";
import { EXIT } from "../../client/patience.ts";
import { readStatus } from "../../client/read-status.ts";
import { clientCommand, parseThread, printStatus } from "../client-command.ts";

export function statusCommand(): Command {
  return clientCommand("status")
    .description("print a pull request's verdict, its reason codes and the next step")
    .argument("<PR>", "the pull request's number", parseThread)
    .option("--json", "print one line of JSON")
    .addHelpText("after", "Exit codes: 0 passed, 1 error, 2 waiting, 3 blocked, 4 no verdict yet, 5 closed.")
    .action(async (pull: number, options: TargetOptions & { json?: boolean }) => {
      const status = await readStatus(await connect(options), pull);
      printStatus(status, options.json);
      process.exitCode = EXIT[status.state];
    });
}
