import { parseDocument } from "yaml";
import { z } from "zod";
import type { GitRepository } from "../git/git-repository.ts";

const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const Permissions = z.union([z.string(), z.record(z.string(), z.string())]).nullish();
const Input = z.object({
  type: z.string().optional(),
  required: z.boolean().nullish(),
  default: Text.nullish(),
  options: z.array(Text).optional(),
});
const Dispatch = z.object({ inputs: z.record(z.string(), Input.nullable()).nullish() });
const Triggers = z.preprocess(
  (on) =>
    typeof on === "string" || Array.isArray(on) ? Object.fromEntries([on].flat().map((name) => [name, null])) : on,
  z.object({ workflow_dispatch: Dispatch.nullish() }),
);
const Job = z.object({
  name: Text.optional(),
  needs: z.union([z.string().transform((job) => [job]), z.array(z.string())]).default([]),
  environment: z.union([Text, z.object({ name: Text }).transform(({ name }) => name)]).optional(),
  permissions: Permissions,
});
const WorkflowFile = z.object({
  name: Text.nullish(),
  "run-name": Text.nullish(),
  on: Triggers,
  permissions: Permissions,
  jobs: z.record(z.string(), Job).refine((jobs) => Object.keys(jobs).length > 0),
});

export type WorkflowFile = z.infer<typeof WorkflowFile>;
export type WorkflowInput = z.infer<typeof Input>;

/** The workflow at a path of a tree, or nothing if it is missing or malformed. */
export async function readWorkflow(git: GitRepository, tree: string, path: string): Promise<WorkflowFile | undefined> {
  const entry = await git.entryAt(tree, path);
  if (entry?.type !== "blob") return undefined;
  return git.remember(`workflow ${entry.oid}`, async () => {
    const document = parseDocument((await git.blob(entry.oid)).toString());
    try {
      return document.errors.length > 0 ? undefined : WorkflowFile.parse(document.toJS());
    } catch {
      return undefined;
    }
  });
}
