import { existsSync, readdirSync, readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";
import { expect, it } from "vitest";

const ROOT = new URL("../../", import.meta.url);
const DOCS = readdirSync(new URL("docs", ROOT)).filter((name) => name.endsWith(".md"));
const parse = (url) => new MarkdownIt().parse(readFileSync(url, "utf8"), {});

function anchors(url) {
  return parse(url)
    .filter((_, at, tokens) => tokens[at - 1]?.type === "heading_open")
    .map(
      ({ content }) =>
        `#${content
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-")}`,
    );
}

function links(name) {
  return parse(new URL(name, ROOT))
    .flatMap(({ children }) => children ?? [])
    .filter(({ type }) => type === "link_open")
    .map((link) => new URL(link.attrGet("href"), new URL(name, ROOT)))
    .filter(({ protocol }) => protocol === "file:");
}

it.for(["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...DOCS.map((name) => `docs/${name}`)])(
  "links from %s only to files and headings that exist",
  (name) => {
    const broken = links(name).filter((url) => !existsSync(url) || (url.hash && !anchors(url).includes(url.hash)));
    expect(broken.map(String)).toEqual([]);
  },
);

it("links from the README to every page", () => {
  const linked = links("README.md").map(({ pathname }) => pathname.split("/docs/").at(-1));
  expect(DOCS.filter((name) => !linked.includes(name))).toEqual([]);
});
