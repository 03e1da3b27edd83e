import type { Command } from "../core/thread/command.ts";

const MAX_WORDS = 30;

/** One piece of a word: text in double, single or typographic quotes, or a run of anything else. */
const PIECE =
  /"((?:\\.|[^"\\])*)"|(?<=^|[\s=])'([^']*)'|(?<=^|[\s=])“([^”]*)”|((?:[^\s"'“]|(?<!^|[\s=])['“])+)|(\s+)|(.)/gs;

/** `WORKFLOW [ref=REF] [NAME=VALUE…]`. An input that is itself called `ref` is written `inputs.ref`. */
export function readDispatch(argument: string): Command | string {
  const words = [""];
  for (const [, double, single, curly, bare, space, stray] of argument.matchAll(PIECE)) {
    if (stray !== undefined) return "a quote is not closed";
    if (space !== undefined) words.push("");
    else words.push(`${words.pop()}${double?.replace(/\\(["\\])/g, "$1") ?? single ?? curly ?? bare}`);
  }
  const [workflow, ...pairs] = words;
  if (!workflow || workflow.includes("="))
    return "it takes a workflow's file name, then `ref=REF` and `NAME=VALUE` for each input";
  if (pairs.length > MAX_WORDS) return "it has more inputs than GitHub takes";
  let ref: string | null = null;
  const inputs: [string, string][] = [];
  for (const pair of pairs) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) return "each input is `NAME=VALUE`, with quotes around a value that has spaces";
    if (name.toLowerCase() !== "ref") inputs.push([name.replace(/^inputs\./, ""), value]);
    else if (ref === null) ref = value;
    else return "`ref` is given twice; an input of that name is written `inputs.ref`";
  }
  return { name: "dispatch", request: { workflow: workflow.replaceAll("`", ""), ref, inputs } };
}
