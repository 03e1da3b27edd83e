import { onTestFinished } from "vitest";
import { openStore } from "../../src/store/database/open-store.ts";
import { saveRepository } from "../../src/store/repositories.ts";
import type { Store } from "../../src/store/store.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { testDatabase } from "../support/test-database.ts";

/** A store that ends with the test. Repository 1 is in installation 10, and repository 2 in installation 20. */
export async function openTestStore(): Promise<Store & { url: string }> {
  const { url, drop } = await testDatabase(tempFolder());
  const store = await openStore(url);
  onTestFinished(() => store.close().then(drop));
  for (const id of [1, 2]) await saveRepository(store.db, { id, installation: id * 10, owner: "acme", name: `r${id}` });
  return { ...store, url };
}
