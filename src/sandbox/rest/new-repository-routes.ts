import { z } from "zod";
import { type Account, accountByLogin } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { commitFile } from "../model/commit-file.ts";
import { emit } from "../model/emit.ts";
import { installationOn, setInstalled } from "../model/installations.ts";
import { hasRole, requireRole } from "../model/permissions.ts";
import { createEmptyRepository, firstRepository, repositoryById } from "../model/repositories.ts";
import { gitCommitPayload } from "../payloads/commit-payload.ts";
import { repositoryPayload } from "../payloads/repository-payload.ts";
import type { Call, Reply, Routes } from "./call.ts";

const NewRepository = z.object({
  name: z.string().max(100),
  private: z.boolean().default(false),
  auto_init: z.boolean().default(false),
  allow_merge_commit: z.boolean().default(true),
  allow_squash_merge: z.boolean().default(true),
  allow_rebase_merge: z.boolean().default(true),
});
const FirstFile = z.object({ message: z.string(), content: z.string(), branch: z.string().optional() });

export const newRepositoryRoutes: Routes = {
  "POST /orgs/:org/repos": (call) => {
    const owner = accountByLogin(call.param("org"));
    found(owner?.type === "Organization" ? owner : undefined);
    // The sandbox keeps no list of members. They are the people who can write to its first repository.
    if (!hasRole(firstRepository(call.world), call.actor, "write")) {
      throw new HttpError(403, "You need to be a member of the organization to add a repository to it.");
    }
    return create(call, found(owner));
  },
  "POST /user/repos": (call) => create(call, call.actor),

  "PUT /user/installations/:installation/repositories/:id": (call) => select(call, true),
  "DELETE /user/installations/:installation/repositories/:id": (call) => select(call, false),
};

/** It gets its owner's App at once, as where that is installed on all repositories. */
async function create(call: Call, owner: Account): Promise<Reply> {
  const { world, actor } = call;
  if (actor.type !== "User") throw new HttpError(403, "Resource not accessible by integration");
  const { name, auto_init, ...settings } = call.body(NewRepository);
  const { allow_merge_commit: merge, allow_squash_merge: squash, allow_rebase_merge: rebase } = settings;
  const allows = { merge, squash, rebase };
  const repo = createEmptyRepository(world, actor, { owner, name, private: settings.private, allows });
  if (installationOn(owner)) setInstalled(world, repo, actor, true);
  emit(world, repo, actor, "repository", { action: "created" });
  const readme = { branch: "main", parent: undefined, path: "README.md", content: `# ${name}` };
  if (auto_init)
    await repo.git.exclusively(() => commitFile(world, repo, actor, { ...readme, message: "Initial commit" }));
  return { status: 201, body: { ...repositoryPayload(world, repo), network_count: 0, subscribers_count: 0 } };
}

function select(call: Call, installed: boolean): Reply {
  const repo = found(repositoryById(call.world, Number(call.param("id"))));
  if (String(installationOn(repo.record.owner)?.id) !== call.param("installation"))
    throw new HttpError(404, "Not Found");
  requireRole(repo, call.actor, "admin");
  setInstalled(call.world, repo, call.actor, installed);
  return { status: 204 };
}

/** With no branch, a repository's git data and commits answer 409, and only writing a file gives it one. */
export function answerIfEmpty(call: Call): Promise<Reply> | undefined {
  const { method, path } = call.request;
  const area = path.split("/")[4];
  if (call.repo.git.refs.size > 0) return undefined;
  if (area === "git" || area === "commits") throw new HttpError(409, "Git Repository is empty.");
  return area === "contents" && method === "PUT" ? writeFirstFile(call) : undefined;
}

function writeFirstFile(call: Call): Promise<Reply> {
  const { world, repo, actor } = call;
  const { message, content, branch = repo.record.defaultBranch } = call.body(FirstFile);
  return repo.git.exclusively(async () => {
    if (repo.git.refs.size > 0) throw new HttpError(409, "Another commit came first.");
    if (branch !== repo.record.defaultBranch) throw new HttpError(404, `Branch ${branch} not found`);
    const file = { branch, parent: undefined, path: call.param("path"), message };
    const commit = await commitFile(world, repo, actor, { ...file, content: Buffer.from(content, "base64") });
    return { status: 201, body: { content: null, commit: gitCommitPayload(world, repo, commit) } };
  });
}
