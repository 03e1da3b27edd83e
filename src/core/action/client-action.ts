import { z } from "zod";
import { asWritten } from "../as-written.ts";
import { canonicalJson } from "../digest.ts";
import { Digest, Oid } from "../ids.ts";

/** It has to fit in a comment, and be shown whole in a check. */
export const MAX_CLIENT_ACTION_BYTES = 16 * 1024;
/** Shown files come on top of that, as JSON. Both together fit in a comment of 65,536 characters. */
export const MAX_SHOWN_BYTES = 48_000;
export const SHOWN_TOO_LONG =
  "the shown files take more than 48,000 bytes together; show a summary, or leave out colours";
export const MAX_DEPTH = 32;

const name = z.string().min(1, "it is empty").max(200, "it is longer than 200 characters");

/** Names, each with a hash under a key that only the caller has. */
const keyedHashes = z.record(z.string(), Digest).optional();

/** The session of the agent or proxy that asks. It is in the digest, so no other session can use the approval. */
const session = name.optional();

/** Texts, such as a plan or a diff, that the proposer puts before the approver. */
const show = z
  .array(z.strictObject({ name: z.string().min(1), text: z.string() }))
  .min(1)
  .max(20, "it takes at most 20 files")
  .optional();

const paths = z.array(z.string()).optional();

/** `committed` is what only the unpushed commits change. */
export const DIRTY_STATES = ["changed", "deleted", "committed", "untracked"] as const;

/** How the work tree differs from the commit. The keyed `hash` covers every path, also the `more` that no list names. */
const Dirty = z.strictObject({
  changed: paths,
  deleted: paths,
  committed: paths,
  untracked: paths,
  more: z.int().positive().optional(),
  /** The dirty files and programs that the command names, as it spells them. */
  named: paths,
  hash: Digest,
});
export type Dirty = z.infer<typeof Dirty>;

const CommandAction = z.strictObject({
  v: z.literal(1),
  kind: z.literal("command"),
  argv: z.tuple([name], z.string()),
  cwd: z.string().min(1),
  commit: Oid,
  env: z.record(z.string(), z.string()),
  files: z.record(z.string(), Digest),
  /** Files and folders that the commit does not hold, whose plain hash would let their contents be guessed. */
  keyedFiles: keyedHashes,
  /** Where `PATH` finds each program that the command names. Its hash is in `files` or `keyedFiles`. */
  programs: z.record(z.string(), z.string()).optional(),
  /** The folders of `PATH`, and a hash of which one wins for each name that several hold. */
  path: z.strictObject({ folders: z.array(z.string()), winners: Digest }).optional(),
  /** What the command names, and whose contents are left out of the digest. */
  unbound: z.array(z.string()).optional(),
  /** Paths of the commit that a sparse checkout leaves out, and submodules that are not checked out. */
  absent: z.array(z.string()).optional(),
  dirty: Dirty.optional(),
  /** How far `HEAD` is past the commit, its branch, and the other refs that a push names. The keyed `hash` is of their ids. */
  unpushed: z
    .strictObject({ commits: z.int().nonnegative(), branch: z.string().optional(), refs: paths, hash: Digest })
    .optional(),
  show,
  secrets: keyedHashes,
  session,
});

const ToolAction = z.strictObject({
  v: z.literal(1),
  kind: z.literal("tool"),
  name,
  arguments: z.unknown().nonoptional(),
  /** The files that an agent's own tool would write: from the repository's root, or absolute if they are outside it. */
  writes: z.array(z.string().min(1)).min(1).optional(),
  /** The digest of the tool's definition, as its server lists it. */
  definition: Digest.optional(),
  show,
  secrets: keyedHashes,
  session,
});

/** An action that its proposer executes, once it holds the claim. */
export const ClientAction = asWritten(z.discriminatedUnion("kind", [CommandAction, ToolAction]));
export type ClientAction = z.infer<typeof ClientAction>;

export type CommandAction = z.infer<typeof CommandAction>;

/** The variables whose values are bound, and which the approver cannot see. The names are the proposer's text. */
export function hiddenValues(action: ClientAction): string[] {
  return Object.keys(action.secrets ?? {}).sort();
}

/** The files and folders whose contents are bound by a hash that the approver cannot compute. */
export function hiddenFiles(action: ClientAction): string[] {
  return action.kind === "command" ? Object.keys(action.keyedFiles ?? {}).sort() : [];
}

export function parseClientAction(json: string): { action: ClientAction } | { problem: string } {
  try {
    const action = JSON.parse(json);
    if (exceeds(action, MAX_DEPTH)) return { problem: `the action is nested more than ${MAX_DEPTH} deep` };
    const shown = Buffer.byteLength(JSON.stringify(action?.show) ?? "");
    if (shown > MAX_SHOWN_BYTES) return { problem: SHOWN_TOO_LONG };
    if (Buffer.byteLength(json) - shown > MAX_CLIENT_ACTION_BYTES)
      return { problem: `the action is larger than ${MAX_CLIENT_ACTION_BYTES / 1024} KiB` };
    const [issue] = ClientAction.safeParse(action).error?.issues ?? [];
    if (issue) return { problem: `${issue.path.join(".") || "the action"}: ${issue.message}` };
    canonicalJson(action);
    return { action };
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    return { problem: error instanceof SyntaxError ? "the action is not valid JSON" : (error as Error).message };
  }
}

function exceeds(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => exceeds(inner, depth - 1));
}
