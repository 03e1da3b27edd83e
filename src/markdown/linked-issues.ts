import MarkdownIt, { type Token } from "markdown-it";

const MAX_LINKS = 20;
const LINK =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s{1,10}(?:([\w.-]{1,100}\/[\w.-]{1,100})?#|https?:\/\/[^\s/]{1,200}\/([\w.-]{1,100}\/[\w.-]{1,100})\/issues\/)([1-9]\d{0,8})\b/gi;

/** Stands for code and for the end of a block, so that the words on either side do not join up. */
const GAP = "\0";

const parser = new MarkdownIt({ html: true });

/** The issues of `repository` (`owner/name`) that a pull request's body says it closes, outside code and HTML comments. */
export function linkedIssues(body: string, repository: string): number[] {
  const proseOf = ({ type, content }: Token): string =>
    type === "text" ? content : type.endsWith("break") ? "\n" : type === "code_inline" ? GAP : "";
  const blocks = parser.parse(body, {}).map(({ children }) => (children ?? []).map(proseOf).join(""));
  const numbers = [...blocks.join(GAP).matchAll(LINK)]
    .filter(([, short, long]) => (short ?? long ?? repository).toLowerCase() === repository.toLowerCase())
    .map((match) => Number(match[3]));
  return [...new Set(numbers)].slice(0, MAX_LINKS);
}
