import type { Command } from "commander";
import { callerKey } from "../../client/caller-key.ts";
import { connect, type TargetOptions } from "../../client/connect.ts";
import { ANSWER_MILLISECONDS, obtainClaim } from "../../client/obtain-claim.ts";
import { parseExactJson } from "../../client/parse-exact-json.ts";
import { Patience } from "../../client/patience.ts";
import { publishable } from "../../client/publishable.ts";
import { hashSecrets } from "../../client/variables.ts";
import { digest } from "../../core/digest.ts";
import { Oid } from "../../core/ids.ts";
import { clientCommand, parseThread, progress, secretOption, timeoutOption } from "../client-command.ts";

interface Options extends TargetOptions {
  issue: number;
  tool: string;
  arguments: string;
  secret?: string[];
  timeout: number;
}

export function requestCommand(): Command {
  return clientCommand("request")
    .description("propose a tool call, wait for its approval, and exit 0 once this caller may make it")
    .requiredOption("--issue <N>", "the issue or pull request where people answer", parseThread)
    .requiredOption("--tool <NAME>", "the tool's name")
    .requiredOption("--arguments <JSON>", "the call's arguments, which are published in the thread")
    .addOption(secretOption())
    .addOption(timeoutOption())
    .addHelpText("after", "Exit codes: 0 claimed, 1 error, 3 refused, 6 out of time.")
    .action(request);
}

async function request(options: Options): Promise<void> {
  const call = { v: 1, kind: "tool", name: options.tool, arguments: parseExactJson(options.arguments) } as const;
  const secrets = hashSecrets(options.secret ?? [], process.env, callerKey(process.env, process.cwd(), progress));
  const action = { ...call, ...(secrets && { secrets }) };
  await publishable(action);
  const client = await connect(options);
  const { octokit, repository } = client;
  const patience = new Patience(options.timeout || ANSWER_MILLISECONDS, progress);
  const commit = await patience.persist(async () => {
    const { default_branch } = (await octokit.repos.get(repository)).data;
    return Oid.parse((await octokit.git.getRef({ ...repository, ref: `heads/${default_branch}` })).data.object.sha);
  });
  const recompute = async () => digest(action);
  console.log(
    await obtainClaim(client, patience, {
      thread: options.issue,
      commit,
      action,
      stay: options.timeout > 0,
      recompute,
    }),
  );
}
