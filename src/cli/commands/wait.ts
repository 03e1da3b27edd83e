import type { Command } from "commander";
import { connect, type TargetOptions } from "../../client/connect.ts";
import { EXIT, Patience, Timeout } from "../../client/patience.ts";
import { readStatus, type Status } from "../../client/read-status.ts";
import { clientCommand, parseThread, printStatus, progress, timeoutOption } from "../client-command.ts";

interface Options extends TargetOptions {
  timeout: number;
  json?: boolean;
  untilApproved?: boolean;
}

export function waitCommand(): Command {
  return clientCommand("wait")
    .description("wait until a pull request passes, is blocked or is closed, and print its status")
    .argument("<PR>", "the pull request's number", parseThread)
    .addOption(timeoutOption())
    .option("--until-approved", "also wait through a failure that a person can approve away, such as digest-mismatch")
    .option("--json", "print one line of JSON")
    .addHelpText("after", "Exit codes: 0 passed, 1 error, 3 blocked, 5 closed, 6 out of time.")
    .action(wait);
}

async function wait(pull: number, options: Options): Promise<void> {
  const client = await connect(options);
  const patience = new Patience(options.timeout, progress);
  let status: Status | undefined;
  try {
    for (;;) {
      status = await patience.persist(() => readStatus(client, pull));
      if (settled(status, options)) break;
      await patience.pause([status.next, ...status.lines].join("\n"));
    }
  } catch (error) {
    if (error instanceof Timeout && status) printStatus(status, options.json);
    throw error;
  }
  printStatus(status, options.json);
  process.exitCode = EXIT[status.state];
}

function settled({ state, reasons, lines }: Status, { untilApproved }: Options): boolean {
  if (state !== "blocked") return state === "passed" || state === "closed";
  if (reasons.includes("denied")) return true;
  return !reasons.includes("cannot-evaluate") && !(untilApproved && lines.length > 0);
}
