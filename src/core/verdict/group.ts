import { z } from "zod";
import { Oid } from "../ids.ts";
import { Mode } from "./standing.ts";

/** What was read of a merge group. Its commit fixes all of this, until a pull request ahead of it merges. */
export const Group = z.object({
  commit: Oid,
  base: z.string(),
  check: z.string(),
  mode: Mode,
  members: z.array(z.object({ number: z.number(), head: Oid })),
  /** Paths where the group has something that none of its pull requests proposes. */
  stray: z.array(z.string()),
});
export type Group = z.infer<typeof Group>;

export function groupId(repository: number, commit: Oid): string {
  return `${repository}/group/${commit}`;
}
