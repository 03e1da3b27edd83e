import type { Spent } from "../../src/core/pacing.ts";
import { accountByLogin } from "../../src/sandbox/accounts.ts";
import type { User } from "../../src/sandbox/script/user.ts";
import { openStoreToEdit } from "../../src/store/database/open-for-commands.ts";
import { addSpending } from "../../src/store/spending.ts";
import type { World } from "./world.ts";

/** Adds to the App's count of what it has spent for a user, which spares a story the requests. Gives the installation. */
export async function charge({ env, name, now }: World, by: User, spent: Partial<Spent>): Promise<number> {
  const { db, close } = await openStoreToEdit(env.DATABASE_URL as string);
  try {
    const repository = db.selectFrom("repositories").select("installation_id").where("name", "=", name);
    const installation = (await repository.executeTakeFirstOrThrow()).installation_id;
    const account = accountByLogin(by.token)?.id as number;
    await addSpending(db, installation, account, { requests: 0, writes: 0, content: 0, ...spent }, now());
    return installation;
  } finally {
    await close();
  }
}
