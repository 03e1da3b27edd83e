const HOUR = 3_600_000;

/** The time of a sandbox and its App. It stands still unless it is moved, so a story does not depend on how fast it runs. */
export class Clock {
  #time: number;

  // A command that a story starts reads the real clock. Starting ahead of it makes the jobs that it queues due at once.
  constructor(start = (Math.floor(Date.now() / HOUR) + 2) * HOUR) {
    this.#time = start;
  }

  readonly now = (): number => this.#time;

  /** One act of the cast. The acts of a short story fall into one second, where GitHub's times cannot order them. */
  readonly tick = (): void => this.advance(10);

  advance(milliseconds: number): void {
    this.#time += milliseconds;
  }

  toNextSecond(): void {
    this.advance(1000 - (this.#time % 1000));
  }
}
