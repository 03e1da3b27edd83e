import { z } from "zod";
import { decodeName, type TreeEntry } from "../git/tree.ts";
import { found, HttpError } from "../http-error.ts";
import { commitFile } from "../model/commit-file.ts";
import { gitCommitPayload } from "../payloads/commit-payload.ts";
import { apiUrl, encodePath, webUrl } from "../payloads/urls.ts";
import type { Call, Reply, Routes } from "./call.ts";

const SYMLINK_MODE = 0o120000;
const DIRECTORY_ENTRIES = 1_000;

const Put = z.object({
  message: z.string(),
  content: z.string(),
  branch: z.string().optional(),
  sha: z.string().optional(),
});

export const contentRoutes: Routes = {
  "GET /repos/:owner/:repo/contents": (call) => getContents(call, ""),
  "GET /repos/:owner/:repo/contents/*path": (call) => getContents(call, call.param("path").replace(/\/+$/, "")),

  "GET /repos/:owner/:repo/readme": async (call) => {
    const entries = await call.repo.git.tree((await revisionOf(call)).tree);
    const readme = entries.find(({ type, rawName }) => type === "blob" && /^readme(\.|$)/i.test(rawName));
    return getContents(call, decodeName(found(readme).rawName));
  },

  "PUT /repos/:owner/:repo/contents/*path": (call) => {
    const { world, repo, actor } = call;
    const { message, content, sha, branch = repo.record.defaultBranch } = call.body(Put);
    const path = call.param("path");
    return repo.git.exclusively(async () => {
      const parent = await repo.git.commit(found(repo.git.branch(branch)));
      const old = await repo.git.entryAt(parent.tree, path);
      if (old && old.type !== "blob") throw new HttpError(422, `${path} is not a file.`);
      if (old && !sha) throw new HttpError(422, `${path} exists, so "sha" must name its blob.`);
      if (old && old.oid !== sha) throw new HttpError(409, `${path} does not match ${sha}`);
      const file = { branch, parent, path, message, content: Buffer.from(content, "base64") };
      const commit = await commitFile(world, repo, actor, file);
      const written = await entryPayload(call, branch, path, found(await repo.git.entryAt(commit.tree, path)));
      return { status: old ? 200 : 201, body: { content: written, commit: gitCommitPayload(world, repo, commit) } };
    });
  },
};

async function revisionOf(call: Call): Promise<{ ref: string; tree: string }> {
  const ref = call.query("ref") ?? call.repo.record.defaultBranch;
  const commit = await call.repo.git.resolveCommit(ref);
  if (!commit) throw new HttpError(404, `No commit found for the ref ${ref}`);
  return { ref, tree: commit.tree };
}

async function getContents(call: Call, path: string): Promise<Reply> {
  const { git } = call.repo;
  const { ref, tree } = await revisionOf(call);
  const entry = found(await git.entryAt(tree, path));
  if (entry.type === "tree") {
    const children = (await git.tree(entry.oid)).slice(0, DIRECTORY_ENTRIES);
    const prefix = path ? `${path}/` : "";
    const listing = children.map((child) => entryPayload(call, ref, prefix + decodeName(child.rawName), child));
    return { status: 200, body: await Promise.all(listing) };
  }
  const payload = await entryPayload(call, ref, path, entry);
  if (entry.type === "commit") return { status: 200, body: { ...payload, submodule_git_url: call.world.web } };
  const content = await git.blob(entry.oid);
  if (entry.mode === SYMLINK_MODE) return { status: 200, body: { ...payload, target: content.toString() } };
  const encoded =
    content.length > call.world.limits.contentsBytes
      ? { encoding: "none", content: "" }
      : { encoding: "base64", content: base64Lines(content) };
  return rawReply(call, content) ?? { status: 200, body: { ...payload, ...encoded } };
}

async function entryPayload({ world, repo }: Call, ref: string, path: string, entry: TreeEntry): Promise<object> {
  const location = encodePath(`${ref}/${path}`);
  const links = {
    self: apiUrl(world, repo, `/contents/${encodePath(path)}?ref=${encodeURIComponent(ref)}`),
    git: apiUrl(world, repo, `/git/${entry.type}s/${entry.oid}`),
    html: webUrl(world, repo, `/${entry.type === "blob" ? "blob" : "tree"}/${location}`),
  };
  return {
    type: entry.mode === SYMLINK_MODE ? "symlink" : { blob: "file", tree: "dir", commit: "submodule" }[entry.type],
    name: decodeName(entry.rawName),
    path,
    sha: entry.oid,
    size: entry.type === "blob" ? found(await repo.git.header(entry.oid)).size : 0,
    url: links.self,
    git_url: links.git,
    html_url: links.html,
    download_url: entry.type === "blob" ? webUrl(world, repo, `/raw/${location}`) : null,
    _links: links,
  };
}

export function base64Lines(content: Buffer): string {
  return content.toString("base64").replace(/.{1,60}/g, "$&\n");
}

/** The bytes themselves, if the request asks for the raw media type. */
export function rawReply(call: Call, content: Buffer): Reply | undefined {
  if (!/^application\/vnd\.github(\.v3)?\.raw\b/.test(call.request.accept)) return undefined;
  return { status: 200, raw: content, headers: { "content-type": "application/vnd.github.raw; charset=utf-8" } };
}
