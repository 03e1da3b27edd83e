export type Invariant = "never-falsely-green" | "settles" | "dispatch" | "no-crash";

export class Violation extends Error {
  constructor(
    readonly invariant: Invariant,
    message: string,
  ) {
    super(`${invariant}: ${message}`);
  }
}
