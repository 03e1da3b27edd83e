import { z } from "zod";
import { NO_COMMIT } from "../git/git-repository.ts";
import { divergence } from "../git/history.ts";
import { writeFiles } from "../git/write-files.ts";
import { HttpError, notImplemented } from "../http-error.ts";
import { requireWellFormed } from "../model/commit-file.ts";
import { moveRef } from "../model/move-ref.ts";
import { requireRole } from "../model/permissions.ts";
import { signatureOf } from "../model/signature-of.ts";
import { gitCommitPayload } from "../payloads/commit-payload.ts";
import { nodeId } from "../payloads/node-id.ts";
import { apiUrl, encodePath } from "../payloads/urls.ts";
import { refusesPush, refusesRewrite } from "../rules/push-rules.ts";
import type { Call, Routes } from "./call.ts";

const Sha = z.string().regex(/^[0-9a-f]{40}$/);
const Entry = z.object({ path: z.string(), mode: z.string(), sha: Sha.nullish(), content: z.string().optional() });
const NewTree = z.object({ base_tree: Sha.optional(), tree: z.array(Entry) });
const NewCommit = z.object({ message: z.string(), tree: Sha, parents: z.array(Sha).default([]) });
const NewRef = z.object({ ref: z.string(), sha: Sha });
const Move = z.object({ sha: Sha, force: z.boolean().default(false) });

/** What git forbids in the name of a ref. */
const MALFORMED = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$/u;

export const gitWriteRoutes: Routes = {
  "POST /repos/:owner/:repo/git/trees": async (call) => {
    const { world, repo } = call;
    requireRole(repo, call.actor, "write");
    const { base_tree, tree } = call.body(NewTree);
    if (base_tree) await requireObject(call, base_tree, "tree");
    const files: [string, Buffer | string][] = [];
    for (const { path, mode, sha, content } of tree) {
      if (mode !== "100644" || sha === null) throw notImplemented("tree entries other than plain files");
      requireWellFormed(path);
      files.push([path, content ?? (await repo.git.blob(await requireObject(call, sha ?? "", "blob")))]);
    }
    const sha = await writeFiles(repo.git, base_tree, files);
    const entries = (await repo.git.tree(sha)).map(({ rawName, mode, type, oid }) => ({
      path: Buffer.from(rawName, "latin1").toString(),
      mode: mode.toString(8).padStart(6, "0"),
      type,
      sha: oid,
    }));
    return {
      status: 201,
      body: { sha, url: apiUrl(world, repo, `/git/trees/${sha}`), tree: entries, truncated: false },
    };
  },

  "POST /repos/:owner/:repo/git/commits": async (call) => {
    const { world, repo, actor } = call;
    requireRole(repo, actor, "write");
    const fields = call.body(NewCommit);
    await requireObject(call, fields.tree, "tree");
    for (const parent of fields.parents) await requireObject(call, parent, "commit");
    const author = signatureOf(world, actor);
    const commit = await repo.git.commit(repo.git.writeCommit({ ...fields, author, committer: author }));
    return { status: 201, body: gitCommitPayload(world, repo, commit) };
  },

  "POST /repos/:owner/:repo/git/refs": (call) =>
    asWriter(call, async () => {
      const { ref, sha } = call.body(NewRef);
      if (!/^refs\/(heads|tags)\/./.test(ref) || MALFORMED.test(ref)) {
        throw new HttpError(422, `${ref} is not a valid ref name.`);
      }
      const clashes = (other: string): boolean => `${ref}/`.startsWith(`${other}/`) || other.startsWith(`${ref}/`);
      if ([...call.repo.git.refs.keys()].some(clashes)) throw new HttpError(422, "Reference already exists");
      await move(call, ref, await requireObject(call, sha, "commit"));
      return { status: 201, body: refPayload(call, ref, sha) };
    }),

  "PATCH /repos/:owner/:repo/git/refs/*ref": (call) =>
    asWriter(call, async () => {
      const { ref, before } = existingRef(call);
      const { sha, force } = call.body(Move);
      await requireObject(call, sha, "commit");
      if (!force && (await divergence(call.repo.git, before, sha)).behind > 0) {
        throw new HttpError(422, "Update is not a fast forward");
      }
      if (sha !== before) await move(call, ref, sha);
      return { status: 200, body: refPayload(call, ref, sha) };
    }),

  "DELETE /repos/:owner/:repo/git/refs/*ref": (call) =>
    asWriter(call, async () => {
      const { ref } = existingRef(call);
      if (ref === `refs/heads/${call.repo.record.defaultBranch}`) {
        throw new HttpError(422, "Cannot delete the default branch");
      }
      await move(call, ref, NO_COMMIT);
      // A clone's refs are packed.
      await call.repo.git.run(["update-ref", "-d", ref]);
      return { status: 204 };
    }),
};

function asWriter<T>({ repo, actor }: Call, work: () => Promise<T>): Promise<T> {
  requireRole(repo, actor, "write");
  return repo.git.exclusively(work);
}

async function requireObject({ repo }: Call, sha: string, type: string): Promise<string> {
  if (!sha || (await repo.git.header(sha))?.type !== type) throw new HttpError(422, `There is no ${type} ${sha}.`);
  return sha;
}

function existingRef(call: Call): { ref: string; before: string } {
  const ref = `refs/${call.param("ref")}`;
  const before = /^refs\/(heads|tags)\//.test(ref) && call.repo.git.refs.get(ref);
  if (!before) throw new HttpError(422, "Reference does not exist");
  return { ref, before };
}

async function move({ world, repo, actor }: Call, ref: string, after: string): Promise<void> {
  if (refusesPush(world, repo, actor, ref, after) || (await refusesRewrite(world, repo, actor, ref, after))) {
    throw new HttpError(422, `Repository rule violations found for ${ref}.`);
  }
  await moveRef(world, repo, actor, ref, after);
}

function refPayload({ world, repo }: Call, ref: string, sha: string): object {
  const object = { sha, type: "commit", url: apiUrl(world, repo, `/git/commits/${sha}`) };
  return { ref, node_id: nodeId("Ref", ref), url: apiUrl(world, repo, `/git/${encodePath(ref)}`), object };
}
