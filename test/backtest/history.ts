import { LocalRepository } from "../git/local-repository.ts";

interface Made {
  /** The tip of `main`, unless others are given. */
  parents?: string[];
  message?: string;
  author?: string;
}

/** A repository whose commits are made from lists of edits. Null deletes a file. */
export class History extends LocalRepository {
  tip = "";
  #time = 1_700_000_000;

  constructor(files: Record<string, string> = { "README.md": "A", "src/a.ts": "a", "package.json": "{}" }) {
    super();
    this.git("init -q -b main");
    this.land(files, { parents: [] });
  }

  /** A commit on no branch, with these edits to its first parent. */
  make(edits: Record<string, string | null>, made: Made = {}): string {
    const { parents = [this.tip], message = "Work", author = "Dev <dev@example.com>" } = made;
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const stream = [
      `commit refs/made\nmark :1\nauthor ${author} ${++this.#time} +0000\n`,
      `committer GitHub <noreply@github.com> ${this.#time} +0000\n${data(message)}`,
      ...parents.map((parent, at) => `${at === 0 ? "from" : "merge"} ${parent}\n`),
      ...Object.entries(edits).map(([path, text]) =>
        text === null ? `D ${path}\n` : `M 644 inline ${path}\n${data(text)}`,
      ),
      "\nget-mark :1\n",
    ];
    return this.git("fast-import --quiet --force", stream.join(""));
  }

  land(edits: Record<string, string | null>, made: Made = {}): string {
    this.tip = this.make(edits, made);
    this.git(`update-ref refs/heads/main ${this.tip}`);
    return this.tip;
  }

  /** The edits are the merge commit's own, against `main`. */
  merge(heads: string[], edits: Record<string, string | null>, message = "Merge"): string {
    return this.land(edits, { parents: [this.tip, ...heads], message });
  }
}
