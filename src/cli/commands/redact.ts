import { UserError } from "../../core/errors.ts";
import { describeRedaction } from "../../redaction/describe-redaction.ts";
import { findTarget } from "../../redaction/find-traces.ts";
import { eraseRemnants } from "../../redaction/purge.ts";
import { redact } from "../../redaction/redact.ts";
import { databaseUrl } from "../../store/database/database-url.ts";
import { openStoreToEdit } from "../../store/database/open-for-commands.ts";
import { configuredDatabase, existingKey, withDatabase } from "../database.ts";

export async function redactArguments(prefix: string): Promise<void> {
  const [url, key] = [configuredDatabase(), existingKey()];
  const target = await withDatabase(url, (db) => findTarget(db, prefix));
  const store = await openStoreToEdit(url);
  try {
    const { engine } = databaseUrl(url);
    const redaction = await redact(store, key, target, Date.now());
    console.log((await describeRedaction(store.db, engine, target, redaction)).join("\n"));
    await eraseRemnants(store.db, engine).catch((cause: Error) => {
      const problem = `No table holds the arguments, but the database's files may: ${cause.message}`;
      throw new UserError(`${problem}. Run this command again.`, { cause });
    });
  } finally {
    await store.close();
  }
}
