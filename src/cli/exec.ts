import type { Command } from "commander";
import { type Client, connect, Rejection } from "../client/connect.ts";
import { ANSWER_MILLISECONDS, obtainClaim } from "../client/obtain-claim.ts";
import { Patience } from "../client/patience.ts";
import { type CommandAction, readCommand } from "../client/read-command.ts";
import type { TargetOptions } from "../client/read-target.ts";
import { runProgram } from "../client/run-program.ts";
import { digest, sameDigest } from "../core/digest.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { UserError } from "../core/user-error.ts";
import { clientCommand, parseThread, timeoutOption } from "./client-options.ts";
import { progress } from "./progress.ts";

/** The code with which `env` and `timeout` say that the program never ran. */
const NOT_RUN = 125;
const DIRT_SHOWN = 5;

interface Options extends TargetOptions {
  issue: number;
  env?: string[];
  timeout: number;
}

export function execCommand(): Command {
  return clientCommand("exec")
    .description("propose a command, wait for its approval, and run it once")
    .usage("--issue <N> [options] -- <PROGRAM> [ARGS...]")
    .argument("<PROGRAM>", "run with no shell")
    .argument("[ARGS...]", "published in the thread; a file that one names is hashed")
    .requiredOption("--issue <N>", "the issue or pull request where people answer", parseThread)
    .option(
      "--env <NAME>",
      "make this variable part of what is approved; its value is PUBLISHED in the thread (repeatable)",
      (name: string, earlier: string[] = []) => [...earlier, name],
    )
    .addOption(timeoutOption())
    .addHelpText("after", `The exit code is the program's, or ${NOT_RUN} if it was not run.`)
    .exitOverride(({ exitCode }) => process.exit(exitCode && NOT_RUN))
    .action(async (program: string, args: string[], options: Options) => {
      const argv: CommandAction["argv"] = [program, ...args];
      await clear(argv, options).catch((cause: Error) => {
        const message = cause instanceof UserError ? cause.message : (cause.stack ?? cause.message);
        throw Object.assign(new UserError(`${message}\nThe command was not run.`, { cause }), { exitCode: NOT_RUN });
      });
      process.exitCode = await runProgram(argv);
    });
}

/** Returns only if the command may run now. */
async function clear(argv: CommandAction["argv"], options: Options): Promise<void> {
  const env = readVariables(options.env ?? []);
  const { action, dirt } = await readCommand(process.cwd(), argv, env);
  refuseDirt(dirt);
  const client = await connect(options);
  const patience = new Patience(options.timeout || ANSWER_MILLISECONDS, progress);
  await patience.persist(() => requirePushed(client, action.commit));

  const recompute = async (): Promise<Digest> => {
    const now = await readCommand(process.cwd(), argv, env);
    // A changed digest goes to the App even from a dirty tree, so that the mismatch is recorded.
    if (sameDigest(digest(now.action), digest(action))) refuseDirt(now.dirt);
    return digest(now.action);
  };
  const wanted = { thread: options.issue, commit: action.commit, action, stay: options.timeout > 0, recompute };
  const claimed = await obtainClaim(client, patience, wanted);
  const current = await recompute();
  if (!sameDigest(current, claimed)) {
    throw new UserError(
      `digest-mismatch: ${claimed} was claimed, but the command is now ${current}. Propose it again.`,
    );
  }
  progress(`Running ${claimed.slice(0, 16)}.`);
}

function readVariables(names: string[]): Record<string, string> {
  return Object.fromEntries(
    names.map((name) => {
      if (name.includes("=")) throw new UserError("--env takes a name alone. Set the variable before you run this.");
      if (/^(GH|GITHUB)_TOKEN$/i.test(name)) {
        throw new UserError(`--env would publish ${name}. Leave it out: the program inherits every variable anyway.`);
      }
      const value = process.env[name];
      if (typeof value !== "string") throw new UserError(`--env names ${name}, which is not set.`);
      return [name, value];
    }),
  );
}

function refuseDirt(paths: string[]): void {
  if (paths.length === 0) return;
  const shown = paths.slice(0, DIRT_SHOWN).map((path) => JSON.stringify(path));
  const rest = paths.length > DIRT_SHOWN ? ` and ${paths.length - DIRT_SHOWN} more` : "";
  throw new UserError(
    `The work tree is dirty, so the commit does not say what would run: ${shown.join(", ")}${rest}. ` +
      "Commit and push the changes, or remove them.",
  );
}

async function requirePushed({ octokit, repository }: Client, commit: Oid): Promise<void> {
  await octokit.git.getCommit({ ...repository, commit_sha: commit }).catch((error: unknown) => {
    if (!(error instanceof Rejection && [404, 422].includes(error.status))) throw error;
    const name = `${repository.owner}/${repository.repo}`;
    throw new UserError(`This token finds no commit ${commit} in ${name}. Push it, so that an approver can read it.`);
  });
}
