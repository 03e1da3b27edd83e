import { styleText } from "node:util";
import type { ReasonCode } from "../core/verdict/verdict.ts";
import type { Comment, PullRequest } from "../sandbox/script/pull-request.ts";
import type { Check } from "../sandbox/script/read-check.ts";
import { RestError } from "../sandbox/script/rest-client.ts";
import type { User } from "../sandbox/script/user.ts";

const INDENT = " ".repeat(5);
const WIDTH = 88;

/** Tells a story. What it says of the App is read back from the sandbox, never from the script. */
export class Narrator {
  private steps = 0;

  constructor(private readonly print: (line: string) => void) {}

  title(text: string): void {
    this.print(`\n${paint("bold", text)}`);
  }

  step(text: string): void {
    this.print(`\n${String(++this.steps).padStart(3)}. ${text}`);
  }

  detail(text: string): void {
    for (const line of text.split("\n").flatMap(wrap)) this.print(INDENT + paint("dim", line));
  }

  /** Prints the check as it stands, and stops the story if it does not give the reason that the story is about. */
  async check(pull: PullRequest, expected: ReasonCode): Promise<Check> {
    const check = await pull.check();
    this.print(`${INDENT}${badge(check)}  ${check.title}  ${paint("dim", `(${check.reasons.join(", ")})`)}`);
    this.detail(`  head ${check.head.slice(0, 7)}, digest ${check.digest.slice(0, 16)}, revision ${check.revision}`);
    if (!check.reasons.includes(expected)) throw new Error(`The check should say ${expected}:\n${check.summary}`);
    return check;
  }

  /** Prints the changes as the check groups them, less their object ids. */
  changes({ text }: Check): void {
    for (const line of text.split("\n").filter((one) => /^(####|-) /.test(one))) {
      const short = plain(line.replace(/ · `\d{6} .*$/, ""));
      this.detail(short.replace("#### ", "").replace(/^- /, "  "));
    }
  }

  comment({ user, body }: Comment): void {
    this.detail(`${user.login}: ${body.split("\n\n").map(plain).filter(Boolean).join("\n  ")}`);
  }

  /** Has a user try to merge, and says what came of it. */
  async merge(user: User, pull: PullRequest): Promise<void> {
    try {
      await user.merge(pull);
      this.detail("Merged.");
    } catch (error) {
      if (!(error instanceof RestError && error.status === 405)) throw error;
      this.detail(`The merge is refused: ${error.reason}`);
    }
  }

  async answer(pull: PullRequest, comment: Comment): Promise<void> {
    const { thumbsUp, replies } = await pull.answerTo(comment);
    this.comment(comment);
    if (thumbsUp) this.detail("countersign[bot] reacts with +1");
    for (const reply of replies) this.detail(`countersign[bot]: ${plain(reply)}`);
  }
}

function badge({ conclusion }: Check): string {
  if (conclusion === "success") return paint("green", "✔ success");
  if (conclusion === "failure") return paint("red", "✘ failure");
  return paint("yellow", `● ${conclusion}`);
}

function plain(markdown: string): string {
  return markdown
    .replace(/<!--.*?-->|^```.*$|^### .*$|\*\*|`/gm, "")
    .trim()
    .replace(/\n+(\/?)/g, (_, command) => (command ? "\n  /" : " "));
}

function wrap(line: string): string[] {
  const [first = "", ...rest] = line.match(new RegExp(`.{1,${WIDTH}}(?= |$)|\\S+`, "g")) ?? [];
  return [first, ...rest.map((part) => `  ${part.trimStart()}`)];
}

/** Styles text for a terminal, and leaves it plain for a pipe or under NO_COLOR. */
export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}
