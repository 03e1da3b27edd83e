import { dirname, join } from "node:path";
import { UserError } from "../../core/errors.ts";
import { databaseUrl } from "../database/database-url.ts";
import type { Db } from "../tables.ts";
import { KeyFile } from "./key-file.ts";
import { positionOf } from "./ledger.ts";

export interface KeySettings {
  databaseUrl: string;
  ledgerKeyPath?: string;
}

export function keyFileOf(settings: KeySettings): KeyFile {
  if (settings.ledgerKeyPath) return new KeyFile(settings.ledgerKeyPath);
  const database = databaseUrl(settings.databaseUrl);
  return new KeyFile(join(database.engine === "sqlite" ? dirname(database.path) : "data", "ledger.key"));
}

/** The key for a server. One is made only while nothing has been signed. */
export async function openKeyFile(db: Db, settings: KeySettings): Promise<KeyFile> {
  const file = keyFileOf(settings);
  const signed = await db
    .selectFrom("ledger")
    .select("signer")
    .orderBy("repository_id", "desc")
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  if (!file.exists() && signed) {
    throw new UserError(
      `The ledger in this database is signed, and its key is not at ${file.path}. Put the file back, or set ` +
        "LEDGER_KEY_PATH to it. If it is gone for good, run `countersign ledger rotate --lost`.",
    );
  }
  if (!file.exists()) file.create();
  const keyring = file.read();
  if (signed) positionOf(signed.signer, keyring);
  return file;
}
