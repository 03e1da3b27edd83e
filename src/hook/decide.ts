/**
 * What the hook does with one event. It runs before every call of an agent, so nothing here may load zod, commander or
 * Octokit: `online.ts` does, once the network is needed.
 */

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { UserError } from "../core/errors.ts";
import { type AgentCall, type Restricted, respelled, restricted } from "../core/hook/judge-calls.ts";
import { type HookEvent, objectIn, readEvent } from "../core/hook/read-event.ts";
import { readOutcome } from "../core/hook/read-outcome.ts";
import { namesForPolicy, tailOf, workingFolder } from "./files.ts";
import { guard } from "./guard.ts";
import type * as Online from "./online.ts";
import type { HookOptions } from "./options.ts";
import { readCopy } from "./policy-copy.ts";
import { takeRunning } from "./running.ts";

const LOG_BYTES = 256 * 1024;

export interface Host {
  /** The folder of the program's own code. */
  program: string;
  online(): Promise<typeof Online>;
  /** Is given what to tell the model if the hook is cut short. */
  say(text: string): void;
}

/** Returns only if the call is left to the agent's own permissions, with a note for the user if there is one. */
export async function decide(options: HookOptions, text: string, host: Host): Promise<string | null> {
  const event = readEvent(options.agent, text);
  const cwd = workingFolder(event.cwd, loggedFolder(options, event, text) ?? event.folder);
  guard({ ...options, program: host.program }, event, cwd);

  const calls = callsOf(options, event, cwd);
  const copy = readCopy(options);
  let rules = copy?.rules;
  let found = rules && copy?.isFresh ? restricted(rules.calls, calls) : null;
  // Nobody is asked for an entry that has since been removed.
  if (!rules || !found || (found[0]?.denied === false && rules.mode !== "observe")) {
    rules = await (await host.online()).currentRules(options, rules);
    found = restricted(rules.calls, calls);
  }
  const [first] = found;
  if (!first) return null;
  if (rules.mode === "observe") return `Countersign only observes, and would have stopped this. ${describe(first)}`;
  if (first.denied) throw new UserError(`${describe(first)} No approval can allow it (call-denied).`);
  if (found.some(({ call }) => call.kind !== first.call.kind))
    throw new UserError("Both the command and its patch need an approval. Run them one at a time.");
  const { authorize } = await host.online();
  await authorize(
    options,
    { call: first.call, event: text, cwd, session: event.session, why: describe(first) },
    host.say,
  );
  return null;
}

/** Records how a call ended, if it was an approved one. */
export async function recordOutcome(
  options: HookOptions,
  text: string,
  { online }: Pick<Host, "online">,
): Promise<void> {
  const [ticket, outcome] = [takeRunning(options, text), readOutcome(objectIn(text) ?? {})];
  if (ticket && outcome) await (await online()).clientOf(options).report(ticket, outcome);
}

function callsOf({ proxied }: HookOptions, { uses }: HookEvent, cwd: string): AgentCall[] {
  return uses.flatMap((use): AgentCall[] => {
    if (use.kind === "shell") return [{ kind: "command", argv: ["bash", "-c", use.line], env: {} }];
    // `db-prod-drop` is not only a tool of `db`.
    const names = use.names.filter((name) => !(use.mcp && proxied.some((server) => isServedBy(server, name))));
    const [path = "/"] = use.paths;
    // Gemini CLI would search the whole project for a file whose path ends so.
    if (use.names[0] === "replace" && !isAbsolute(path) && use.input.old_string && !existsSync(join(cwd, path)))
      throw new UserError(`There is no file ${JSON.stringify(path)}. Give its whole path.`);
    const writes = [...new Set(use.paths.flatMap((path) => namesForPolicy(cwd, path)))];
    return names.map((name) => ({
      kind: "tool",
      name,
      arguments: use.input,
      ...(writes.length > 0 && { writes }),
    }));
  });
}

function isServedBy(server: string, name: string): boolean {
  return respelled(name, [`${server}.`]).startsWith(`${server}.`);
}

/** Codex leaves a command's own folder out of the event, but has it in its log of the session. */
function loggedFolder({ agent }: HookOptions, { uses, logged }: HookEvent, event: string): string | null {
  if (agent !== "codex" || !logged || uses[0]?.kind !== "shell") return null;
  const lines = tailOf(logged.file, LOG_BYTES + 8 * event.length).split("\n");
  const items = lines.filter((line) => line.includes(logged.id)).map((line) => objectIn(objectIn(line)?.payload));
  const call = items.findLast((item) => item?.call_id === logged.id && item.type === "function_call");
  const folder = objectIn(call?.arguments)?.workdir;
  return typeof folder === "string" && folder !== "" ? folder : null;
}

function describe({ ids, denied, unread, approvals }: Restricted): string {
  const entries = `The policy's ${ids.length > 1 ? "entries" : "entry"} ${ids.join(", ")}`;
  const asked = `for ${approvals > 1 ? `${approvals} people's approval` : "an approval"} of`;
  const verb = ids.length > 1 ? (denied ? "deny" : `ask ${asked}`) : denied ? "denies" : `asks ${asked}`;
  return unread
    ? `${entries} ${verb} a command that this could be, since a part of it cannot be read. Write it out, with no variables.`
    : `${entries} ${verb} this call.`;
}
