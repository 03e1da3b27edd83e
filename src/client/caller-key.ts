import { createHmac, randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { isWithin, realPath, workTreesAround } from "../git/find-program.ts";

export const KEY_VARIABLE = "COUNTERSIGN_KEY";
const MIN_KEY_LENGTH = 32;
const SET_ONE = `set ${KEY_VARIABLE} to ${MIN_KEY_LENGTH} or more random characters`;

/** Gives the key under which hidden values are hashed. It is read, or made, when it is first needed. */
export type CallerKey = () => string;

export function callerKey(env: NodeJS.ProcessEnv, cwd: string, tell: (text: string) => void): CallerKey {
  let key: string | undefined;
  return () => {
    const given = env[KEY_VARIABLE];
    if (given && given.length < MIN_KEY_LENGTH) throw new UserError(`The key could be guessed: ${SET_ONE}.`);
    key ??= given || readKeyFile(keyPath(env, cwd), tell);
    return key;
  };
}

/** The label keeps equal values under two names from being seen to be equal. */
export function keyedHash(key: string, label: string[], value: string): Digest {
  return createHmac("sha256", key)
    .update(JSON.stringify([label, value]))
    .digest("hex") as Digest;
}

function keyPath({ XDG_STATE_HOME: state = "", HOME: home }: NodeJS.ProcessEnv, cwd: string): string {
  const path = join(isAbsolute(state) ? state : join(home || homedir(), ".local", "state"), "countersign", "key");
  let existing = path;
  while (!existsSync(existing)) existing = dirname(existing);
  const [root] = workTreesAround(cwd);
  if (root && isWithin(root, realPath(existing) ?? root)) {
    throw new UserError(`The key would be kept in the work tree, at ${path}. Move XDG_STATE_HOME, or ${SET_ONE}.`);
  }
  return path;
}

function readKeyFile(path: string, tell: (text: string) => void): string {
  let key: string;
  try {
    if (!existsSync(path)) {
      create(path);
      tell(`Made a key for hidden values in ${path}. If the next call is from another machine, ${SET_ONE} on both.`);
    }
    key = readFileSync(path, "utf8").trim();
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new UserError(`The key cannot be kept in ${path} (${code}). Move XDG_STATE_HOME, or ${SET_ONE}.`, { cause });
  }
  if (key.length < MIN_KEY_LENGTH) throw new UserError(`${path} holds no key. Remove it, and a new one is made.`);
  return key;
}

/** Of two callers that start together, both get the whole key of the first. */
function create(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomBytes(8).toString("hex")}`;
  writeFileSync(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flag: "wx" });
  try {
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft);
  }
}
