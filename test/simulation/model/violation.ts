export type Invariant =
  | "landed"
  | "ran"
  | "recorded"
  | "never-falsely-green"
  | "under-strain"
  | "settles"
  | "way-out"
  | "ledger"
  | "no-crash";

export class Violation extends Error {
  constructor(
    readonly invariant: Invariant,
    message: string,
  ) {
    super(`${invariant}: ${message}`);
  }
}
