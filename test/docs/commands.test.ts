import { expect, it } from "vitest";
import { parseCommands } from "../../src/markdown/parse-commands.ts";
import { HELP } from "../../src/markdown/render-reply.ts";
import { readPage } from "./read-page.ts";

const page = readPage("commands.md");
const typedNames = (text: string) => text.toLowerCase().match(/(?<=^\/)\w+/gm);
const listed = page.table("Command").flatMap(([command]) => command.spans);
const spellings = page.table("Counts");

it.for([...listed, ...spellings.flatMap(([counts]) => counts.spans), ...page.fences("text")])(
  "reads %j as what it looks like",
  (text) => {
    expect(parseCommands(text).map(({ name }) => name)).toEqual(typedNames(text));
  },
);

it.for(spellings.flatMap(([, ignored]) => ignored.spans))("reads no command in %j", (text) => {
  expect(parseCommands(text).filter(({ name }) => name !== "near-miss")).toEqual([]);
});

it("lists the commands that the App's help does", () => {
  expect(new Set(listed.flatMap(typedNames))).toEqual(new Set(HELP.match(/(?<=`\/)\w+/g)));
});
