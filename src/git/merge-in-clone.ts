import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import type { Entry } from "../core/action/action.ts";
import type { TextMerge } from "../core/action/merge-entries.ts";
import { objectId } from "../core/action/tree.ts";
import { Oid } from "../core/ids.ts";
import { mergeFile } from "./merge-file.ts";
import { spawnGit } from "./spawn-git.ts";

/** Git's merge of three blobs in a clone, which is not written to. `lacking` says that one of them is not there. */
export async function mergeInClone(cwd: string, { mode, texts }: TextMerge): Promise<Entry | "conflict" | "lacking"> {
  const [base, ours, theirs] = await Promise.all(texts.map((oid) => readBlob(cwd, oid)));
  if (!base || !ours || !theirs) return "lacking";
  const merged = await mergeFile(base, ours, theirs);
  return merged ? { mode, oid: objectId("blob", merged) } : "conflict";
}

async function readBlob(cwd: string, oid: Oid): Promise<Buffer | null> {
  const git = spawnGit(cwd, ["cat-file", "blob", Oid.parse(oid)]);
  git.stderr.resume();
  const [[status], bytes] = await Promise.all([once(git, "close"), buffer(git.stdout)]);
  return status === 0 && objectId("blob", bytes) === oid ? bytes : null;
}
