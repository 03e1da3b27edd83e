import { existsSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { type CommandAction, MAX_CLIENT_ACTION_BYTES } from "../../core/action/client-action.ts";
import { SECRET_PLACEHOLDER } from "../../core/action/placeholder.ts";
import { digest } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import { isWithin, realPath } from "../../git/find-program.ts";
import { type CallerKey, KEY_VARIABLE } from "../caller-key.ts";
import { publishable } from "../publishable.ts";
import { readShown } from "../read-shown.ts";
import type { Launch } from "../run-program.ts";
import { fillSecrets, hashSecrets, loadedBy, shownVariables } from "../variables.ts";
import { type Dirt, describeDirt, readDirt, readStaged } from "../work-tree/dirt.ts";
import { toBytePath, toText } from "../work-tree/disk.ts";
import { readWorkTree, type WorkTree } from "../work-tree/read-work-tree.ts";
import { findLastPushed, readUnpushed } from "../work-tree/unpushed.ts";
import { Bindings } from "./bindings.ts";
import { readGitSettings } from "./git-settings.ts";
import { findNamed, locate, type Named, unquote } from "./named-paths.ts";
import { SearchPath } from "./search-path.ts";

const MAX_ABSENT = 20;
const MAX_DIRTY_NAME_BYTES = 6 * 1024;
/** For the other fields of `dirty`, and a session. */
const SPARE_BYTES = 512;

/** What the caller of `exec` asks for. `cwd` is a real path. */
export interface CommandRequest {
  argv: CommandAction["argv"];
  cwd: string;
  env: NodeJS.ProcessEnv;
  key: CallerKey;
  /** Whether GitHub has a commit. */
  isPushed(commit: Oid): Promise<boolean>;
  /** The descriptor of the program's standard input. */
  input?: number;
  /** The values of `--env`, `--secret`, `--bind` and `--unbound`. */
  shown: string[];
  hidden: string[];
  bind: string[];
  unbound: string[];
  /** The values of `--show`. */
  show?: string[];
}

export interface CommandReading {
  action: CommandAction;
  /** All that the action's `dirty` stands for. */
  dirt: Dirt;
  launch: Launch;
  /** The command as it stands now, against the same commit. It does not ask GitHub. */
  again(): Promise<CommandReading>;
}

/** `commit` is the last pushed one, if an earlier reading has found it. */
export async function readCommand(request: CommandRequest, commit?: Oid): Promise<CommandReading> {
  const tree = await readWorkTree(request.cwd, (root, head) => commit ?? findLastPushed(root, head, request.isPushed));
  const { argv, cwd, env, key } = request;
  const typed = readTyped(request, tree);
  // Before any message can repeat a part of an argument.
  await publishable({ ...typed, unbound: [...request.unbound, ...request.bind] }, env);

  const loaded = Object.entries(typed.env).map(loadedBy);
  const values = [...loaded, ...request.hidden.map((name) => `$${name}`)];
  const named = findNamed(argv, values, cwd, env);
  const demanded = request.bind.map((name) => readDemanded(name, request));
  const search = new SearchPath(cwd, env, tree.root);
  const program = isAbsolute(argv[0]) || !/[/\\]/.test(argv[0]) ? [argv[0]] : [];
  const words = [...program, ...[...argv, ...loaded].flatMap(possiblePrograms)];
  const scripts = named.flatMap(({ paths }) => paths);
  const programs = search.programs(words, scripts);

  const leftOut = request.unbound
    .map((name) => locate(name, cwd, env))
    .map((path) => toBytePath(realPath(path) ?? path));
  const bindings = new Bindings(tree, request.key, leftOut);
  const found = (real: string): Named => ({ name: search.show(real), paths: [real], literal: true, exact: false });
  const usesGit = [...programs.keys()].some((word) => basename(word) === "git");
  const git = usesGit ? await readGitSettings(tree.root, env) : null;
  for (const item of [...named, ...search.exposed, ...(git ? [git.hooks] : [])]) {
    const isProgram = item.name === argv[0];
    if (isProgram || !request.unbound.includes(item.name)) bindings.add(item, isProgram);
  }
  for (const item of [...demanded, ...[...programs.values()].map(found)]) bindings.add(item, true);
  if (git) bindings.addGitSettings(git);
  if (request.input !== undefined) bindings.addInput(request.input);

  const allWords = argv.flatMap((text) => [text, ...unquote(text, 2)]);
  const unpushed = await readUnpushed(tree, usesGit && allWords.includes("push") ? allWords : [], key);
  const action: CommandAction = {
    ...typed,
    files: Object.fromEntries(bindings.files),
    path: search.describe(),
    ...(bindings.keyedFiles.size > 0 && { keyedFiles: Object.fromEntries(bindings.keyedFiles) }),
    ...(programs.size > 0 && {
      programs: Object.fromEntries([...programs].map(([word, real]) => [word, search.show(real)])),
    }),
    ...listed("unbound", [...request.unbound, ...bindings.unbound]),
    ...listed("absent", abridge(tree.absent.map(toText))),
    ...(unpushed && { unpushed }),
  };

  // A folder that the commit has excuses nothing in it, and nothing excuses a program.
  const executed = new Set([...programs.values()].map((real) => bindings.inTree(toBytePath(real))));
  const excused = leftOut.flatMap((path) => bindings.inTree(path) ?? []).filter((path) => !tree.held.has(path));
  const isExcused = (path: string): boolean => !executed.has(path) && excused.some((place) => isWithin(place, path));
  const dirt = readDirt(tree, isExcused, usesGit ? await readStaged(tree) : []);
  if (dirt.size > 0) {
    const started = [...programs].map(([name, real]) => ({
      name,
      paths: [search.find(name) ?? locate(name, cwd, env), real],
    }));
    const names = [...named, ...started].filter(({ paths }) => paths.some((path) => isDirty(path, dirt, bindings)));
    const dirtyNames = listed(
      "named",
      names.map(({ name }) => name),
    );
    const room = MAX_CLIENT_ACTION_BYTES - SPARE_BYTES - Buffer.byteLength(JSON.stringify([action, dirtyNames]));
    action.dirty = { ...dirtyNames, ...describeDirt(dirt, Math.min(room, MAX_DIRTY_NAME_BYTES), key) };
  }
  return {
    action: { ...action, ...readShown(request.show ?? [], cwd) },
    dirt,
    launch: readLaunch(request, search),
    again: () => readCommand(request, tree.commit),
  };
}

/** The action as far as the caller's own words and variables make it. */
function readTyped({ argv, cwd, env, key, shown, hidden }: CommandRequest, tree: WorkTree): CommandAction {
  const both = shown.find((name) => hidden.includes(name) && name in env);
  if (both) throw new UserError(`--env would publish ${both}, which --secret is to hide. Leave out --env.`);
  if (argv[0].match(SECRET_PLACEHOLDER)) throw new UserError("The program cannot be hidden. Write out its name.");
  const secrets = hashSecrets(hidden, env, key);
  return {
    v: 1,
    kind: "command",
    argv,
    cwd: relative(tree.root, cwd).replaceAll(sep, "/") || ".",
    commit: tree.commit,
    env: shownVariables(shown, env),
    files: {},
    ...(secrets && { secrets }),
  };
}

function readDemanded(name: string, { cwd, env }: CommandRequest): Named {
  const path = locate(name, cwd, env);
  if (!existsSync(path))
    throw new UserError(`--bind names ${JSON.stringify(name)}, and there is no such file or folder.`);
  return { name, paths: [path], literal: !name.includes("$"), exact: true };
}

function possiblePrograms(text: string): string[] {
  return unquote(text, 2)
    .map((word) => word.slice(word.lastIndexOf("=") + 1))
    .filter((word) => !/[/\\]/.test(word));
}

/** Whether a file is dirty, or is reached through a link that is. */
function isDirty(file: string, dirt: Dirt, bindings: Bindings): boolean {
  if (!existsSync(file) || !statSync(file).isFile()) return false;
  const places = [realPath(file) ?? file];
  for (let at = file; at !== dirname(at); at = dirname(at))
    places.push(join(realPath(dirname(at)) ?? "", basename(at)));
  return places.some((path) => dirt.has(bindings.inTree(toBytePath(path)) ?? ""));
}

function readLaunch({ argv: [program, ...args], cwd, env }: CommandRequest, search: SearchPath): Launch {
  const { [KEY_VARIABLE]: _, ...inherited } = env;
  const file = /[/\\]/.test(program) ? program : search.find(program);
  return {
    file: file !== null && existsSync(isAbsolute(file) ? file : `${cwd}/${file}`) ? file : null,
    argv: [program, ...args.map((text) => fillSecrets(text, env))],
    env: inherited,
  };
}

/** A sparse checkout can leave out more than an action has room for. */
function abridge(paths: string[]): string[] {
  const rest = paths.slice(MAX_ABSENT);
  if (rest.length === 0) return paths;
  return [...paths.slice(0, MAX_ABSENT), `… and ${rest.length} more, whose list has the digest ${digest(rest)}`];
}

function listed<F extends string>(field: F, names: string[]): { [name in F]?: string[] } {
  return names.length > 0 ? ({ [field]: [...new Set(names)].sort() } as Record<F, string[]>) : {};
}
