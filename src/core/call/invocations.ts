import {
  EVALUATORS,
  FILLERS,
  INERT,
  isInertGit,
  PRINTERS,
  programName,
  SHELLS,
  takesValue,
  WITH_OPERAND,
  WRAPPERS,
} from "./programs.ts";
import { ANY, commandsIn, GAP, type Simple, type Word } from "./shell.ts";

/** Past any of these, a command counts as one that cannot be read. */
const MAX_SCRIPTS_DEEP = 8;
const MAX_TIMES_READ = 16;
const MAX_SHELL_OPTIONS = 32;

const MARK_OPTION = /^(-\w*?[IJi]|--replace=?)/;
const SPLIT_OPTION = /^(-\w*?S|--s[-a-z]*=?)/;
const SHELL_OPTION = /^(-\w*[is]|--shell|--login)$/;
/** bash runs a substitution in an array's index wherever it takes text for a number or a variable's name. */
const IN_INDEX = /\w\[(?:\$\(|`)[^\]\n]*/g;
const SCRIPT_MARK = /[\s;&|()<>`$'"\\]/;

/** Words, and the places among them where a program's name may stand. */
export interface Invocation {
  words: Word[];
  starts: number[];
  outputs?: string[];
}

const UNREADABLE: Invocation = { words: [ANY], starts: [0] };

/** Everything that a command may run, as far as its own text tells. */
export function invocationsOf(argv: string[], values: string[] = []): Invocation[] {
  const reader = new Reader(MAX_TIMES_READ * (argv.join(" ").length + 1));
  reader.command({ words: argv.map((text) => ({ text })), values, input: null }, 0);
  return reader.found;
}

class Reader {
  readonly found: Invocation[] = [];
  /** How many more it may parse. */
  private characters: number;

  constructor(characters: number) {
    this.characters = characters;
  }

  /** Returns whether the program may run what it is given. */
  command({ words: given, values, input, outputs }: Simple, depth: number): boolean {
    const words = withFilledIn(given);
    const starts: number[] = [];
    this.found.push({ words, starts, outputs });
    for (const value of values) this.mention(value);
    /** The wrapper whose program is awaited, "" at the start, and how many words may come before that program. */
    let wrapper: string | null = "";
    let spare = 0;
    let script: Word | null = null;
    /** `find` runs one command after another, so what follows an inert one is data only up to the next. */
    let [inFind, isData] = [false, false];
    for (const [at, word] of words.entries()) {
      const { text, many } = word;
      if (text.startsWith("-") && FILLERS.has(text)) [inFind, isData] = [true, false];
      if (isData) continue;
      if (word === script && !text.includes(GAP)) continue;
      const awaited: boolean = wrapper !== null;
      if (awaited || !text.includes(GAP)) starts.push(at);
      this.mention(text);
      const name = programName(text);
      if (wrapper && /^-|^\w+=/.test(text) && !WRAPPERS.has(name)) {
        if (wrapper === "command" && /^-[vV]$/.test(text) && !inFind) return false;
        if (wrapper === "env" && SPLIT_OPTION.test(text))
          this.evaluate([text.replace(SPLIT_OPTION, "")], words, at, depth);
        if (wrapper === "sudo" && SHELL_OPTION.test(text) && input !== null) this.script(input, depth);
        if (takesValue(wrapper, text)) spare = 1 + Number(WITH_OPERAND.has(wrapper));
        continue;
      }
      const sure = awaited && spare-- <= 0 && !many;
      if (sure && (INERT.has(name) || (name === "git" && !inFind && isInertGit(words.slice(at + 1))))) {
        if (!inFind) return false;
        [wrapper, isData] = [null, true];
        continue;
      }
      if (SHELLS.has(name) && (awaited || name !== ".")) {
        script = scriptOf(words.slice(at + 1, at + 1 + MAX_SHELL_OPTIONS), input, awaited);
        if (script) this.script(script.text, depth);
      }
      if (EVALUATORS.has(name) && awaited && this.characters >= 0) {
        if (name === "alias") for (const one of words.slice(at + 1)) this.script(aliased(one), depth);
        else this.evaluate([], words, at, depth);
      }
      if (WRAPPERS.has(name) && (awaited || FILLERS.has(name)))
        [wrapper, spare] = [name, Number(WITH_OPERAND.has(name))];
      else if (sure) wrapper = null;
    }
    if (input !== null && input !== script?.text) this.mention(input);
    return true;
  }

  private script(text: string, depth: number): void {
    this.characters -= text.length + 1;
    const commands = depth < MAX_SCRIPTS_DEEP && this.characters >= 0 ? commandsIn(text) : null;
    if (!commands) {
      this.found.push(UNREADABLE);
      return;
    }
    for (const index of text.match(IN_INDEX) ?? []) this.mention(index);
    const running = new Set<object | undefined>();
    for (const one of commands) if (this.command(one, depth + 1) && one.input !== null) running.add(one.pipeline);
    for (const { pipeline, words, input } of commands) {
      if (!pipeline || !running.has(pipeline) || !PRINTERS.has(programName(words[0]?.text ?? ""))) continue;
      const printed = words[0]?.text.endsWith("cat") ? [input ?? ""] : words.slice(1).map(({ text }) => text);
      this.mention(printed.join(" "));
    }
  }

  /** The words after `at`, each as a script and all as one. */
  private evaluate(first: string[], words: Word[], at: number, depth: number): void {
    if (this.characters < 0) return;
    const texts = [...first, ...words.slice(at + 1).map(({ text }) => text)];
    const scripts = texts.length > 1 ? texts.filter((text) => SCRIPT_MARK.test(text)) : [];
    for (const text of [texts.join(" "), ...scripts]) this.script(text, depth);
  }

  /** Text that a program may run, in any language. Only what it spells out counts. */
  private mention(text: string): void {
    if (!SCRIPT_MARK.test(text)) return;
    const joined = text.replaceAll("\\\n", "");
    // In other languages than a shell's, quotes and escapes part words, and a list goes on over lines.
    const parted = joined.replaceAll("\\n", "\n").replace(/,\s+|\\t|["'+]|(?<=\t)[-@]/g, " ");
    for (const line of new Set(`${joined}\n${parted}`.split(/[\n;&|]/))) {
      const words = (line.replace(/["'\\]/g, "").match(/[^\s,()[\]{}<>`=!\0]+/g) ?? []).map((text) => ({ text }));
      if (words.length > 0) this.found.push({ words, starts: [...words.keys()] });
    }
  }
}

/** What a shell with these arguments runs. A script in a file is not read, like any other program's source. */
function scriptOf(args: Word[], input: string | null, sure: boolean): Word | null {
  let inline = false;
  for (let at = 0; at < args.length; at++) {
    const word = args[at] as Word;
    const { text } = word;
    if (text === "--version" || text === "--help") return null;
    // No option has a slash.
    if (text.startsWith(GAP) && sure && (word.many || (at + 1 < args.length && !text.includes("/")))) return ANY;
    if (/^(-[a-z]*c|--command)/i.test(text)) inline = true;
    else if (/^-\w*s/.test(text)) return { text: input ?? GAP };
    if (/^([-+]\w*[oO]|--rcfile|--init-file)$/.test(text)) at++;
    if (/^[-+]/.test(text) && !SCRIPT_MARK.test(text)) continue;
    return inline ? word : /^\/(dev|proc)\//.test(text) ? ANY : null;
  }
  if (args.length === MAX_SHELL_OPTIONS) return ANY;
  return sure || input !== null ? { text: input ?? GAP } : null;
}

/** An alias takes whatever arguments it is later given. */
function aliased({ text }: Word): string {
  return `${text.slice(text.indexOf("=") + 1)} "$@"`;
}

/** The words as a command gets them from `xargs` or `find`. */
function withFilledIn(words: Word[]): Word[] {
  const at = words.findIndex(({ text }) => FILLERS.has(programName(text)));
  if (at < 0) return words;
  const option = words.findIndex(({ text }, index) => index > at && MARK_OPTION.test(text));
  const spelled = words[option]?.text ?? "";
  const apart = /^-\w*[IJ]$/.test(spelled);
  const mark = (apart ? words[option + 1]?.text : spelled.replace(MARK_OPTION, "")) || "{}";
  const filled = words.map((word, index) => {
    if (index <= at || index === option || (apart && index === option + 1)) return word;
    return { ...word, text: word.text.replaceAll("{}", GAP).replaceAll(index > option ? mark : GAP, GAP) };
  });
  return words[at]?.text.startsWith("-") ? filled : [...filled, ANY];
}
