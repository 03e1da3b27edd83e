import { readStatus, type Status } from "../../client/checks.ts";
import { connect, type TargetOptions } from "../../client/connect.ts";
import { EXIT, Patience, Timeout } from "../../client/patience.ts";
import { clientCommand, parseThread, progress, timeoutOption } from "../client-command.ts";

export const statusCommand = clientCommand("status")
  .description("print a pull request's verdict, its reason codes and the next step")
  .argument("<PR>", "the pull request's number", parseThread)
  .option("--json", "print one line of JSON")
  .addHelpText("after", "Exit codes: 0 passed, 1 error, 2 waiting, 3 blocked, 4 no verdict yet, 5 closed.")
  .action(async (pull: number, options: TargetOptions & { json?: boolean }) => {
    const status = await readStatus(await connect(options), pull);
    printStatus(status, options.json);
    process.exitCode = EXIT[status.state];
  });

interface Options extends TargetOptions {
  timeout: number;
  json?: boolean;
  untilApproved?: boolean;
}

export const waitCommand = clientCommand("wait")
  .description("wait until a pull request passes, is blocked or is closed, and print its status")
  .argument("<PR>", "the pull request's number", parseThread)
  .addOption(timeoutOption)
  .option("--until-approved", "also wait through a failure that a person can approve away, such as digest-mismatch")
  .option("--json", "print one line of JSON")
  .addHelpText("after", "Exit codes: 0 passed, 1 error, 3 blocked, 5 closed, 6 out of time.")
  .action(wait);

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

function printStatus(status: Status, json = false): void {
  const { pull, state, verdict, reasons, next, lines, digest, revision, url } = status;
  const text = [
    `#${pull} ${state}${verdict ? `: ${verdict} (${reasons.join(", ")})` : ""}`,
    digest && `Digest ${digest}, revision ${revision}`,
    url,
    `Next: ${next}`,
    ...lines.map((line) => `  ${line}`),
  ];
  console.log(json ? JSON.stringify(status) : text.filter(Boolean).join("\n"));
}
