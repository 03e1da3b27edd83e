import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isWithin, realPath } from "../../git/find-program.ts";
import { askClone } from "../work-tree/read-work-tree.ts";
import { findNamed, type Named, namesIn } from "./named-paths.ts";

/** What a clone or a checkout in CI sets, and what changes with each new branch or token. None of it starts a program. */
const IDLE = [
  /^core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)\n/,
  /^(?:gc\.auto|user\.(?:name|email)|http\.(?:.+\.)?extraheader|lfs\.(?:repositoryformatversion|.+\.access))\n/,
  /^remote\.origin\.fetch\n\+refs\/heads\/(.+):refs\/remotes\/origin\/\1$/,
  /^branch\..+\.(?:(?:merge|vscode-merge-base)\n|remote\norigin$)/,
  // What they include is listed itself.
  /^include(?:if\..+)?\.path\n/,
];

/** What decides, in the clone, which programs git starts and where it sends things. */
export interface GitSettings {
  text: string;
  /** It holds only the remotes' addresses, without their passwords. */
  plain: boolean;
  /** Also what a setting names, under this one name, since no setting is published. */
  hooks: Named;
}

export async function readGitSettings(root: string, env: NodeJS.ProcessEnv): Promise<GitSettings> {
  const [listed, common] = await Promise.all([
    askClone(root, ["config", "--list", "--show-scope", "-z"]),
    askClone(root, ["rev-parse", "--git-common-dir"]),
  ]);
  const fields = listed.lines.join("\n").split("\0");
  const entries = fields
    .filter((entry, at) => at % 2 === 1 && fields[at - 1] !== "command" && !IDLE.some((idle) => idle.test(entry)))
    .map((entry) => entry.replace(/^(remote\..+\.url\nhttps?:\/\/)[^/]*@/, "$1"));
  const others = entries.filter((entry) => !/^remote\..+\.url\n/.test(entry));
  const folder = resolve(root, common.lines.join("\n"), "hooks");
  const hooks = namesIn(folder).filter((name) => !name.endsWith(".sample") && existsSync(`${folder}/${name}`));
  const values = others.map((entry) => entry.slice(entry.indexOf("\n") + 1).replace(/^!/, ""));
  const named = findNamed([], values, root, env)
    .flatMap(({ paths }) => paths)
    .filter((path) => !isWithin(realPath(path) ?? path, root));
  const paths = [...hooks.sort().map((name) => `${folder}/${name}`), ...named];
  return {
    text: JSON.stringify([entries, hooks]),
    plain: others.length + hooks.length === 0,
    hooks: { name: "git's hooks", paths, literal: false, exact: false },
  };
}
