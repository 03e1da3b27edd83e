import { isDeepStrictEqual } from "node:util";
import { callerKey } from "../../client/caller-key.ts";
import { readCommand } from "../../client/command/read-command.ts";
import type { TargetOptions } from "../../client/connect.ts";
import { type Authorization, createClient } from "../../client/create-client.ts";
import { parseExactJson } from "../../client/parse-exact-json.ts";
import { type Launch, runProgram } from "../../client/run-program.ts";
import { hashSecrets } from "../../client/variables.ts";
import type { CommandAction } from "../../core/action/client-action.ts";
import { digest, sameDigest } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import { NOT_RUN } from "../arguments.ts";
import { progress } from "../output.ts";

const NAMES_SHOWN = 5;

interface ProposalOptions extends TargetOptions {
  issue?: number;
  secret?: string[];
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
  const request = { argv, cwd, env, input: 0, shown, hidden, bind, unbound, key: callerKey(env, cwd, progress) };
  const { action, dirt } = await readCommand(request);
  refuseDirt(dirt);

  const readAgain = async (): Promise<{ action: CommandAction; launch: Launch }> => {
    const now = await readCommand(request);
    // A changed digest goes to the App even from a dirty tree, so that the mismatch is recorded.
    if (sameDigest(digest(now.action), digest(action))) refuseDirt(now.dirt);
    else progress(`Changed since it was proposed: ${list(changes(action, now.action))}.`);
    return now;
  };
  const recompute = async (): Promise<CommandAction> => (await readAgain()).action;
  const client = createClient({ ...options, env, publish: true });
  const { digest: claimed, report } = await client.authorize(action, { recompute, onProgress: progress });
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

/** The files, and the other fields, in which two readings of a command differ. */
function changes(before: CommandAction, after: CommandAction): string[] {
  const [old, now] = [before, after].map(
    ({ files, keyedFiles, ...rest }) => new Map(Object.entries({ ...rest, ...files, ...keyedFiles })),
  ) as [Map<string, unknown>, Map<string, unknown>];
  const names = new Set([...old.keys(), ...now.keys()]);
  return [...names].filter((name) => !isDeepStrictEqual(old.get(name), now.get(name)));
}

function refuseDirt(paths: string[]): void {
  if (paths.length === 0) return;
  throw new UserError(
    `The work tree is dirty, so the commit does not say what would run: ${list(paths)}. ` +
      "Commit and push the changes, remove them, or ignore them in a committed .gitignore. " +
      "If one has to differ from the commit, give --bind PATH.",
  );
}

function list(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => JSON.stringify(name));
  return shown.join(", ") + (names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "");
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
  console.log((await client.authorize(action, { onProgress: progress })).digest);
}
