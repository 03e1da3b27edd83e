import { parseSignature, type Signature } from "./commit.ts";

export interface Tag {
  name: string;
  object: string;
  type: string;
  tagger: Signature;
  message: string;
}

export function parseTag(content: Buffer): Tag {
  const [header = "", ...paragraphs] = content.toString().split("\n\n");
  const field = (key: string): string => new RegExp(`^${key} (.*)$`, "m").exec(header)?.[1] ?? "";
  return {
    name: field("tag"),
    object: field("object"),
    type: field("type"),
    tagger: parseSignature(field("tagger")),
    message: paragraphs.join("\n\n"),
  };
}
