import type { Oid } from "../../core/ids.ts";

export interface Entry {
  mode: string;
  oid: Oid;
}

/** What a path becomes: a plain file, a file with a mode, an existing object (or a submodule), or `null` to delete. */
export type Content = string | Buffer | { mode: string; content: string | Buffer } | Entry | null;

/** Edits by path. The list form is applied in order and takes names that are not UTF-8. */
export type Files = Record<string, Content> | [path: string | Buffer, content: Content][];

export interface Commit {
  /** `files` are applied to the first parent's tree. */
  parents: readonly Oid[];
  files: Files;
  message: string;
  author: string;
}

/** The `git fast-import` input that writes one commit and prints its id. With no parents, it follows the one before. */
export function fastImportCommit({ parents, files, message, author }: Commit, seconds: number): Buffer {
  const edits = Array.isArray(files) ? files : Object.entries(files);
  const parts = [
    "commit refs/script/latest\nmark :1\n",
    `committer ${author} <${author}@users.noreply.github.com> ${seconds} +0000\n`,
    ...data(`${message}\n`),
    ...parents.map((parent, index) => `${index === 0 ? "from" : "merge"} ${parent}\n`),
    ...edits.flatMap(([path, content]) => edit(quote(path), content)),
    "\nget-mark :1\n",
  ];
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}

function edit(path: string, content: Content): (string | Buffer)[] {
  if (content === null) return [`D ${path}\n`];
  if (typeof content === "string" || Buffer.isBuffer(content)) return edit(path, { mode: "100644", content });
  if ("oid" in content) return [`M ${content.mode} ${content.oid} ${path}\n`];
  return [`M ${content.mode} inline ${path}\n`, ...data(content.content)];
}

function data(content: string | Buffer): (string | Buffer)[] {
  return [`data ${Buffer.byteLength(content)}\n`, content, "\n"];
}

function quote(path: string | Buffer): string {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const bytes = Buffer.from(path).toString("latin1");
  return `"${bytes.replace(/[^\w./-]/g, octal)}"`;
}
