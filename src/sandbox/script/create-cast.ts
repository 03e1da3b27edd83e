import { Actions } from "./actions.ts";
import { Clone } from "./clone.ts";
import { User } from "./user.ts";

export interface CastOptions {
  api: string;
  repo: string;
  remote: string;
  cloneDir: string;
  appUrl(): string;
  settle(): Promise<void>;
}

/** The sandbox's users, ready to act in one repository. */
export interface Cast {
  clone: Clone;
  actions: Actions;
  maintainer: User;
  reviewer: User;
  reviewer2: User;
  outsider: User;
  agent: User;
  agent2: User;
  user(token: string): User;
}

export async function createCast(options: CastOptions): Promise<Cast> {
  return castWith(await Clone.create(options.cloneDir, options.remote), options);
}

export function castWith(clone: Clone, { api, repo, appUrl, settle }: Omit<CastOptions, "remote" | "cloneDir">): Cast {
  const user = (token: string): User => new User({ repositoryUrl: `${api}/repos/${repo}`, clone, settle }, token);
  return {
    clone,
    actions: new Actions(api, repo, appUrl, settle),
    maintainer: user("maintainer"),
    reviewer: user("reviewer"),
    reviewer2: user("reviewer2"),
    outsider: user("outsider"),
    agent: user("agent[bot]"),
    agent2: user("agent2[bot]"),
    user,
  };
}
