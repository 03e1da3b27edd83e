import { z } from "zod";
import type { Repository } from "../core/repository.ts";
import type { Connection } from "./connection.ts";

export interface RepositoryName {
  owner: string;
  repo: string;
}

const schema = z.object({
  id: z.number(),
  name: z.string(),
  owner: z.object({ login: z.string() }),
  default_branch: z.string(),
});

export async function readRepositoryByName(
  github: Connection,
  named: RepositoryName,
): Promise<Omit<Repository, "installation"> & { defaultBranch: string }> {
  const { id, name, owner, default_branch } = await github.rest("GET /repos/{owner}/{repo}", named, schema);
  return { id, name, owner: owner.login, defaultBranch: default_branch };
}
