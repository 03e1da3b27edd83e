/** The approved calls that have yet to end. Each has a file, from which the agent's event after it records the outcome. */

import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Ticket } from "../client/create-client.ts";
import { AGENTS, type Agent } from "../core/hook/agents.ts";
import { objectIn } from "../core/hook/read-event.ts";
import { replaceFile } from "./files.ts";
import type { HookOptions } from "./options.ts";

/** A call that the agent's own permissions refused has no event after it. */
const FORGET_AFTER = 3_600_000;

export function runningFolder({ state, agent }: HookOptions): string {
  return join(state, `running-${agent}`);
}

function pathOf(options: HookOptions, event: string): string {
  const { session_id, tool_use_id, tool_name, tool_input } = objectIn(event) ?? {};
  const call = JSON.stringify([options.repo, session_id, tool_use_id ?? [tool_name, tool_input]]);
  return join(runningFolder(options), process.getBuiltinModule("node:crypto").hash("sha256", call));
}

export function noteRunning(options: HookOptions, event: string, ticket: Ticket): void {
  const agent: Agent = AGENTS[options.agent];
  if (agent.after) replaceFile(pathOf(options, event), JSON.stringify(ticket));
}

/** The ticket of the call that has just ended, if it was an approved one. */
export function takeRunning(options: HookOptions, event: string): Ticket | null {
  const own = pathOf(options, event);
  let ticket: Ticket | null = null;
  for (const path of readdirSync(runningFolder(options)).map((name) => join(runningFolder(options), name))) {
    if (path === own) ticket = JSON.parse(readFileSync(path, "utf8"));
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (path === own || age > FORGET_AFTER) rmSync(path, { force: true });
  }
  return ticket;
}
