import { SECRET_PLACEHOLDER } from "../core/action/client-action.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { type CallerKey, keyedHash } from "../secrets/caller-key.ts";
import { loadsCode, steadyValue } from "./code-variables.ts";

/** The variables that are published: those that `--env` names, and those that load code. */
export function shownVariables(names: string[], env: NodeJS.ProcessEnv): Record<string, string> {
  const token = names.find((name) => /^(GH|GITHUB)_TOKEN$/i.test(name));
  if (token) throw new UserError(`--env would publish ${token}. Leave it out: the program inherits it anyway.`);
  const loaders = Object.keys(env).filter((name) => loadsCode(name) && env[name] !== "");
  return Object.fromEntries(
    [...names, ...loaders].map((name) => [name, steadyValue(name, readVariable("--env", name, env))]),
  );
}

/** An action's `secrets`, for the variables that `--secret` names. */
export function hashSecrets(names: string[], env: NodeJS.ProcessEnv, key: CallerKey): Record<string, Digest> | null {
  const hashes = names.map((name): [string, Digest] => {
    if (loadsCode(name) || /^PATH$/i.test(name)) {
      throw new UserError(`--secret cannot hide ${name}: it loads code, so the approver has to see it. Leave it out.`);
    }
    const value = readVariable("--secret", name, env);
    return [name, keyedHash(key(), ["variable", name], value)];
  });
  return hashes.length > 0 ? Object.fromEntries(hashes) : null;
}

export function fillSecrets(text: string, env: NodeJS.ProcessEnv): string {
  return text.replace(SECRET_PLACEHOLDER, (_, name: string) => env[name] ?? "");
}

function readVariable(option: string, name: string, env: NodeJS.ProcessEnv): string {
  if (name.includes("=")) throw new UserError(`${option} takes a name alone. Set the variable before you run this.`);
  const value = env[name];
  if (typeof value === "string") return value;
  // It may be a value that was given in the name's place.
  const shown = /^[A-Z]{1,12}(?:_[A-Z\d]{1,12})*$/.test(name) ? `${name}, which` : "a variable that";
  throw new UserError(`${option} names ${shown} is not set. Set it, and give its name, not its value.`);
}
