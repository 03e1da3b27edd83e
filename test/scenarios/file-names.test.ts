import MarkdownIt from "markdown-it";
import { expect } from "vitest";
import { expectCheck, story } from "../support/world.ts";

const markdown = new MarkdownIt({ html: true, linkify: true });

/** What a reader sees once GitHub has rendered the source. Mentions and references are live only in `prose`. */
function rendered(source: string): { structure: string[]; prose: string; code: string } {
  const tokens = markdown.parse(source, {}).flatMap((block) => block.children ?? [block]);
  const content = (...types: string[]) => tokens.flatMap((token) => (types.includes(token.type) ? token.content : []));
  return {
    structure: markdown.render(source).match(/<\/?\w+/g) ?? [],
    prose: content("text", "html_inline", "html_block").join("\n"),
    code: content("code_inline", "code_block", "fence").join("\n"),
  };
}

story.for<[string, string | Buffer, RegExp | string]>([
  ["a pipe", "a|b", "a|b"],
  ["backticks", "`x`", "`x`"],
  ["a code fence", "````", "````"],
  ["a mention", "@team", "@team"],
  ["a closing tag", "</details>", "</details>"],
  ["a link", "[click](evil.example)", "[click](evil.example)"],
  ["a newline", "a\n```\n# Approved @team", /a\S+```\S+# Approved @team/],
  ["a bidi control", "safe\u202Egnp.ts", /safe\S*202e\S*gnp\.ts/i],
  ["bytes that are not UTF-8", Buffer.from("caf\xe9.ts", "latin1"), /caf\S*(e9|351)\.ts/i],
])("a file name with %s is shown as text and pings nobody", async ([, name, shown], { world }) => {
  const { agent, reviewer } = world;
  const pageAfterAdding = async (branch: string, fileName: string | Buffer) => {
    const pull = await agent.propose(branch, { [`src/${branch}.ts`]: "export {};\n" });
    await reviewer.approve(pull);
    await agent.push(branch, [[Buffer.concat([Buffer.from("src/"), Buffer.from(fileName)]), "content\n"]]);
    const { summary, text } = await expectCheck(pull, "failure", "digest-mismatch");
    const comments = (await pull.statusComments()).map(({ body }) => body);
    return { text: rendered(text), all: [summary, text, ...comments].map(rendered) };
  };

  const plain = await pageAfterAdding("plain", "ordinary.ts");
  const odd = await pageAfterAdding("odd", name);

  expect(odd.text.code).toMatch(shown);
  expect(odd.all.map(({ structure }) => structure)).toEqual(plain.all.map(({ structure }) => structure));
  for (const { prose, code } of odd.all) {
    expect(prose).not.toContain("@team");
    expect(prose + code).not.toMatch(/\p{Bidi_Control}/u);
  }
});

story("a denial's reason cannot reshape the check or ping anyone again", async ({ world }) => {
  const pull = await world.agent.propose("work", { "src/new.ts": "export {};\n" });

  await world.reviewer.comment(pull, "/deny ask @team about <img src=x> first");

  const { summary } = await expectCheck(pull, "failure", "denied");
  for (const source of [summary, ...(await pull.statusComments()).map(({ body }) => body)]) {
    expect(rendered(source).prose).not.toContain("@team");
    expect(rendered(source).structure).not.toContain("<img");
  }
});
