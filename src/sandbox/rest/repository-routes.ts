import { z } from "zod";
import { invalid } from "../http-error.ts";
import { requireRole } from "../model/permissions.ts";
import { repositoryPayload } from "../payloads/repository-payload.ts";
import type { Call, Reply, Routes } from "./call.ts";

const Settings = z
  .object({
    default_branch: z.string(),
    allow_merge_commit: z.boolean(),
    allow_squash_merge: z.boolean(),
    allow_rebase_merge: z.boolean(),
  })
  .partial();

export const repositoryRoutes: Routes = {
  "GET /repos/:owner/:repo": fullRepository,

  "PATCH /repos/:owner/:repo": (call) => {
    const { record, git } = call.repo;
    requireRole(call.repo, call.actor, "admin");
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
    call.world.store.repositories.update(record, { defaultBranch, allows });
    git.setDefaultBranch(defaultBranch);
    return fullRepository(call);
  },
};

function fullRepository({ world, repo }: Call): Reply {
  const { merge, squash, rebase } = repo.record.allows;
  const methods = { allow_merge_commit: merge, allow_squash_merge: squash, allow_rebase_merge: rebase };
  return {
    status: 200,
    body: { ...repositoryPayload(world, repo), ...methods, network_count: 0, subscribers_count: 0 },
  };
}
