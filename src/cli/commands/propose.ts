import { callerKey } from "../../client/caller-key.ts";
import { type CommandReading, readCommand } from "../../client/command/read-command.ts";
import type { TargetOptions } from "../../client/connect.ts";
import { type Authorization, createClient } from "../../client/create-client.ts";
import { listChanges } from "../../client/list-changes.ts";
import { parseExactJson } from "../../client/parse-exact-json.ts";
import { type Launch, runProgram } from "../../client/run-program.ts";
import { hashSecrets } from "../../client/variables.ts";
import type { CommandAction } from "../../core/action/client-action.ts";
import { digest } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import { NOT_RUN } from "../constants.ts";
import { progress } from "../output.ts";

interface ProposalOptions extends TargetOptions {
  issue?: number;
  secret?: string[];
  show?: string[];
  timeout: number;
}

interface ExecOptions extends ProposalOptions {
  env?: string[];
  bind?: string[];
  unbound?: string[];
}

export async function exec(program: string, args: string[], options: ExecOptions): Promise<void> {
  const { launch, report } = await clear([program, ...args], options).catch((cause: Error) => {
    const message = cause instanceof UserError || "syscall" in cause ? cause.message : (cause.stack ?? cause.message);
    throw Object.assign(new UserError(`${message}\nThe command was not run.`, { cause }), { exitCode: NOT_RUN });
  });
  process.exitCode = await runProgram(launch, (exit) =>
    report({ exit }).catch((error: Error) => progress(`The exit code was not recorded. ${error.message}`)),
  );
}

/** Returns only if the command may run now. */
async function clear(argv: CommandAction["argv"], options: ExecOptions): Promise<Authorization & { launch: Launch }> {
  const { env: shown = [], secret: hidden = [], bind = [], unbound = [] } = options;
  const [cwd, env] = [process.cwd(), process.env];
  const client = createClient({ ...options, env, publish: true });
  const key = callerKey(env, cwd, progress);
  const request = { argv, cwd, env, input: 0, shown, hidden, bind, unbound, show: options.show, key };
  const first = await readCommand({ ...request, isPushed: client.hasCommit });

  const readAgain = async (): Promise<CommandReading> => {
    const now = await first.again();
    const changes = listChanges(first, now);
    if (changes) progress(changes);
    return now;
  };
  const recompute = async (): Promise<CommandAction> => (await readAgain()).action;
  const { digest: claimed, report } = await client.authorize(first.action, { recompute, onProgress: progress });
  const { action: last, launch } = await readAgain();
  const current = digest(last);
  if (current !== claimed) {
    throw new UserError(
      `digest-mismatch: ${claimed} was claimed, but the command is now ${current}. Propose it again.`,
    );
  }
  progress(`Running ${claimed.slice(0, 16)}.`);
  return { digest: claimed, report, launch };
}

interface RequestOptions extends ProposalOptions {
  tool: string;
  arguments: string;
}

export async function request(options: RequestOptions): Promise<void> {
  const call = { v: 1, kind: "tool", name: options.tool, arguments: parseExactJson(options.arguments) } as const;
  const secrets = hashSecrets(options.secret ?? [], process.env, callerKey(process.env, process.cwd(), progress));
  const action = { ...call, ...(secrets && { secrets }) };
  const client = createClient({ ...options, publish: true });
  console.log((await client.authorize(action, { onProgress: progress, show: options.show })).digest);
}
