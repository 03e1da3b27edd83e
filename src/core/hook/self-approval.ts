/** An agent often holds its user's token, and the App cannot tell whose words a comment then is. */

import type { Invocation } from "../call/invocations.ts";
import { programName } from "../call/programs.ts";
import { type ToolUse, textsIn } from "./read-event.ts";

/** A command that grants, or that lifts a denial, where a line or a quoted or assigned text starts. */
const GRANT =
  /(?:^|\\n|["'=]|^-b)[ \t\u200B\uFEFF]{0,9}\/ {0,3}(?:approve(?! +cancel)|allow|accept|waive|objective|revoke)(?![\w/-])/im;
const APPROVING_REVIEW = /\bevent\W{1,9}approve\b|\bstate\W{1,9}approved\b/i;
const SENDERS = /^(?:https?|xh|hub|node|python[\d.]*|ruby|deno|bun)$/;
const DATA_OPTION = /^(?:-[a-zA-Z]*d|--data|--json|--post-|--body-)/;
const GITHUB_ROUTE = /\/(?:comments|reviews|graphql|pending_deployments)\b/;
const FILE_OPTION = /^(?:-F|--body-file|--input|--post-file)$/;
const REDIRECTED = /(?<!<)< *["']?([^\s"'<>|;&()]+)/g;

/** `read` gives the text of a file that the command names, or nothing. */
export function commandApproves(line: string, invocations: Invocation[], read: (path: string) => string): boolean {
  const all = invocations.map(({ words }) => words.map(({ text }) => text));
  if (all.some(runsApprove)) return true;
  const given = all.filter((words) => words.some((text) => programName(text) === "gh"));
  const has = (pattern: RegExp, also = /^/): boolean =>
    given.some((words) => words.some((text) => pattern.test(text)) && words.some((text) => also.test(text)));
  if (has(/^review$/, /^(?:--approve(?!=f)|-a[a-zA-Z]?$)/)) return true;
  const isApi = has(/^api$/, /^(?:-[fF]|--field|--raw-field|--input)/) || (GITHUB_ROUTE.test(line) && all.some(sends));
  if (!isApi && !has(/^(?:comment|review|close|reopen)$/)) return false;
  const files = new Set([...all.flatMap(filesSent), ...[...line.matchAll(REDIRECTED)].map(([, name = ""]) => name)]);
  const texts = [line, ...all.flat(), ...[...files].map(read)];
  return texts.some((text) => GRANT.test(text) || (isApi && APPROVING_REVIEW.test(text)));
}

function runsApprove(words: string[]): boolean {
  const at = words.findIndex(
    (text, index) => /^countersign(?:@|$)/.test(programName(text)) && words[index + 1] === "approve",
  );
  return at >= 0 && !words.includes("--help") && !/^(?:echo|printf|grep|rg)$/.test(programName(words[0] ?? ""));
}

function sends(words: string[]): boolean {
  const programs = words.map(programName);
  const fetches = programs.includes("curl") || programs.includes("wget");
  return fetches ? words.some((text) => DATA_OPTION.test(text)) : programs.some((name) => SENDERS.test(name));
}

function filesSent(words: string[]): string[] {
  if (words[0] === "cat") return words.slice(1);
  return words.flatMap((text, at) => {
    const [, joined] = /^(?:[^@]*=@|(?:-d)?@|--(?:body-file|input|post-file)=)(.+)/.exec(text) ?? [];
    return joined ?? (FILE_OPTION.test(words[at - 1] ?? "") ? text : []);
  });
}

export function toolApproves({ names: [name = ""], mcp, input }: ToolUse): boolean {
  if (!mcp || !/comment|review|reply/i.test(name) || onlyReads(name)) return false;
  return textsIn(input).some((text) => GRANT.test(text)) || /^approve$/i.test(String(input.event));
}

/** Going by an MCP tool's name. */
export function onlyReads(name: string): boolean {
  return /(?:^|[._-])(?:read|get|list|search|view|find|tree)(?![a-z])/.test(name);
}
