import { UserError } from "../core/errors.ts";
import type { Chains } from "./check-chains.ts";

export function requireIntact({ broken }: Chains, consequence: string): void {
  if (broken.length === 0) return;
  const places = broken.map(({ repository, seq }) => `entry ${seq} of repository ${repository}`).join(", ");
  throw new UserError(`The ledger's chain is broken at ${places}. ${consequence}`);
}
