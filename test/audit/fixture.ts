import { execFileSync } from "node:child_process";
import { createPublicKey } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { openStore } from "../../src/store/database/open-store.ts";
import { tempFolder } from "../cli/temp-folder.ts";

/** What `scripts/make-ledger-fixtures.js` played. The key was rotated after the second merge. */
export const THREADS = { squashed: 1, carried: 2, bypassed: 3, objective: 4, open: 5, dispatched: 6 };

export const fixture = (name: string): string =>
  fileURLToPath(new URL(`../fixtures/ledger-v1/${name}`, import.meta.url));

export const EXPORT = readFileSync(fixture("ledger.jsonl"), "utf8");
export const KEY = createPublicKey(readFileSync(fixture("key.pub")));
export const OLD_KEY = createPublicKey(readFileSync(fixture("old-key.pub")));

/** A copy of the database, brought up to this version's schema. It has no key file. */
export async function fixtureDatabase(): Promise<{ dir: string; path: string; env: Record<string, string> }> {
  const dir = tempFolder();
  const path = join(dir, "countersign.db");
  writeFileSync(path, gunzipSync(readFileSync(fixture("countersign.db.gz"))));
  await (await openStore(`sqlite:${path}`)).close();
  return { dir, path, env: { DATABASE_URL: `sqlite:${path}`, LEDGER_KEY_PATH: join(dir, "ledger.key") } };
}

export function fixtureClone(): string {
  const dir = tempFolder();
  execFileSync("git", ["clone", "--quiet", "--bare", "--branch", "main", fixture("app.bundle"), dir]);
  return dir;
}
