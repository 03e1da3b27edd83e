import { statSync } from "node:fs";
import { UserError } from "../core/errors.ts";
import { databaseUrl } from "../store/database-url.ts";
import { keyFileOf } from "../store/open-key-file.ts";
import { ledgerSettings } from "./with-ledger.ts";

/** For `--output`, which replaces a file: never the ledger itself or its key, under any name. */
export function checkOutputFile(file: string): string {
  const settings = ledgerSettings();
  const database = databaseUrl(settings.databaseUrl);
  const stored = database.engine === "sqlite" ? ["", "-wal", "-shm"].map((suffix) => database.path + suffix) : [];
  const own = identity(file);
  if (own !== null && [...stored, keyFileOf(settings).path].some((path) => identity(path) === own)) {
    throw new UserError(`${file} holds the App's database or its key. Give --output another file.`);
  }
  return file;
}

function identity(path: string): string | null {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.dev}/${stats.ino}` : null;
}
