import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { styleText } from "node:util";
import { type Line, rowsOf } from "../review/line.ts";

/** A question is put only once no key has come for so many milliseconds. */
const QUIET = 150;
const INTERRUPT = "\u0003";
const CLEAR_ROW = "\r\u001b[K";

/**
 * Where `approve` writes and asks. Keys count only while a question is open, and one answer is all that it takes, so
 * nothing that was typed ahead or pasted answers the next.
 */
export class Terminal {
  readonly interactive = Boolean(process.stdin.isTTY && process.stdout.isTTY);
  #take: ((keys: string) => void) | null = null;

  constructor() {
    if (!this.interactive) return;
    process.stdin.setEncoding("utf8").on("data", (keys: string) => {
      if (keys.includes(INTERRUPT)) this.#interrupt();
      else this.#take?.(keys);
    });
    process.stdin.on("end", () => this.#interrupt());
    this.#listen(true);
  }

  close(): void {
    this.#listen(false);
  }

  /** Leaves the terminal to another program, which may ask for a passphrase. */
  async lend<T>(work: () => Promise<T>): Promise<T> {
    this.#listen(false);
    return work().finally(() => this.#listen(true));
  }

  say(...lines: Line[]): void {
    process.stdout.write(this.#rows(lines).join(""));
  }

  complain(text: string): void {
    process.stderr.write(this.#rows([[`countersign: ${text}`, "red"]]).join(""));
  }

  /** Sets one proposal off from the last. */
  rule(title: string): void {
    this.say([""], [`== ${title} `.padEnd(Math.min(process.stdout.columns || 80, 120) - 1, "="), "bold"]);
  }

  /** With `pauses`, a screenful at a time. False if the reader stops before the end. */
  async page(batches: AsyncIterable<Line[]>, pauses: boolean): Promise<boolean> {
    const screenful = (): number => Math.max((process.stdout.rows || 24) - 2, 1);
    let room = this.interactive && pauses ? screenful() : Infinity;
    for await (const lines of batches) {
      const rows = this.#rows(lines);
      for (let at = 0; at < rows.length; ) {
        if (room === 0) {
          const key = await this.#key("-- More: space for a page, enter for a line, e to the end, q to stop --");
          if (key === "q") return false;
          room = { " ": screenful(), "\r": 1, "\n": 1, e: Infinity }[key] ?? 0;
        }
        const some = rows.slice(at, at + room);
        process.stdout.write(some.join(""));
        [at, room] = [at + some.length, room - some.length];
      }
    }
    return true;
  }

  /** One line. Null for Ctrl-D. */
  async ask(question: string): Promise<string | null> {
    await new Promise<void>((resolve) => {
      // Keys that came while this process was busy are read after its timers have run.
      const timer = setTimeout(() => setImmediate(resolve), QUIET);
      this.#take = () => timer.refresh();
    });
    const input = new PassThrough();
    const editor = createInterface({ input, output: process.stdout, terminal: true, historySize: 0 });
    return new Promise((resolve) => {
      this.#take = (keys) => input.write(/^[^\r\n]*[\r\n]?/.exec(keys)?.[0]);
      editor.on("close", () => {
        this.#take = null;
        resolve(null);
      });
      editor.question(this.#paint([question, "bold"]), (answer) => {
        resolve(answer.trim());
        editor.close();
      });
    });
  }

  #key(prompt: string): Promise<string> {
    process.stdout.write(this.#paint([prompt.slice(0, (process.stdout.columns || 80) - 1), "dim"]));
    return new Promise((resolve) => {
      this.#take = (keys) => {
        this.#take = null;
        process.stdout.write(CLEAR_ROW);
        resolve(keys.charAt(0));
      };
    });
  }

  #rows(lines: Line[]): string[] {
    const columns = process.stdout.isTTY ? process.stdout.columns || 80 : Infinity;
    return lines.flatMap(([text, style]) => rowsOf(text, columns).map((row) => `${this.#paint([row, style])}\n`));
  }

  #paint([text, style]: Line): string {
    return style && process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
  }

  #listen(on: boolean): void {
    if (!this.interactive) return;
    process.stdin.setRawMode(on);
    if (on) process.stdin.resume();
    else process.stdin.pause();
  }

  #interrupt(): void {
    process.stdout.write("\n");
    process.exit(130);
  }
}
