import { POLICY_PATH } from "../../core/policy/policy.ts";
import { readObjectIds } from "../../github/read-blob.ts";
import type { Branch, PolicySource } from "../../github/read-repository.ts";
import type { Gate } from "../gate.ts";
import { type PolicyInForce, readPolicy } from "./read-policy.ts";

/** A reading from before the stored one, which it therefore never replaces. */
const LONG_AGO = -1;

/** The policy just before a branch moved on from `tip`, so that nothing is judged by a policy that it brought along. */
export async function policyBefore(gate: Gate, source: PolicySource, { name, tip }: Branch): Promise<PolicyInForce> {
  const { defaultBranch } = source;
  const [file = null] =
    name === defaultBranch.name ? await readObjectIds(gate.github, [`${tip}:${POLICY_PATH}`]) : [source.file];
  return readPolicy(gate, { ...source, file }, LONG_AGO);
}
