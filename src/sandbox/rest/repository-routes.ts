import { z } from "zod";
import { HttpError, invalid } from "../http-error.ts";
import { emit } from "../model/emit.ts";
import { moveRepository } from "../model/move-repository.ts";
import { requireRole } from "../model/permissions.ts";
import { forkRepository, networkOf, organizationNamed, repositoryById } from "../model/repositories.ts";
import { repositoryPayload } from "../payloads/repository-payload.ts";
import type { Repository, World } from "../world.ts";
import type { Routes } from "./call.ts";

const Settings = z
  .object({
    name: z.string(),
    private: z.boolean(),
    archived: z.boolean(),
    default_branch: z.string(),
    allow_merge_commit: z.boolean(),
    allow_squash_merge: z.boolean(),
    allow_rebase_merge: z.boolean(),
  })
  .partial();
const Transfer = z.object({ new_owner: z.string(), new_name: z.string().optional() });
const Fork = z.object({ organization: z.string().optional(), name: z.string().optional() });

export const repositoryRoutes: Routes = {
  "GET /repos/:owner/:repo": ({ world, repo }) => ({ status: 200, body: fullRepository(world, repo) }),

  "PATCH /repos/:owner/:repo": (call) => {
    const { world, repo, actor } = call;
    const { record, git } = repo;
    requireRole(repo, actor, "admin");
    const settings = call.body(Settings);
    const defaultBranch = settings.default_branch ?? record.defaultBranch;
    const allows = {
      merge: settings.allow_merge_commit ?? record.allows.merge,
      squash: settings.allow_squash_merge ?? record.allows.squash,
      rebase: settings.allow_rebase_merge ?? record.allows.rebase,
    };
    if (!git.branch(defaultBranch))
      throw invalid("Repository", "default_branch", `There is no branch ${defaultBranch}`);
    if (!Object.values(allows).includes(true)) {
      throw invalid("Repository", "allow_merge_commit", "At least one merge method must be allowed");
    }
    if (settings.name !== undefined) moveRepository(world, repo, actor, record.owner, settings.name);
    const from = record.defaultBranch;
    world.store.repositories.update(record, { defaultBranch, allows, private: settings.private ?? record.private });
    if (settings.archived !== undefined) world.store.repositories.update(record, { archived: settings.archived });
    git.setDefaultBranch(defaultBranch);
    if (from !== defaultBranch) {
      emit(world, repo, actor, "repository", { action: "edited", changes: { default_branch: { from } } });
    }
    return { status: 200, body: fullRepository(world, repo) };
  },

  "POST /repos/:owner/:repo/transfer": (call) => {
    const { world, repo, actor } = call;
    requireRole(repo, actor, "admin");
    const { new_owner, new_name = repo.record.name } = call.body(Transfer);
    moveRepository(world, repo, actor, organizationNamed(new_owner), new_name);
    return { status: 202, body: repositoryPayload(world, repo) };
  },

  "POST /repos/:owner/:repo/forks": async (call) => {
    const { world, repo, actor } = call;
    if (actor.type !== "User") throw new HttpError(403, "Resource not accessible by integration");
    const { organization, name = repo.record.name } = call.body(Fork);
    const fork = await forkRepository(world, repo, organization ? organizationNamed(organization) : actor, name);
    return { status: 202, body: fullRepository(world, fork) };
  },
};

function fullRepository(world: World, repo: Repository): object {
  const { merge, squash, rebase } = repo.record.allows;
  const parent = repo.record.parent === undefined ? undefined : repositoryById(world, repo.record.parent);
  return {
    ...repositoryPayload(world, repo),
    allow_merge_commit: merge,
    allow_squash_merge: squash,
    allow_rebase_merge: rebase,
    parent: parent && repositoryPayload(world, parent),
    network_count: networkOf(world, repo).length - 1,
    subscribers_count: 0,
  };
}
