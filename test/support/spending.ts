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

const LIMIT = 500;

/** As if the App had spent for this user until so much of both hourly limits was in use. */
export async function useUp(world: World, by: User, percent: number): Promise<void> {
  const { limits, rateLimits } = world.sandbox;
  limits.requestsPerHour = LIMIT;
  const installation = await charge(world, by, { requests: LIMIT / 2 });
  for (const resource of ["core", "graphql"] as const)
    while (rateLimits.peek(installation, resource).used < (LIMIT * percent) / 100)
      rateLimits.spend(installation, resource);
  // The App learns of it from GitHub's next answers.
  await world.reviewer2.comment(await world.reviewer2.openIssue("A question"), "/countersign");
}
