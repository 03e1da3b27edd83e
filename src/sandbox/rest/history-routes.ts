import { commitsOnlyIn } from "../git/history.ts";
import { found, notImplemented } from "../http-error.ts";
import { commitPayload } from "../payloads/commit-payload.ts";
import { nodeId } from "../payloads/node-id.ts";
import { apiUrl, encodePath } from "../payloads/urls.ts";
import type { Routes } from "./call.ts";
import { listReply } from "./paginate.ts";

const FILTERS = ["path", "author", "committer", "since", "until"];

export const historyRoutes: Routes = {
  "GET /repos/:owner/:repo/commits": async (call) => {
    const { world, repo } = call;
    const filter = FILTERS.find((name) => call.query(name) !== undefined);
    if (filter) throw notImplemented(`listing commits by ${filter}`);
    const tip = found(await repo.git.resolveCommit(call.query("sha") ?? repo.record.defaultBranch));
    const commits = (await commitsOnlyIn(repo.git, tip.oid, [])).toReversed();
    return listReply(call, commits, async (oid) => commitPayload(world, repo, await repo.git.commit(oid)));
  },

  "GET /repos/:owner/:repo/tags": (call) => {
    const { world, repo } = call;
    const refs = [...repo.git.refs.keys()].filter((ref) => ref.startsWith("refs/tags/")).sort();
    return listReply(call, refs.reverse(), async (ref) => {
      const sha = (await repo.git.resolveCommit(ref))?.oid ?? repo.git.refs.get(ref);
      return {
        name: ref.slice("refs/tags/".length),
        node_id: nodeId("Ref", ref),
        commit: { sha, url: apiUrl(world, repo, `/commits/${sha}`) },
        zipball_url: apiUrl(world, repo, `/zipball/${encodePath(ref)}`),
        tarball_url: apiUrl(world, repo, `/tarball/${encodePath(ref)}`),
      };
    });
  },
};
