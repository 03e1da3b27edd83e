import { KNOWN_AGENTS } from "../core/agents.ts";
import { digest } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import {
  MAX_POLICY_BYTES,
  type ParsedPolicy,
  POLICY_TOO_LARGE,
  type Problem,
  parsePolicy,
  wholeFileProblem,
} from "../core/parse-policy.ts";
import { DEFAULT_POLICY, mapUsers, POLICY_PATH, type Policy } from "../core/policy.ts";
import { readBlob } from "../github/read-blob.ts";
import { readAccount } from "../github/read-people.ts";
import type { Branch } from "../github/read-repository.ts";
import { loadPins, loadPolicy, pinLogin, savePolicy } from "../store/repositories.ts";
import type { Gate } from "./gate.ts";

export interface PolicyInForce {
  /** While the file is invalid this is the last valid policy, or else the defaults. */
  policy: Policy;
  digest: Digest;
  problems: Problem[];
  /** Changes whenever a verdict could. */
  key: Digest;
}

/** The policy at the default branch's tip. `at` is when that tip was looked up. */
export async function readPolicy(gate: Gate, defaultBranch: Branch, at: number): Promise<PolicyInForce> {
  const stored = await loadPolicy(gate.db, gate.repository);
  const source = digest([defaultBranch.tip]);
  let { reading } = stored;
  if (reading?.source !== source) {
    reading = {
      source,
      parsed: (await readPolicyFile(gate, `${defaultBranch.tip}:${POLICY_PATH}`)) ?? { policy: DEFAULT_POLICY },
    };
    await savePolicy(gate.db, gate.repository, reading, at);
  }
  const { parsed } = reading;
  const policy = "policy" in parsed ? parsed.policy : (stored.lastValid ?? DEFAULT_POLICY);
  const problems = "problems" in parsed ? parsed.problems : [];
  return { policy, digest: digest(policy), problems, key: digest([policy, problems, defaultBranch.name]) };
}

/** The policy in a blob, with its logins resolved. Null if there is no such file. */
export async function readPolicyFile(gate: Gate, expression: string): Promise<ParsedPolicy | null> {
  const blob = await readBlob(gate.github, expression, MAX_POLICY_BYTES);
  if (blob === "missing") return null;
  if (blob === "too-large") return POLICY_TOO_LARGE;
  if (blob === "not-a-file") return wholeFileProblem("this is not a file");
  const parsed = parsePolicy(blob);
  return "policy" in parsed ? pinLogins(gate, parsed.policy) : parsed;
}

/** A login keeps the id that it had when a policy first named it, so whoever takes the name later gains nothing. */
async function pinLogins({ db, github, repository }: Gate, policy: Policy): Promise<ParsedPolicy> {
  const logins = new Set<string>();
  mapUsers(policy, (user) => {
    if (typeof user === "string") logins.add(user);
    return user;
  });
  const pins = new Map([...KNOWN_AGENTS, ...(await loadPins(db, repository))]);
  for (const login of [...logins].filter((one) => !pins.has(one))) {
    const account = await readAccount(github, login);
    if (account === null) return wholeFileProblem(`GitHub has no account named ${login}`);
    await pinLogin(db, repository, login, account.id);
    pins.set(login, account.id);
  }
  return { policy: mapUsers(policy, (user) => (typeof user === "string" ? (pins.get(user) as number) : user)) };
}
