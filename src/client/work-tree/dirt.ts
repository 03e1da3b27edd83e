import { createHash } from "node:crypto";
import { lstatSync, readlinkSync } from "node:fs";
import { DIRTY_STATES, type Dirty } from "../../core/action/client-action.ts";
import { UserError } from "../../core/errors.ts";
import { groupBy } from "../../core/lists.ts";
import { type CallerKey, keyedHash } from "../caller-key.ts";
import { type BytePath, hashFile, listFolder, MAX_ENTRIES, MAX_GIB, onDisk, toBytePath, toText } from "./disk.ts";
import { askClone, type WorkTree } from "./read-work-tree.ts";

type State = (typeof DIRTY_STATES)[number];

/** Each path that is not as the pushed commit has it, in order. `now` says all that is on disk there. */
export type Dirt = Map<BytePath, { state: State; now: string }>;

/** Each path that the index has otherwise than `HEAD`, with its mode and id there. */
export async function readStaged({ root, head }: WorkTree): Promise<[BytePath, string][]> {
  const options = ["--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
  const { lines } = await askClone(root, ["diff-index", ...options, head, "--"]);
  const entries = lines.join("\n").matchAll(/([^\0]+)\0([^\0]+)\0/g);
  return [...entries].map(([, entry = "", path = ""]) => [toBytePath(path), entry]);
}

export function readDirt(
  tree: WorkTree,
  isLeftOut: (untracked: BytePath) => boolean,
  staged: [BytePath, string][] = [],
): Dirt {
  const top = `${toBytePath(tree.root)}/`;
  const found = new Map<BytePath, { state: State; now: string }>();
  const files: BytePath[] = [];
  let bytes = 0;
  const look = (path: BytePath, state: State): void => {
    const stats = lstatSync(onDisk(top + path), { throwIfNoEntry: false });
    if (!stats) found.set(path, { state: "deleted", now: "" });
    else if (stats.isSymbolicLink())
      found.set(path, { state, now: `link to ${readlinkSync(onDisk(top + path), "latin1")}` });
    else if (stats.isDirectory()) {
      // It has taken the place of a file, a link or a submodule.
      found.set(path, { state, now: "folder" });
      for (const name of listFolder(top + path).keys()) look(`${path}/${name}`, "untracked");
    } else if (stats.isFile()) {
      found.set(path, { state, now: stats.mode & 0o100 ? "executable " : "file " });
      files.push(path);
      bytes += stats.size;
    } else found.set(path, { state, now: "special" });
    if (found.size > MAX_ENTRIES) throw unbindable(path, `more than ${MAX_ENTRIES.toLocaleString("en")} files do`);
    if (bytes > MAX_GIB * 2 ** 30) throw unbindable(path, `more than ${MAX_GIB} GiB does`);
  };
  for (const path of tree.committed) found.set(path, { state: "committed", now: "" });
  for (const path of tree.changed) look(path, "changed");
  for (const path of tree.untracked) if (!isLeftOut(path)) look(path, "untracked");
  for (const path of files) {
    try {
      (found.get(path) as { now: string }).now += hashFile(top + path, "sha256");
    } catch (error) {
      throw unbindable(path, `it cannot be read (${(error as NodeJS.ErrnoException).code})`);
    }
  }
  for (const [path, entry] of staged) {
    const { state = "committed", now = "" } = found.get(path) ?? {};
    found.set(path, { state: state === "committed" ? "changed" : state, now: `${now}\0staged ${entry}` });
  }
  return new Map([...found].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function unbindable(path: BytePath, why: string): UserError {
  return new UserError(
    `${JSON.stringify(toText(path))} differs from the last pushed commit, and ${why}. ` +
      "Remove it, ignore it in a pushed .gitignore, or if it is untracked give --unbound PATH.",
  );
}

/** One hash of all of it, and as many names as fit in `room` bytes of JSON. */
export function describeDirt(dirt: Dirt, room: number, key: CallerKey): Dirty {
  const hash = createHash("sha256");
  for (const [path, { state, now }] of dirt) hash.update(`${path}\0${state}\0${now}\0`, "latin1");
  const byState = groupBy(dirt.keys(), (path) => dirt.get(path)?.state);
  const kept = new Set<BytePath>();
  let left = room;
  for (const path of inTurns(DIRTY_STATES.map((state) => rank(byState.get(state) ?? [], 0)))) {
    const size = Buffer.byteLength(JSON.stringify(toText(path))) + 1;
    if (size > left) continue;
    kept.add(path);
    left -= size;
  }
  const lists = DIRTY_STATES.map((state) => [state, byState.get(state)?.filter((path) => kept.has(path))] as const);
  return {
    ...Object.fromEntries(lists.flatMap(([state, paths]) => (paths?.length ? [[state, paths.map(toText)]] : []))),
    ...(kept.size < dirt.size && { more: dirt.size - kept.size }),
    hash: keyedHash(key(), ["dirty"], hash.digest("hex")),
  };
}

/** A folder's own files and each folder in it take turns, so that a crowd in one place pushes out no name in another. */
function rank(paths: BytePath[], from: number): BytePath[] {
  if (paths.length < 2) return paths;
  const groups = groupBy(paths, (path) => path.slice(from, path.indexOf("/", from) + 1));
  const own = groups.get("") ?? [];
  groups.delete("");
  return inTurns([own, ...[...groups].map(([folder, inner]) => rank(inner, from + folder.length))]);
}

/** The first of each list, then the second of each, and so on. */
function inTurns<T>(lists: T[][]): T[] {
  const rounds: T[][] = [];
  for (const list of lists)
    for (const [round, item] of list.entries()) rounds[round]?.push(item) ?? rounds.push([item]);
  return rounds.flat();
}
