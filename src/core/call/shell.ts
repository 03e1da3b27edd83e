import type { Word as ShellWord } from "unbash";
import { type Assignment, type Command, forEachChild, parse, type SyntaxNode, type WordPart } from "unbash";

/** Stands for text that is known only once the command runs. No argument can hold this character. */
export const GAP = "\0";

export interface Word {
  text: string;
  /** It becomes any number of words, each of this shape. */
  many?: true;
}

/** What nothing is known of. */
export const ANY: Word = { text: GAP, many: true };

/** One program with its arguments, somewhere in a script. */
export interface Simple {
  words: Word[];
  /** The values of the variables that are set for it. */
  values: string[];
  /** Its standard input, where the script gives it one. */
  input: string | null;
  /** The files that its output is sent to. */
  outputs?: string[];
  /** The same for all the commands of one pipeline. */
  pipeline?: object;
}

/** Every command that a script holds, at any depth. Null if it is not well-formed bash. */
export function commandsIn(script: string): Simple[] | null {
  if (script.includes(GAP)) return null;
  const found: Simple[] = [];
  const open: [node: SyntaxNode, fed: boolean, pipeline?: object][] = [[parse(script), false]];
  for (const [node, fed, pipeline] of open) {
    if (node.type === "Script" && node.errors?.length) return null;
    if ("script" in node && !node.script) return null;
    if (node.type === "Command") found.push({ ...simple(node, fed), pipeline });
    if (node.type === "Redirected")
      found.push({ words: [], values: [], input: null, outputs: outputsOf(node.redirects) });
    const first = node.type === "Pipeline" ? node.commands[0] : null;
    const feeds = node.type === "Redirected" || node.type === "Function" || node.type === "ProcessSubstitution";
    const within = pipeline ?? (first ? node : undefined);
    forEachChild(node, (child) => open.push([child, fed || feeds || (first !== null && child !== first), within]));
  }
  return found;
}

/** The words of a script that is one command and nothing else: no variable, pattern, redirection or second command. */
export function plainWords(script: string): string[] | null {
  const { commands, errors } = parse(script);
  const [only] = commands;
  if (errors?.length || commands.length !== 1 || !only || only.background) return null;
  if (only.command.type !== "Command" || only.command.prefix.length + only.command.redirects.length > 0) return null;
  const words = simple(only.command, false).words.map(({ text }) => text);
  // A shell may translate `$"…"`, and zsh reads a word that starts with `=` as a program's path.
  return words.some((text) => text.includes(GAP)) || /\$["']|(^|\s)[=~]/.test(script) ? null : words;
}

function simple({ name, args, prefix, redirects }: Command, fed: boolean): Simple {
  const inputs = redirects.flatMap((one) => {
    if (one.type === "HereDoc") return [one.body.parts?.map(textOf).join("") ?? one.body.text];
    if (one.type === "HereString") return [one.target ? wordOf(one.target).text : GAP];
    return one.operator.startsWith("<") ? [GAP] : [];
  });
  return {
    words: [...(name ? [name] : []), ...args].map((one) => (one.type === "Word" ? wordOf(one) : assigned(one))),
    values: prefix.flatMap((one) => (one.type === "Assignment" ? [assigned(one).text] : [])),
    input: inputs.length > 0 ? inputs.join("\n") : fed ? GAP : null,
    outputs: outputsOf(redirects),
  };
}

function outputsOf(redirects: Command["redirects"]): string[] {
  return redirects.flatMap((one) =>
    one.type === "Redirect" && one.target && one.operator.includes(">") ? wordOf(one.target).text : [],
  );
}

function assigned({ name, value }: Assignment): Word {
  return { text: `${name}=${value.type === "Word" ? (value.parts?.map(textOf).join("") ?? value.value) : GAP}` };
}

function wordOf({ parts, value }: ShellWord): Word {
  if (!parts) return { text: value };
  if (parts.some(splits)) return ANY;
  const many = parts.some(({ type }) => type === "Glob" || type === "ExtendedGlob" || type === "BraceExpansion");
  return { text: parts.map(textOf).join(""), ...(many && { many }) };
}

/** Whether the shell cuts its value into words. */
function splits(part: WordPart): boolean {
  if (part.type === "DoubleQuoted" || part.type === "LocaleString")
    return part.parts.some(({ type, text }) => /^(Simple|Parameter)Expansion$/.test(type) && /[@!]/.test(text));
  if (part.type === "BraceExpansion") return /[$`]/.test(part.text);
  return part.type === "SimpleExpansion" || part.type === "ParameterExpansion" || part.type === "CommandExpansion";
}

function textOf(part: WordPart): string {
  if (part.type === "Literal" || part.type === "SingleQuoted") return part.value;
  // bash ends such a string at its first zero byte.
  if (part.type === "AnsiCQuoted") return part.value.split("\0")[0] as string;
  if (part.type === "ProcessSubstitution") return `/dev/fd/${GAP}`;
  return part.type === "DoubleQuoted" || part.type === "LocaleString" ? part.parts.map(textOf).join("") : GAP;
}
