import { z } from "zod";
import type { Repository } from "../core/repository.ts";
import type { Connection } from "./connection.ts";

const ALL_PAGES = Number.POSITIVE_INFINITY;

/** The App's installations that are not suspended. Needs the App's own connection. */
export async function readInstallations(app: Connection): Promise<number[]> {
  const schema = z.array(z.object({ id: z.int(), suspended_at: z.string().nullish() }));
  const installations = await app.list("GET /app/installations", {}, schema, ALL_PAGES);
  return installations.filter(({ suspended_at }) => !suspended_at).map(({ id }) => id);
}

/** An installation's repositories that can be written to. */
export async function readInstalledRepositories(github: Connection, installation: number): Promise<Repository[]> {
  const repository = z.object({
    id: z.int(),
    name: z.string(),
    owner: z.object({ login: z.string() }),
    archived: z.boolean().optional(),
    disabled: z.boolean().optional(),
  });
  const schema = z.object({ repositories: z.array(repository) }).transform(({ repositories }) => repositories);
  return (await github.list("GET /installation/repositories", {}, schema, ALL_PAGES))
    .filter(({ archived, disabled }) => !archived && !disabled)
    .map(({ id, owner, name }) => ({ id, installation, owner: owner.login, name }));
}
