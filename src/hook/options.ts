import type { AgentName } from "../core/hook/agents.ts";

/** What `hook install` pins. None of it comes from the clone. */
export interface HookOptions {
  agent: AgentName;
  repo: string;
  appId: string;
  api: string;
  /** The folder that holds the copies of policies. */
  state: string;
  /** How many milliseconds to wait for a person. */
  timeout: number;
  issue?: number;
  publish: boolean;
  /** The MCP servers whose calls `countersign mcp` gates already. */
  proxied: string[];
  /** The files and folders that no command's digest covers. */
  unbound: string[];
  /** The file that holds the hook. */
  settings: string;
}

/** With `GRACE`, it is under the shortest time that an agent gives a hook by default, which is Copilot's 30 seconds. */
export const BARE_TIMEOUT = 10_000;
export const INSTALLED_TIMEOUT = 300_000;

/** For starting, and for claiming an approval that came at the last moment. */
const GRACE = 15_000;

/** When the hook blocks, whatever it is doing. */
export function deadlineOf({ timeout }: HookOptions): number {
  return (timeout || BARE_TIMEOUT) + GRACE;
}
