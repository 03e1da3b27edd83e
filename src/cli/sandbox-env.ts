import { resolve } from "node:path";

/** The variables with which the other subcommands reach a sandbox and its App's data. */
export function sandboxEnv(sandbox: { env: object }, dataDir: string): Record<string, string> {
  return { ...sandbox.env, DATABASE_URL: `sqlite:${resolve(dataDir, "countersign.db")}` };
}
