import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { code, exact, fence, linesWithin } from "../../src/markdown/markdown.ts";

const parser = new MarkdownIt({ html: true, linkify: true });
const unit = fc.constantFrom(...'a`\\"|*@<>[]()#u0n \n\r\t\u00A0\u202E\u200B\u0301é', "```", "</details>", "\uD800");
const text = fc.string({ unit, maxLength: 12 });
const RUNS = { seed: 1, numRuns: 1000 };

test.for([code, exact])("any text stays within one code span, with nothing unseen in it (%$)", (render) => {
  fc.assert(
    fc.property(text, (given) => {
      const children = parser.parse(`a ${render(given)} b`, {}).flatMap((token) => token.children ?? []);
      expect(children.map(({ type }) => type)).toEqual(["text", "code_inline", "text"]);
      expect(children[1]?.content).not.toMatch(/[\p{C}\u00A0]/u);
    }),
    RUNS,
  );
});

test("exact text can be read back from what is shown", () => {
  fc.assert(
    fc.property(text, (given) => {
      const shown = parser.parseInline(exact(given), {})[0]?.children?.[0]?.content ?? "";
      expect(shown.startsWith('"') ? JSON.parse(shown) : shown).toBe(given);
    }),
    RUNS,
  );
});

test("no line can end its fence", () => {
  const tokens = parser.parse(fence(["```", "````", "@team"]), {});
  expect(tokens).toMatchObject([{ type: "fence", content: "```\n````\n@team\n" }]);
});

test("a list is cut by bytes, with a count of the rest", () => {
  expect(linesWithin(["éé", "éé", "éé"], String, 10, (left) => `${left} more`)).toBe("éé\néé\n\n1 more");
});
