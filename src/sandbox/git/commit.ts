export interface Signature {
  name: string;
  email: string;
  seconds: number;
}

export interface Commit {
  oid: string;
  tree: string;
  parents: string[];
  author: Signature;
  committer: Signature;
  message: string;
}

export function parseCommit(oid: string, content: Buffer): Commit {
  const text = content.toString();
  const end = text.includes("\n\n") ? text.indexOf("\n\n") : text.length;
  const lines = text.slice(0, end).split("\n");
  const values = (key: string): string[] =>
    lines.filter((line) => line.startsWith(`${key} `)).map((line) => line.slice(key.length + 1));
  return {
    oid,
    tree: values("tree")[0] ?? "",
    parents: values("parent"),
    author: parseSignature(values("author")[0] ?? ""),
    committer: parseSignature(values("committer")[0] ?? ""),
    message: text.slice(end + 2).trimEnd(),
  };
}

export function serializeCommit(commit: Omit<Commit, "oid">): Buffer {
  const signature = ({ name, email, seconds }: Signature): string => `${name} <${email}> ${seconds} +0000`;
  const lines = [
    `tree ${commit.tree}`,
    ...commit.parents.map((parent) => `parent ${parent}`),
    `author ${signature(commit.author)}`,
    `committer ${signature(commit.committer)}`,
  ];
  return Buffer.from(`${lines.join("\n")}\n\n${commit.message}\n`);
}

export function parseSignature(line: string): Signature {
  const [, name = "", email = "", seconds = "0"] = /^([^<]*)<([^>]*)>(?: (\d{1,11}) )?/.exec(line) ?? [];
  return { name: name.trim(), email, seconds: Number(seconds) };
}
