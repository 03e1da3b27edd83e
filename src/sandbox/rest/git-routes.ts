import { decodeName, type TreeEntry } from "../git/tree.ts";
import { found, HttpError } from "../http-error.ts";
import { gitCommitPayload } from "../payloads/commit-payload.ts";
import { nodeId } from "../payloads/node-id.ts";
import { apiUrl, encodePath } from "../payloads/urls.ts";
import { timestamp } from "../timestamp.ts";
import type { Call, Routes } from "./call.ts";
import { base64Lines, rawReply } from "./content-routes.ts";

export const gitRoutes: Routes = {
  "GET /repos/:owner/:repo/git/trees/*sha": async (call) => {
    const { world, repo } = call;
    const object = found(await repo.git.resolve(call.param("sha")));
    const tree = object.type === "tree" ? object.oid : (await repo.git.resolveCommit(object.oid))?.tree;
    if (!tree) throw new HttpError(422, "The id names neither a commit nor a tree.");
    // Any value turns recursion on, even "0" and "false".
    const listing = await listTree(call, tree, call.query("recursive") !== undefined);
    // Asked with a commit's id, GitHub echoes that id in place of the tree's.
    return { status: 200, body: { sha: object.oid, url: apiUrl(world, repo, `/git/trees/${object.oid}`), ...listing } };
  },

  "GET /repos/:owner/:repo/git/blobs/:sha": async (call) => {
    const { world, repo } = call;
    const sha = await objectOf(call, "blob");
    const content = await repo.git.blob(sha);
    const identity = { sha, node_id: nodeId("Blob", sha), url: apiUrl(world, repo, `/git/blobs/${sha}`) };
    const encoded = { size: content.length, content: base64Lines(content), encoding: "base64" };
    return rawReply(call, content) ?? { status: 200, body: { ...identity, ...encoded } };
  },

  "GET /repos/:owner/:repo/git/commits/:sha": async (call) => {
    const commit = await call.repo.git.commit(await objectOf(call, "commit"));
    return { status: 200, body: gitCommitPayload(call.world, call.repo, commit) };
  },

  "GET /repos/:owner/:repo/git/tags/:sha": async (call) => {
    const { world, repo } = call;
    const sha = await objectOf(call, "tag");
    const { name, object, type, tagger, message } = await repo.git.tag(sha);
    const body = {
      sha,
      node_id: nodeId("Tag", sha),
      url: apiUrl(world, repo, `/git/tags/${sha}`),
      tag: name,
      message,
      tagger: { name: tagger.name, email: tagger.email, date: timestamp(tagger.seconds * 1000) },
      object: { sha: object, type, url: apiUrl(world, repo, `/git/${type}s/${object}`) },
    };
    return { status: 200, body };
  },

  "GET /repos/:owner/:repo/git/ref/*ref": async (call) => {
    const { world, repo } = call;
    const ref = `refs/${call.param("ref")}`;
    const { oid, type } = found(await repo.git.header(found(repo.git.refs.get(ref))));
    const object = { sha: oid, type, url: apiUrl(world, repo, `/git/${type}s/${oid}`) };
    const url = apiUrl(world, repo, `/git/${encodePath(ref)}`);
    return { status: 200, body: { ref, node_id: nodeId("Ref", ref), url, object } };
  },
};

async function objectOf(call: Call, type: string): Promise<string> {
  const sha = call.param("sha");
  const object = /^[0-9a-f]{40}$/.test(sha) ? await call.repo.git.header(sha) : undefined;
  return found(object?.type === type ? sha : undefined);
}

async function listTree(call: Call, root: string, recursive: boolean): Promise<{ tree: object[]; truncated: boolean }> {
  const { world, repo } = call;
  const listed: { path: string; entry: TreeEntry }[] = [];
  let bytes = 0;

  async function walk(prefix: string, tree: string): Promise<boolean> {
    for (const entry of await repo.git.tree(tree)) {
      const path = prefix + entry.rawName;
      // What the 7 MB measures is not documented. This counts an entry as git stores it, under its full path.
      bytes += path.length + 28;
      if (listed.length >= world.limits.treeEntries || bytes > world.limits.treeBytes) return false;
      listed.push({ path, entry });
      if (recursive && entry.type === "tree" && !(await walk(`${path}/`, entry.oid))) return false;
    }
    return true;
  }

  const complete = await walk("", root);
  const blobs = new Set(listed.filter(({ entry }) => entry.type === "blob").map(({ entry }) => entry.oid));
  const headers = await Promise.all([...blobs].map((oid) => repo.git.header(oid)));
  const sizes = new Map(headers.map((header) => [header?.oid, header?.size]));
  const tree = listed.map(({ path, entry: { mode, type, oid } }) => ({
    path: decodeName(path),
    mode: mode.toString(8).padStart(6, "0"),
    type,
    sha: oid,
    size: sizes.get(oid),
    url: type === "commit" ? undefined : apiUrl(world, repo, `/git/${type}s/${oid}`),
  }));
  return { tree, truncated: !complete };
}
