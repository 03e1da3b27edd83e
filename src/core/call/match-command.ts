import type { Invocation } from "./invocations.ts";
import { BEFORE_SUBCOMMAND, LETTERS, ONE_SUBCOMMAND, programName } from "./programs.ts";
import { GAP, plainWords, type Word } from "./shell.ts";

/** A program that one command names more often than this is taken to be run with any arguments. */
const MAX_MENTIONS = 16;

/** The words of one of the policy's commands. Null if it is not a plain command. */
export function patternWords(pattern: string): string[] | null {
  // Its stars are ours to read, not the shell's.
  const words = plainWords(pattern.replaceAll("*", "\uE000"));
  return words?.map((word) => word.replaceAll("\uE000", "*")) ?? null;
}

/** The words of a command that runs one program and does nothing else, by itself or as a shell's whole script. */
export function plainCommand(argv: string[]): string[] | null {
  const script = scriptOf(argv);
  return script !== null ? plainWords(script) : argv.some((text) => text.includes(GAP)) ? null : argv;
}

/** The script, if all that the command does is give one to a shell. */
export function scriptOf([program = "", option, script, ...more]: string[]): string | null {
  return /^(ba|z)?sh$/.test(program) && option === "-c" && more.length === 0 ? (script ?? null) : null;
}

/** What permits: `exact` if the words are the pattern's, letter for letter, and `leading` if more follow. */
export function fitOf(pattern: string[], words: string[]): "exact" | "leading" | null {
  const open = pattern.at(-1) === "*" && pattern.length > 1;
  const fixed = open ? pattern.slice(0, -1) : pattern;
  if (words.length < fixed.length || !fixed.every((one, at) => fits(one, words[at] as string))) return null;
  return open || words.length === fixed.length ? "exact" : "leading";
}

/** What restricts: `named` if the text spells the command out, and `unread` if what cannot be read could be it. */
export function sightOf(pattern: string[], invocations: Invocation[]): "named" | "unread" | null {
  const [first = "", ...rest] = pattern.map((word) => word.toLowerCase());
  const program = programName(first);
  const wanted = rest.filter((word) => word !== "*");
  const sought = { program, options: wanted.filter(isOption), operands: wanted.filter((word) => !isOption(word)) };
  if (invocations.some((one) => runs(sought, one, false))) return "named";
  return invocations.some((one) => runs(sought, one, true)) ? "unread" : null;
}

interface Sought {
  program: string;
  options: string[];
  operands: string[];
}

function runs({ program, options, operands }: Sought, { words, starts }: Invocation, guessing: boolean): boolean {
  const places = starts.filter((at) => {
    const { text } = words[at] as Word;
    return (guessing || !text.includes(GAP)) && couldBe(programName(text), program);
  });
  if (guessing && places.length > MAX_MENTIONS) return true;
  return places.slice(0, MAX_MENTIONS).some((at) => {
    const args = words
      .slice(words[at]?.many ? at : at + 1)
      .filter(({ text }) => guessing || !text.includes(GAP))
      .map((word) => ({ ...word, text: word.text.toLowerCase() }));
    // git's settings can give any subcommand another name.
    if (guessing && program === "git" && args.some(({ text }) => /(^|=)alias\./.test(text))) return true;
    return options.every((one) => hasOption(args, one, program)) && hasOperands(args, operands, program);
  });
}

/** In their order, with anything in between. */
function hasOperands(args: Word[], operands: string[], program: string): boolean {
  let found = 0;
  for (const [at, { text, many }] of args.entries()) {
    const before = found;
    const isValue =
      BEFORE_SUBCOMMAND.get(program)?.has(args[at - 1]?.text ?? "") && !args[at - 2]?.text.startsWith("-");
    // An entry may spell out such a value itself, as in `git -C infra push`.
    if (found === 0 && isValue && !many && text.includes(GAP) && operands.length === 1) continue;
    while (found < operands.length && (many || found === before) && couldName(text, operands[found] as string)) found++;
    const maybeValue = /^[-\0][^=]*$/.test(args[at - 1]?.text ?? "");
    if (found === 0 && ONE_SUBCOMMAND.has(program) && !/^[-\0]/.test(text) && !many && !maybeValue) break;
  }
  return found === operands.length;
}

function couldName(text: string, operand: string): boolean {
  const bare = (word: string): string => word.replace(/^(\+|\.\/)+|(?<=[^/])\/$/g, "");
  return couldBe(text, operand) || couldBe(bare(text), bare(operand));
}

/** With one dash or two, shortened, with its value joined on, or as letters in any grouping. */
function hasOption(args: Word[], option: string, program: string): boolean {
  const [name = "", value] = option.replace(/^--?/, "").split(/=(.*)/s);
  const named = args.some(({ text }, at) => {
    if (text.includes(GAP)) return [`-${name}`, `--${name}`].some((one) => couldBe(text.replace(/=.*/s, ""), one));
    const [, dashes, given = "", joined] = /^(--?)([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
    if (!dashes || !(fits(name, given) || (dashes === "--" && name.startsWith(given)))) return false;
    return value === undefined || couldBe(joined ?? args[at + 1]?.text ?? "", value);
  });
  if (named) return true;
  const letters = LETTERS.get(name) ?? (/^-[a-z]{1,4}$/.test(option) ? name : null);
  return letters !== null && [...letters].every((letter) => args.some(({ text }) => hasLetter(text, letter, program)));
}

function hasLetter(text: string, letter: string, program: string): boolean {
  if (/^-[a-z\d\0]+$/.test(text)) return text.includes(letter) || text.includes(GAP);
  // A plus before a refspec forces that push.
  if (text.startsWith("+")) return program === "git" && letter === "f";
  return /^--[a-z]/.test(text) && [...LETTERS].some(([name, its]) => its === letter && name.startsWith(text.slice(2)));
}

function isOption(word: string): boolean {
  return /^--?[^-]/.test(word);
}

/** Whether a word, which may have gaps, can come out as one that the pattern's word matches. */
function couldBe(text: string, pattern: string): boolean {
  if (!text.includes(GAP)) return fits(pattern, text);
  const [known, wanted] = [text.split(GAP), pattern.split("*")];
  const agree = (side: "startsWith" | "endsWith", a = "", b = ""): boolean =>
    b[side](a) || (wanted.length > 1 && a[side](b));
  return agree("startsWith", known[0], wanted[0]) && agree("endsWith", known.at(-1), wanted.at(-1));
}

/** A star stands for any characters. Each piece between two takes its first fit, so the time is linear. */
export function fits(pattern: string, text: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const piece of pieces) {
    const place = at < 0 ? -1 : text.indexOf(piece, at);
    at = place < 0 ? -1 : place + piece.length;
  }
  return at >= 0 && text.length - at >= last.length && text.endsWith(last);
}
