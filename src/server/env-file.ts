import { appendFileSync, chmodSync, existsSync, readFileSync } from "node:fs";
import { parse } from "dotenv";
import { UserError } from "../core/errors.ts";
import type { Environment } from "./settings.ts";

/** `env` over the file's variables, so that one run can be pointed at a sandbox without an edit to the file. */
export function withEnvFile(path: string, env: Environment): Environment {
  if (!existsSync(path)) return env;
  const given = Object.entries(env).filter(([, value]) => value !== "");
  try {
    // Node's own `parseEnv` loses the variable that follows a line of spaces or an indented comment.
    const saved = parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
    return { ...saved, ...Object.fromEntries(given) };
  } catch (cause) {
    throw new UserError(`Cannot read ${path}: ${(cause as Error).message}. Make it readable UTF-8, or remove it.`, {
      cause,
    });
  }
}

/** Appends, so comments and other variables stay. Values go unquoted, which `docker run --env-file` needs. */
export function addToEnvFile(path: string, variables: Record<string, string>): void {
  const exists = existsSync(path);
  if (exists) chmodSync(path, 0o600);
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}\n`);
  appendFileSync(path, (exists ? "\n" : "") + lines.join(""), { mode: 0o600 });
}
