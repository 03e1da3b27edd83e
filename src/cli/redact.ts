import { InvalidArgumentError } from "commander";
import { UserError } from "../core/errors.ts";
import { describeRedaction } from "../redaction/describe-redaction.ts";
import { findTarget } from "../redaction/find-traces.ts";
import { redact } from "../redaction/redact.ts";
import { databaseUrl } from "../store/database-url.ts";
import { eraseRemnants } from "../store/erase-remnants.ts";
import type { KeyFile } from "../store/key-file.ts";
import { openStore } from "../store/open-store.ts";
import { openStoreForReading } from "../store/open-store-for-reading.ts";

export function parseDigestPrefix(text: string): string {
  const prefix = /^(?:sha256:)?([0-9a-f]{8,64})(?:@\d+)?$/.exec(text.trim().toLowerCase())?.[1];
  if (!prefix) throw new InvalidArgumentError("Give 8 to 64 of its hex digits, from the start.");
  return prefix;
}

export async function redactArguments(url: string, key: KeyFile, prefix: string): Promise<void> {
  const reader = await openStoreForReading(url);
  const [target, upgraded] = await Promise.all([
    findTarget(reader.db, prefix),
    reader.db.introspection.getTables().then((tables) => tables.some(({ name }) => name === "redactions")),
  ]).finally(reader.close);
  // A server of an older version would store the arguments again, so it has to be stopped.
  const store = await openStore(url, upgraded ? "beside" : "alone");
  try {
    const { engine } = databaseUrl(url);
    const redaction = await redact(store, key, target, Date.now());
    console.log((await describeRedaction(store.db, engine, target, redaction)).join("\n"));
    await eraseRemnants(store.db, engine).catch((cause: Error) => {
      throw new UserError(
        `No table holds the arguments, but the database's files may: ${cause.message}. Run this command again.`,
        { cause },
      );
    });
  } finally {
    await store.close();
  }
}
