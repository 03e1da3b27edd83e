import type { Token } from "markdown-it";
import { TooLarge } from "../core/errors.ts";
import { parsedOnce } from "../core/parsed-once.ts";
import { parseMarkdown } from "./parse-markdown.ts";

const MAX_LINKS = 20;
const LINK =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s{1,10}(?:([\w.-]{1,100}\/[\w.-]{1,100})?#|https?:\/\/[^\s/]{1,200}\/([\w.-]{1,100}\/[\w.-]{1,100})\/issues\/)([1-9]\d{0,8})\b/gi;

/** What is read of a body that is past a limit: its first paragraphs. */
const OPENING = /^.{0,2000}\n\r?\n/s;

/** Stands for code and for the end of a block, so that the words on either side do not join up. */
const GAP = "\0";

/** The issues of `repository` (`owner/name`) that a pull request's body says it closes, outside code and HTML comments. */
export const linkedIssues = parsedOnce((body: string, repository: string): number[] => {
  let tokens = parseMarkdown(body);
  if (tokens instanceof TooLarge) tokens = parseMarkdown(OPENING.exec(body)?.[0] ?? "");
  if (tokens instanceof TooLarge) return [];
  const proseOf = ({ type, content }: Token): string =>
    type === "text" ? content : type.endsWith("break") ? "\n" : type === "code_inline" ? GAP : "";
  const blocks = tokens.map(({ children }) => (children ?? []).map(proseOf).join(""));
  const numbers = [...blocks.join(GAP).matchAll(LINK)]
    .filter(([, short, long]) => (short ?? long ?? repository).toLowerCase() === repository.toLowerCase())
    .map((match) => Number(match[3]));
  return [...new Set(numbers)].slice(0, MAX_LINKS);
});
