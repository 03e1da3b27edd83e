const INTERVAL = 200;

/** One line on standard error that is written over as work goes on. It shows only on a terminal, and only if the work takes a while. */
export class ProgressLine {
  #shownAt: number;
  #showing = false;

  constructor(
    private readonly stream: Pick<NodeJS.WriteStream, "isTTY" | "write"> = process.stderr,
    private readonly now: () => number = Date.now,
  ) {
    this.#shownAt = now();
  }

  show(text: () => string): void {
    if (!this.stream.isTTY || this.now() < this.#shownAt + INTERVAL) return;
    this.stream.write(`\r${text()}\u001b[K`);
    this.#shownAt = this.now();
    this.#showing = true;
  }

  /** Shows `12 of 60 repositories`. */
  count(done: number, total: number, things: string): void {
    this.show(() => `${done.toLocaleString("en-US")} of ${total.toLocaleString("en-US")} ${things}`);
  }

  clear(): void {
    if (this.#showing) this.stream.write("\r\u001b[K");
    this.#showing = false;
  }
}
