import type { PolicySource } from "../../github/read-repository.ts";
import type { Gate } from "../gate.ts";
import { type PolicyInForce, readPolicy } from "../read-policy.ts";

/** A reading from before the stored one, which it therefore never replaces. */
const LONG_AGO = -1;

/** The policy just before a branch moved on from `tip`, so that nothing is judged by a policy that it brought along. */
export function policyBefore(
  gate: Gate,
  { defaultBranch, shared }: PolicySource,
  branch: PolicySource["defaultBranch"],
): Promise<PolicyInForce> {
  return readPolicy(
    gate,
    { shared, defaultBranch: branch.name === defaultBranch.name ? branch : defaultBranch },
    LONG_AGO,
  );
}
