/** The part of the hook that talks to GitHub. */

import { callerKey } from "../client/caller-key.ts";
import { type CommandReading, readCommand } from "../client/command/read-command.ts";
import { connect, readTarget } from "../client/connect.ts";
import { type Client, createClient } from "../client/create-client.ts";
import { Outage, type Standing, Timeout } from "../client/errors.ts";
import { listChanges } from "../client/list-changes.ts";
import type { ClientAction } from "../core/action/client-action.ts";
import { digest } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import type { AgentCall, Rules } from "../core/hook/judge-calls.ts";
import { everyCall } from "../core/policy/layers.ts";
import type { HookOptions } from "./options.ts";
import { FRESH_FOR, writeCopy } from "./policy-copy.ts";
import { noteRunning } from "./running.ts";
import { toolAction } from "./tool-action.ts";

/** How long GitHub gets to send the policy, if there is a copy to fall back on and if there is none. */
const PATIENCE = { withCopy: 3000, without: 10_000 };
/** After a failure, calls go by the last copy for so long. */
const RETRY_AFTER = 60_000;

/** The pinned address wins over any that the agent's environment has. */
function environment({ api }: HookOptions): NodeJS.ProcessEnv {
  return { ...process.env, GHE_HOST: undefined, GITHUB_API_URL: api };
}

export function clientOf(options: HookOptions, cwd?: string, session?: string): Client {
  const { repo, appId, issue, timeout, publish } = options;
  return createClient({ repo, appId, issue, timeout, publish, cwd, session, env: environment(options) });
}

/** Throws if the repository, the App's id or the address is malformed. */
export async function checkTarget(options: HookOptions): Promise<void> {
  await readTarget({ repo: options.repo, appId: options.appId, token: "none" }, environment(options));
}

export async function isPublic(options: HookOptions): Promise<boolean> {
  const target = await readTarget({ repo: options.repo, appId: options.appId }, environment(options));
  const { octokit, repository } = connect(target, AbortSignal.timeout(PATIENCE.without));
  return (await octokit.repos.get(repository)).data.private !== true;
}

/** The policy in force, which is also kept as the copy. Only during an outage does the `last` one stand in for it. */
export async function currentRules(options: HookOptions, last?: Rules): Promise<Rules> {
  const signal = AbortSignal.timeout(last ? PATIENCE.withCopy : PATIENCE.without);
  try {
    const policy = await clientOf(options).policy({ signal });
    const rules = { mode: policy.mode, calls: everyCall(policy) };
    writeCopy(options, rules, FRESH_FOR);
    return rules;
  } catch (error) {
    if (!(error instanceof Outage || error === signal.reason)) throw error;
    const cause = error instanceof Outage ? error.message : "GitHub did not answer in time.";
    if (!last) throw new UserError(`${cause} There is no copy of the policy to go by yet.`);
    writeCopy(options, last, RETRY_AFTER);
    return last;
  }
}

export interface Asked {
  call: AgentCall;
  /** The agent's event, as it came. */
  event: string;
  cwd: string;
  session: string;
  why: string;
}

/** Returns only if this call holds the claim. */
export async function authorize(options: HookOptions, asked: Asked, say: (text: string) => void): Promise<void> {
  const { call, cwd, why } = asked;
  const session = `${options.agent}:${digest([asked.session]).slice(0, 32)}`;
  const { env } = process;
  const key = callerKey(env, cwd, () => {});
  const client = clientOf(options, cwd, session);
  let first: CommandReading | undefined;
  let changes: string | null = null;
  const read = async (): Promise<ClientAction> => {
    if (call.kind === "tool") return toolAction(call, asked.event, key);
    const request = { argv: call.argv, cwd, env, key, shown: [], hidden: [], bind: [], unbound: options.unbound };
    const now = await (first ? first.again() : readCommand({ ...request, isPushed: client.hasCommit }));
    first ??= now;
    changes = listChanges(first, now);
    return now.action;
  };
  const onProgress = (text: string, standing: Standing): void => say(explain(why, text, standing, true));
  say(why);
  try {
    const action = await read();
    const { ticket } = await client.authorize(action, { recompute: read, onProgress });
    if (call.kind === "command" && digest(await read()) !== digest(action))
      throw new UserError("digest-mismatch: what the command would run changed as it was claimed. Try it again.");
    noteRunning(options, asked.event, ticket);
  } catch (error) {
    const message = [changes, (error as Error).message].filter(Boolean).join(" ");
    throw new UserError(explain(why, message, error as Partial<Standing>, error instanceof Timeout), { cause: error });
  }
}

function explain(
  why: string,
  text: string,
  { url, lines = [], reasons = [] }: Partial<Standing>,
  isOpen: boolean,
): string {
  return [
    why,
    // A hook has no way to be given these options for one call.
    text
      .replace(/Put the value in a variable, give --secret.*/, "Refer to the secret by a variable's name instead.")
      .replace(/, or `publish: true` to the library/, ""),
    /--(?:unbound|publish|issue)\b/.test(text) && "A person gives that option to `countersign hook install`.",
    url && !text.includes(url) && `The proposal is at ${url}`,
    lines.some((line) => !text.includes(line)) && `A person approves it by commenting:\n${lines.join("\n")}`,
    reasons.includes("denied") && "A person said no. Tell the user, and do not try it another way.",
    url &&
      isOpen &&
      !reasons.includes("policy-invalid") &&
      "Tell the user, and never post the approval yourself. Once it is given, make the very same call again.",
  ]
    .filter(Boolean)
    .join("\n");
}
