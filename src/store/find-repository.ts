import { sql } from "kysely";
import { UserError } from "../core/errors.ts";
import type { Repository } from "../core/repository.ts";
import type { Db } from "./tables.ts";

const LISTED = 10;

/** The repository that a person means by `OWNER/REPO` or by its id. */
export async function findRepository(db: Db, given: string): Promise<Repository> {
  const all = db
    .selectFrom("repositories")
    .select(["id", "installation_id as installation", "owner", "name"])
    .where("id", ">", 0)
    .orderBy("id");
  const found = await (/^\d{1,15}$/.test(given)
    ? all.where("id", "=", Number(given))
    : all.where(sql`lower(owner || '/' || name)`, "=", given.toLowerCase())
  ).execute();
  if (found.length > 1) {
    const ids = found.map(({ id }) => id).join(", ");
    throw new UserError(`More than one repository has been named ${given}. Give the id of one instead: ${ids}.`);
  }
  if (found[0]) return found[0];
  const known = (await all.limit(LISTED).execute()).map(({ owner, name }) => `${owner}/${name}`);
  throw new UserError(
    `This database knows no repository ${given}. ` +
      (known.length > 0 ? `Give OWNER/REPO, such as ${known.join(", ")}.` : "It knows none yet: check DATABASE_URL."),
  );
}
