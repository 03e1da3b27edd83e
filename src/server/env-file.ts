import { appendFileSync, chmodSync, existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { UserError } from "../core/user-error.ts";
import type { Environment } from "./settings.ts";

const ASSIGNMENT = /^[ \t]*(?:export )?[\w.-]+[ \t]*=[ \t]*(?:"[^"]*"|'[^']*'|`[^`]*`|.*)/gm;

/** `env` over the file's variables, so that one run can be pointed at a sandbox without an edit to the file. */
export function withEnvFile(path: string, env: Environment): Environment {
  if (!existsSync(path)) return env;
  const given = Object.entries(env).filter(([, value]) => value !== "");
  // Node 20's parser takes a line of spaces, an indented comment or a stray word as a part of the next name.
  const assignments = readText(path).match(ASSIGNMENT) ?? [];
  return Object.fromEntries([...assignments.flatMap((one) => Object.entries(parseEnv(one.trim()))), ...given]);
}

function readText(path: string): string {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (cause) {
    throw new UserError(`Cannot read ${path}: ${(cause as Error).message}. Make it readable, or remove it.`, { cause });
  }
  if (text.includes("\0")) throw new UserError(`${path} is not saved as UTF-8. Save it again in that encoding.`);
  return text;
}

/** Appends, so comments and other variables stay. Values go unquoted, which `docker run --env-file` needs. */
export function addToEnvFile(path: string, variables: Record<string, string>): void {
  const exists = existsSync(path);
  if (exists) chmodSync(path, 0o600);
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}\n`);
  appendFileSync(path, (exists ? "\n" : "") + lines.join(""), { mode: 0o600 });
}
