import { resolve } from "node:path";
import type { Sandbox } from "../sandbox/start-sandbox.ts";

/** The variables with which the other subcommands reach a sandbox and its App's data. */
export function sandboxEnv(sandbox: Sandbox, dataDir: string): Record<string, string> {
  return {
    ...sandbox.env,
    GH_REPO: sandbox.repo,
    DATABASE_URL: `sqlite:${resolve(dataDir, "countersign.db")}`,
    LEDGER_KEY_PATH: resolve(dataDir, "ledger.key"),
  };
}
