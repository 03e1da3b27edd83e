import { decodeName } from "../git/tree.ts";
import { found } from "../http-error.ts";
import type { WorkflowRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { readWorkflow } from "./read-workflow.ts";

const FOLDER = ".github/workflows";

/** The workflows on the default branch. A path gets its id when it is first seen there. */
export async function listWorkflows(world: World, { git, record }: Repository): Promise<WorkflowRecord[]> {
  const { workflows } = world.store;
  const { tree } = await git.commit(found(git.branch(record.defaultBranch)));
  const folder = await git.entryAt(tree, FOLDER);
  const files = folder?.type === "tree" ? await git.tree(folder.oid) : [];
  const listed: WorkflowRecord[] = [];
  for (const { rawName } of files.filter((file) => file.type === "blob" && /\.ya?ml$/.test(file.rawName))) {
    const path = `${FOLDER}/${decodeName(rawName)}`;
    const name = (await readWorkflow(git, tree, path))?.name ?? path;
    const known = workflows.of(record.id).find((workflow) => workflow.path === path);
    if (known && known.name !== name) workflows.update(known, { name });
    listed.push(known ?? workflows.add({ repository: record.id, path, name, createdAt: world.timestamp() }));
  }
  return listed;
}
