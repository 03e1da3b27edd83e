import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { isAbsolute } from "node:path";
import picomatch from "picomatch";
import { fillSecrets } from "../variables.ts";

/** What a part of a command stands for on disk. */
export interface Named {
  /** As the command spells it, so that it gives away no variable's value. */
  name: string;
  /** More than one for a pattern. */
  paths: string[];
  /** No variable's value went into finding it. */
  literal: boolean;
  /** The command spells it out: it was not found by a pattern, or by adding an ending. */
  exact: boolean;
}

const CHANGES_FOLDER = /^(?:(?:cd|pushd|-C|--?(?:chdir|cwd|directory|prefix))(?:=(.+))?|-C(.+))$/s;
const MAX_FOLDERS = 8;
/** Endings that a runtime adds to a module's name. */
const ENDINGS = ["", ".js", ".py", ".rb", ".class"];
/** A wildcard beside a blank is prose, SQL or a schedule. */
const isPattern = (name: string): boolean =>
  /[*?]|\[.+\]|\{.+(?:,|\.\.).+\}/.test(name) && !/\s[*?[{]|[*?\]}]\s|^\/+\*/.test(name);

/** The files and folders that these texts may name. `values` are not arguments. */
export function findNamed(argv: string[], values: string[], cwd: string, env: NodeJS.ProcessEnv): Named[] {
  const texts = [...argv.slice(1), ...values];
  const names = new Set([
    ...(/[/\\]/.test(argv[0] ?? "") ? argv.slice(0, 1) : []),
    ...texts.flatMap((text) => [...spellPaths(text)]),
  ]);
  for (const output of ["/dev/null", "/dev/stdout", "/dev/stderr"]) names.delete(output);
  // Unless a shell expands them, wildcards alone are SQL, a schedule or a regular expression.
  const expanded = new Set(shellWords(argv));
  for (const name of names) if (/^\.*[*?][*?.]*\/?$/.test(name) && !expanded.has(name)) names.delete(name);

  const bases = foldersEntered(argv, (name) => existsSync(locate(name, cwd, env)));
  for (const name of [...names].filter((name) => !/^[/~$]/.test(name))) {
    for (const base of bases) names.add(`${base}/${name}`);
  }

  return [...names].flatMap((name) => {
    const path = locate(name, cwd, env);
    const literal = !/[$]|\{\{/.test(name);
    const endings = ENDINGS.filter((ending) => isThere(path + ending));
    if (endings.length > 0) {
      return endings.map((ending) => ({ name: name + ending, paths: [path + ending], literal, exact: ending === "" }));
    }
    const paths = isPattern(name) ? expandPattern(path) : [];
    return paths.length > 0 ? [{ name, paths, literal, exact: false }] : [];
  });
}

/** Each may be entered from the command's own folder, or from one that was entered before it. */
function foldersEntered(argv: string[], exists: (name: string) => boolean): string[] {
  const words = argv.flatMap((text) => [text, ...unquote(text).filter((word) => word !== text)]);
  const folders = new Set<string>();
  for (const [at, word] of words.entries()) {
    const match = CHANGES_FOLDER.exec(word);
    if (!match) continue;
    const name = match[1] ?? match[2] ?? words.slice(at + 1, at + 4).find((next) => !next.startsWith("-")) ?? ".";
    const nested = [...folders].map((base) => `${base}/${name}`);
    // `cd ..` goes back from the last one, unless that may have been a subshell's.
    const isReturn = nested.length > 0 && /^\.[./]*$/.test(name) && !argv.some((text) => text.includes("("));
    for (const folder of (isReturn ? nested.slice(-1) : [name, ...nested]).filter(exists)) {
      if (folders.size < MAX_FOLDERS) folders.add(folder);
    }
  }
  return [...folders];
}

/** Not `resolve`, which would drop `link/..` where the program follows the link. */
export function locate(name: string, cwd: string, env: NodeJS.ProcessEnv): string {
  const from = (path: string): string => (isAbsolute(path) ? path : `${cwd}/${path}`);
  if (!/[~$]|\{\{/.test(name) || existsSync(from(name))) return from(name);
  const expanded = name
    .replace(/^~([\w.-]*)(?=\/|$)/, (all, user) => (user && user !== userInfo().username ? all : env.HOME || homedir()))
    .replace(/\$\(pwd\)|\$(\w+)|\$\{(\w+)\}/g, (all, bare, braced) => {
      const variable = bare ?? braced ?? "PWD";
      return variable === "PWD" ? cwd : env[variable] || all;
    });
  const filled = fillSecrets(expanded, env);
  // If a password were also a folder's name, binding that folder would say so.
  return from(/[./\\]/.test(filled) ? filled : name);
}

/** What may not be looked at counts as there. */
function isThere(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EACCES";
  }
}

/** `**` stands for the whole folder before it. */
function expandPattern(pattern: string): string[] {
  let paths = [""];
  for (const part of pattern.split("/").filter(Boolean)) {
    if (part === "**") break;
    const stars = part.split("*").length - 1;
    // A pattern of many stars takes very long to match, and is no file's.
    const matches = /[*?[{]/.test(part) && stars <= 4 ? picomatch(part, { noextglob: true, nonegate: true }) : null;
    paths = paths.flatMap((folder) =>
      (matches ? namesIn(`${folder}/`).filter((name) => matches(name)) : [part]).map((name) => `${folder}/${name}`),
    );
  }
  return paths.filter((path) => existsSync(path)).sort();
}

/** None, if it is no folder that may be listed. A shell would find none either. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/**
 * No one knows how a program reads its arguments, so this lists every part of a text that could be a path. The disk then
 * says which of them are.
 */

const BREAK = /[\s=@:,;|&<>()[\]{}"'`]/g;
/** How many of those characters a name may itself hold, where it is only part of an argument or a quoted word. */
const MAX_BREAKS = 4;
const MAX_PATH_LENGTH = 1024;
const SHELL_WORD = /(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s"'\\;|&<>()`])+/gs;
const SHELL = /(?:^|[/\\])(?:(?:[abckz]|ba|da|fi|mk|pw|tc)?sh|su|runuser|flock|watch|eval)(?:\.exe)?$/;
/** Dots that name nothing to be read: a shell's `.` command, a sentence's end, and the way back in `cd ..`. */
const NO_PATH = /((?:^|[\n;&|(]) {0,9})\.(?= +\S)|(?<=[)\]]|\w["'`])\.(?=\s|$)|(?<=\bcd )\.[./]*(?![^\s;&|)])/g;
const WEB_ADDRESS = /\b(?:https?|ssh|s3|gs):\/\/[\w.:@-]*/g;

function spellPaths(text: string): Set<string> {
  const plain = text.replace(NO_PATH, "$1").replace(WEB_ADDRESS, " url:url");
  const parts = [text, ...[plain, ...unquote(plain, 2)].flatMap(spans)];
  return new Set(parts.flatMap(variants).filter((name) => name !== "" && name.length <= MAX_PATH_LENGTH));
}

/** The words that a shell would make of it, and of each of those. */
export function unquote(text: string, depth = 1): string[] {
  const words = (text.match(SHELL_WORD) ?? []).map((word) =>
    word.replace(/"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/gs, (_, double, single, escaped) =>
      double === undefined ? (single ?? escaped) : double.replace(/\\(["\\$`])/g, "$1"),
    ),
  );
  return depth > 1 ? words.flatMap((word) => [word, ...(word === text ? [] : unquote(word, depth - 1))]) : words;
}

/** The words of the commands that a shell is given, with their quotes. */
function shellWords(argv: string[], depth = 2): string[] {
  if (depth === 0 || !argv.some((word) => SHELL.test(word))) return [];
  return argv.flatMap((text) => [...(text.match(SHELL_WORD) ?? []), ...shellWords(unquote(text), depth - 1)]);
}

function spans(text: string): string[] {
  const breaks = [-1, ...Array.from(text.matchAll(BREAK), ({ index }) => index), text.length];
  return breaks.flatMap((start, at) => {
    const ends = breaks.slice(at + 1, at + 2 + MAX_BREAKS);
    return (at <= MAX_BREAKS ? [...ends, text.length] : ends).map((end) => text.slice(start + 1, end));
  });
}

function variants(part: string): string[] {
  // What follows a scheme, as in `file://plan.json`, `file:///tmp/a%20b` and `sqlite:///app.db`.
  if (part.startsWith("//")) {
    const rest = part.slice(2).replace(/^localhost(?=\/)|[?#].*/gs, "");
    const decoded = rest.replace(/(?:%[\da-f]{2})+/gi, (codes) =>
      Buffer.from(codes.replaceAll("%", ""), "hex").toString(),
    );
    return [part, part.slice(2), decoded, decoded.replace(/^\//, "")];
  }
  // Any of the letters of `-xvfplan` may be the one that takes a value.
  const letters = /^-[a-z]{1,6}/i.exec(part)?.[0].length ?? 1;
  return [
    part,
    ...Array.from({ length: letters - 1 }, (_, at) => part.slice(at + 2)),
    // As in `${PLAN:-plan}`, `app.db?mode=ro`, `app.jar!/Main` and `./cmd/...`.
    part.replace(/^[-+!](?=.*[./])|(?<=.)(?:\?\w+|[#!].*|\/\.\.\.)$/gs, ""),
    // A module, as in `python -m jobs.nightly`.
    ...(/^\w+(?:\.\w+)+$/.test(part) ? [part.replaceAll(".", "/")] : []),
  ];
}
