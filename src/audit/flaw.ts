/** What is wrong with the part of an export that is being read. The verifier adds where. */
export class Flaw extends Error {
  override readonly name = "Flaw";
}

export function insist(condition: unknown, flaw: string): asserts condition {
  if (!condition) throw new Flaw(flaw);
}
