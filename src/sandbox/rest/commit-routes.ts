import type { Commit } from "../git/commit.ts";
import { diffFiles } from "../git/diff-files.ts";
import { comparisonStatus, divergence, mergeBase } from "../git/history.ts";
import { found, HttpError } from "../http-error.ts";
import { pullsWithCommit } from "../model/pulls-with-commit.ts";
import { commitPayload, commitPayloads, fileDiffPayload } from "../payloads/commit-payload.ts";
import { pullPayload } from "../payloads/pull-payload.ts";
import { apiUrl, webUrl } from "../payloads/urls.ts";
import type { Call, Routes } from "./call.ts";
import { listReply, paginate } from "./paginate.ts";

export const commitRoutes: Routes = {
  "GET /repos/:owner/:repo/commits/:ref/pulls": async (call) => {
    const { world, repo } = call;
    const pulls = await pullsWithCommit(world, repo, (await commitOf(call)).oid);
    return listReply(call, pulls, (pull) => pullPayload(world, repo, pull));
  },

  "GET /repos/:owner/:repo/commits/:ref": async (call) => {
    const { world, repo } = call;
    const commit = await commitOf(call);
    const parent = commit.parents[0] ?? repo.git.emptyTree();
    const all = (await diffFiles(repo.git, parent, commit.oid)).slice(0, world.limits.pullFiles);
    const { items, headers } = paginate(call, all, world.limits.compareFiles);
    const files = items.map((file) => fileDiffPayload(world, repo, commit.oid, file));
    return { status: 200, headers, body: { ...commitPayload(world, repo, commit), files } };
  },

  "GET /repos/:owner/:repo/compare/*range": async (call) => {
    const { world, repo } = call;
    const [baseName, headName] = call.param("range").split("...");
    const base = found(await repo.git.resolveCommit(found(baseName)));
    const head = found(await repo.git.resolveCommit(found(headName)));
    const ancestor = await mergeBase(repo.git, base.oid, head.oid);
    if (!ancestor) throw new HttpError(404, `No common ancestor between ${baseName} and ${headName}.`);
    const { ahead, behind } = await divergence(repo.git, base.oid, head.oid);
    // Unpaged, the list ends at the newest commit and loses the oldest ones.
    const { items, headers } =
      call.query("page") || call.query("per_page")
        ? paginate(call, ahead, world.limits.compareCommits)
        : { items: ahead.slice(-world.limits.compareCommits), headers: {} };
    const files = Number(call.query("page") ?? 1) > 1 ? undefined : await diffFiles(repo.git, ancestor, head.oid);
    const range = `/compare/${base.oid}...${head.oid}`;
    const html = webUrl(world, repo, range);
    const body = {
      url: apiUrl(world, repo, range),
      html_url: html,
      permalink_url: html,
      diff_url: `${html}.diff`,
      patch_url: `${html}.patch`,
      base_commit: commitPayload(world, repo, base),
      merge_base_commit: commitPayload(world, repo, await repo.git.commit(ancestor)),
      status: comparisonStatus(ahead.length, behind),
      ahead_by: ahead.length,
      behind_by: behind,
      total_commits: ahead.length,
      commits: await commitPayloads(world, repo, items),
      files: files?.slice(0, world.limits.compareFiles).map((file) => fileDiffPayload(world, repo, head.oid, file)),
    };
    return { status: 200, headers, body };
  },
};

async function commitOf(call: Call): Promise<Commit> {
  const commit = await call.repo.git.resolveCommit(call.param("ref"));
  if (!commit) throw new HttpError(422, `No commit found for SHA: ${call.param("ref")}`);
  return commit;
}
