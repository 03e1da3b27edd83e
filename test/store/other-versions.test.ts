import { sql } from "kysely";
import { expect, it } from "vitest";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { openTestStore } from "./open-test-store.ts";

it("reads no database that a newer version made, since a copy would drop its new tables", async () => {
  const { db, url } = await openTestStore();
  await sql`insert into kysely_migration values ('999-later', '2030-01-01T00:00:00.000Z')`.execute(db);

  await expect(openStoreForReading(url)).rejects.toThrow("made by a newer Countersign");
});
