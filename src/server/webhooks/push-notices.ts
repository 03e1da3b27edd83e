import { z } from "zod";
import { commitShape } from "../../core/action/paths.ts";
import { Oid } from "../../core/ids.ts";
import { CODEOWNERS_PATHS } from "../../core/policy/codeowners.ts";
import { restAccount } from "../../github/shapes.ts";
import { installation, named, toRepository } from "./addressed.ts";

/** A push's delivery lists no more commits than this. */
const MAX_LISTED_COMMITS = 2048;

const paths = z.array(z.string());

export const PUSH_READER = z
  .object({
    installation,
    repository: named.extend({ default_branch: z.string(), pushed_at: z.unknown().optional() }),
    sender: restAccount,
    ref: z.string(),
    before: Oid,
    after: Oid,
    forced: z.boolean(),
    head_commit: z.object({ id: Oid, tree_id: Oid }).nullish(),
    commits: z.array(
      z.object({
        id: Oid,
        distinct: z.boolean().optional(),
        added: paths.optional(),
        modified: paths.optional(),
        removed: paths.optional(),
      }),
    ),
  })
  .transform((event) => {
    const { sender: by, ref, before, after, forced, commits } = event;
    if (!ref.startsWith("refs/heads/")) {
      // Nothing else says when a tag was pushed. This event gives the time in seconds, though its schema allows a date.
      const { pushed_at: seconds } = event.repository;
      const at = typeof seconds === "number" ? seconds * 1000 : undefined;
      const commit = event.head_commit?.id;
      return toRepository(event, commit ? { kind: "tag-pushed", by, commit, at } : null);
    }
    const branch = ref.slice("refs/heads/".length);
    const [added, removed] = [commits.flatMap((one) => one.added ?? []), commits.flatMap((one) => one.removed ?? [])];
    const touched = [...added, ...removed, ...commits.flatMap((one) => one.modified ?? [])];
    const listed =
      !forced && commits.length > 0 && commits.length < MAX_LISTED_COMMITS && commits.every((one) => one.removed);
    const tree = event.head_commit?.tree_id;
    const plain = listed && tree && !touched.some((path) => CODEOWNERS_PATHS.includes(path));
    const shapes = commits.map((one) =>
      commitShape([one.added, one.modified, one.removed].flatMap((some) => some ?? [])),
    );
    const effect = plain ? { tree, commits: commits.map(({ id }) => id), added, removed, shapes } : null;
    const brought = commits.filter(({ distinct }) => distinct !== false).map(({ id }) => id);
    return toRepository(event, {
      kind: "branch-moved",
      branch,
      isDefault: branch === event.repository.default_branch,
      by,
      before,
      after,
      forced,
      effect,
      ...(commits.length < MAX_LISTED_COMMITS && { brought }),
    });
  });
