import { describeDenials, readStatus, type Status } from "../../client/checks.ts";
import { connect, readTarget, type TargetOptions } from "../../client/connect.ts";
import { EXIT, Timeout } from "../../client/errors.ts";
import { Patience } from "../../client/patience.ts";
import { progress } from "../output.ts";

export async function showStatus(pull: number, options: TargetOptions & { json?: boolean }): Promise<void> {
  const status = await readStatus(connect(await readTarget(options)), pull);
  printStatus(status, options.json);
  process.exitCode = EXIT[status.state];
}

interface Options extends TargetOptions {
  timeout: number;
  json?: boolean;
  untilApproved?: boolean;
}

export async function wait(pull: number, options: Options): Promise<void> {
  const client = connect(await readTarget(options));
  const patience = new Patience(client, options.timeout, progress);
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
    ...describeDenials(status.denials),
    `Next: ${next}`,
    ...lines.map((line) => `  ${line}`),
  ];
  console.log(json ? JSON.stringify(status) : text.filter(Boolean).join("\n"));
}
