/** The hook's copy of the policy, which spares most calls the network. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Rules } from "../core/hook/judge-calls.ts";
import { replaceFile } from "./files.ts";
import type { HookOptions } from "./options.ts";

export const FRESH_FOR = 300_000;

interface Copy extends Rules {
  /** When GitHub is to be asked again. */
  until: number;
}

function pathOf({ state, api, repo, appId }: HookOptions): string {
  return join(state, `${encodeURIComponent(`${api} ${repo} ${appId}`.toLowerCase())}.json`);
}

/** Null if there is none, or it is damaged. */
export function readCopy(options: HookOptions): { rules: Rules; isFresh: boolean } | null {
  try {
    const { until, mode, calls }: Copy = JSON.parse(readFileSync(pathOf(options), "utf8"));
    const isWhole = calls.every(
      ({ id, approvals, commands, tools, files }) =>
        typeof id === "string" && approvals >= 0 && [commands, tools, files].every(Array.isArray),
    );
    const left = until - Date.now();
    return isWhole ? { rules: { mode, calls }, isFresh: left > 0 && left <= FRESH_FOR } : null;
  } catch {
    return null;
  }
}

export function writeCopy(options: HookOptions, { mode, calls }: Rules, freshFor: number): void {
  replaceFile(pathOf(options), JSON.stringify({ until: Date.now() + freshFor, mode, calls } satisfies Copy));
}
