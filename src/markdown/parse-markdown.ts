import MarkdownIt, { type Token } from "markdown-it";
import { TooLarge } from "../core/errors.ts";

/** GitHub documents 65,536 characters, and stores four bytes for each. */
const MAX_LENGTH = 4 * 65_536;
const MAX_LINES = 10_000;
/** At twice this depth the parser would skip the rest of the text without a word. */
const MAX_DEPTH = 50;
const MAX_STEPS = 50_000;

const parser = new MarkdownIt({ html: true });
let steps = 0;

/** The parser reads a line again for each quote around it, and makes up a table's cells, so length says little. */
function step(): false {
  if (++steps > MAX_STEPS) throw new TooLarge(MAX_STEPS, "pieces of Markdown");
  return false;
}

parser.inline.ruler.before("text", "step", step);
parser.block.ruler.before("table", "step", step, { alt: ["paragraph", "reference", "blockquote", "list"] });
parser.block.State = class extends parser.block.State {
  override push(...token: Parameters<InstanceType<typeof parser.block.State>["push"]>): Token {
    if (this.level > MAX_DEPTH) throw new TooLarge(MAX_DEPTH, "levels of quotes and lists");
    step();
    return super.push(...token);
  }
};

/** Anyone's Markdown as tokens, or the limit that it is past. */
export function parseMarkdown(text: string): Token[] | TooLarge {
  if (text.length > MAX_LENGTH) return new TooLarge(MAX_LENGTH, "characters");
  if (text.split(/\r\n?|\n/, MAX_LINES + 1).length > MAX_LINES) return new TooLarge(MAX_LINES, "lines");
  steps = 0;
  try {
    return parser.parse(text, {});
  } catch (error) {
    if (error instanceof TooLarge) return error;
    throw error;
  }
}
