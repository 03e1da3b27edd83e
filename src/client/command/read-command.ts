import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import type { CommandAction } from "../../core/action/client-action.ts";
import { SECRET_PLACEHOLDER } from "../../core/action/placeholder.ts";
import { digest } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import { realPath } from "../../git/find-program.ts";
import { type CallerKey, KEY_VARIABLE } from "../caller-key.ts";
import { publishable } from "../publishable.ts";
import type { Launch } from "../run-program.ts";
import { fillSecrets, hashSecrets, loadedBy, shownVariables } from "../variables.ts";
import { type BytePath, toBytePath, toText } from "../work-tree/disk.ts";
import { readWorkTree, type WorkTree } from "../work-tree/read-work-tree.ts";
import { Bindings } from "./bindings.ts";
import { readGitSettings } from "./git-settings.ts";
import { findNamed, locate, type Named, unquote } from "./named-paths.ts";
import { SearchPath } from "./search-path.ts";

const MAX_ABSENT = 20;

/** What the caller of `exec` asks for. `cwd` is a real path. */
export interface CommandRequest {
  argv: CommandAction["argv"];
  cwd: string;
  env: NodeJS.ProcessEnv;
  key: CallerKey;
  /** The descriptor of the program's standard input. */
  input?: number;
  /** The values of `--env`, `--secret`, `--bind` and `--unbound`. */
  shown: string[];
  hidden: string[];
  bind: string[];
  unbound: string[];
}

export interface CommandReading {
  action: CommandAction;
  /** The work tree's differences from the commit that the action does not bind. */
  dirt: string[];
  launch: Launch;
}

export async function readCommand(request: CommandRequest): Promise<CommandReading> {
  const { argv, cwd, env } = request;
  const tree = await readWorkTree(cwd);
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
  };
  const pinned = named.filter(({ exact }) => exact);
  return { action, dirt: listDirt(tree, bindings, pinned, demanded), launch: readLaunch(request, search) };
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

/**
 * What an argument names may be untracked, since the approver sees that it is not the commit's, or unbound. A folder that the commit
 * has excuses nothing in it, unless `--bind` names it.
 */
function listDirt(tree: WorkTree, bindings: Bindings, pinned: Named[], demanded: Named[]): string[] {
  const places = (items: Named[]): BytePath[] =>
    items
      .flatMap(({ paths }) => paths)
      .flatMap((path) => [realPath(path) ?? path, join(realPath(dirname(path)) ?? "", basename(path))])
      .flatMap((path) => bindings.inTree(toBytePath(path)) ?? []);
  const isUnder = (folders: BytePath[], path: BytePath): boolean =>
    folders.some((folder) => folder === "" || folder === path || path.startsWith(`${folder}/`));
  const mayDiffer = places(demanded);
  const mayBeNew = [...mayDiffer, ...places(pinned).filter((path) => !tree.held.has(path))];
  return [
    ...tree.changed.filter((path) => !isUnder(mayDiffer, path)),
    ...tree.untracked.filter((path) => !isUnder(mayBeNew, path)),
  ].map(toText);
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

function listed(field: "unbound" | "absent", names: string[]): Partial<CommandAction> {
  return names.length > 0 ? { [field]: [...new Set(names)].sort() } : {};
}
