/** Counts what the histories did, so that a run cannot pass by doing nothing. */
export class Tally {
  readonly #counts = new Map<string, number>();

  add(name: string): void {
    this.#counts.set(name, this.of(name) + 1);
  }

  of(name: string): number {
    return this.#counts.get(name) ?? 0;
  }

  print(): string {
    const totals = ["histories", "steps", "requests", "greens posted", "dispatches answered", "dispatches unanswered"];
    const checks = ["final pull", "final group", "interim pull", "interim group"].map((sort) => {
      const all = this.of(`${sort} green`) + this.of(`${sort} shut`) + this.of(`${sort} either`);
      const share = (name: string): string => `${((100 * this.of(`${sort} ${name}`)) / (all || 1)).toFixed(1)}%`;
      const shares = `${share("green")} had to be green (${share("authorized")} by approval), ${share("shut")} shut`;
      return `${sort} checks: ${all}; ${shares}, ${share("either")} could be either`;
    });
    return [...totals.map((name) => `${name}: ${this.of(name)}`), ...checks].join("\n");
  }
}
