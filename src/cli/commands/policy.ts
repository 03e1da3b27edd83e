import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { UserError } from "../../core/errors.ts";
import { ACTIONS_BOT_WARNING, namesActionsBot } from "../../core/policy/agents.ts";
import { policyJsonSchema, SCHEMA_FILE } from "../../core/policy/parse-policy.ts";
import { POLICY_PATH } from "../../core/policy/policy.ts";
import { formatProblems } from "../../core/policy/problem.ts";
import { printable } from "../../core/printable.ts";
import { fingerprint } from "../../core/signature/ssh.ts";
import { repositoryRoot } from "../../git/clone.ts";
import type { Holder } from "../../install/key-holder.ts";
import { readOrganization, readPolicyFile } from "../policy-file.ts";

export async function validate(given: string | undefined, options: { organization?: string }): Promise<void> {
  const file = given ?? (await policyPath());
  const parsed = await readPolicyFile(file, await readOrganization(options.organization));
  if ("problems" in parsed) {
    console.log(formatProblems(file, parsed.problems));
    process.exitCode = 1;
    return;
  }
  console.log(`${printable(file)} is valid.`);
  if (parsed.policy.trusted?.some(namesActionsBot)) console.log(`Warning: ${ACTIONS_BOT_WARNING}`);
}

async function policyPath(): Promise<string> {
  return relative(".", join(await repositoryRoot(process.cwd()), POLICY_PATH));
}

interface InitOptions {
  solo?: boolean;
  key?: string;
  user?: string;
  force?: boolean;
}

export async function init({ solo, key, user, force = false }: InitOptions): Promise<void> {
  if (user !== undefined && key === undefined) throw new UserError("--user says whose key it is. Give --key FILE too.");
  const kind = solo || key !== undefined ? "solo" : "team";
  const policy = await policyPath();
  const holder = key === undefined ? null : await (await import("../../install/key-holder.ts")).readHolder(key, user);
  const schema = join(dirname(policy), SCHEMA_FILE);
  if (!(await create(policy, starterPolicy(kind, holder), force))) {
    throw new UserError(`${policy} exists already. Edit it, or replace it with --force.`);
  }
  console.log(`Wrote ${policy}, a ${kind} policy.`);
  // A copy beside the policy is the one place that every clone's editor can find.
  if (await create(schema, policyJsonSchema(), force)) console.log(`Wrote ${schema}, for editors.`);
  console.log("The policy takes effect once it is on the default branch.");
  if (holder) console.log(printable(`From then on, ${holder.login} approves with the key ${fingerprint(holder.key)}:`));
  if (holder) console.log(`  countersign approve NUMBER --key ${printable(key as string)}\n${RESTS_ON}`);
  else if (solo) console.log("An agent that holds your token can approve too. --key FILE prevents that.");
}

const RESTS_ON =
  "That holds only while the agent cannot read the key or use it unasked, and its token cannot edit or bypass the ruleset.";

/** False if the file exists and stays. A symlink in its place is never written through. */
async function create(file: string, text: string, force: boolean): Promise<boolean> {
  try {
    await mkdir(dirname(file), { recursive: true });
    if (force) await rm(file, { force: true });
    await writeFile(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") return false;
    throw new UserError(`Cannot write ${file}: ${message}`, { cause: error });
  }
}

const GOVERN = {
  team: `govern: agents # everyone, if your agents use a person's token and leave no mark
outsiders: govern # pass lets pull requests from people without write permission by, if no agent can merge`,
  solo: `# An agent that works under your account cannot be told from you, so your own pull requests need /approve too.
govern: everyone`,
};

const APPROVERS = {
  team: `approvers:
  permission: write # or name users and teams
  exclude: [author, pushers] # add requester to rule out whoever asked for the work`,
  solo: `# You may approve a pull request that an agent opened under your account.
# The cost: an agent that holds your token can approve too. \`countersign init --solo --key FILE\` prevents that.
approvers:
  permission: write
  exclude: []`,
};

function signedApprovers({ login, key }: Holder): string {
  return `# Only your signature approves, even your own pull requests: countersign approve NUMBER --key FILE
# ${RESTS_ON}
approvers:
  permission: write
  self: signed
  keys:
    "${login}":
      - ${key}
      # Add a spare: replacing a lost key takes a signed approval too.`;
}

export function starterPolicy(kind: keyof typeof APPROVERS, holder: Holder | null = null): string {
  return `# yaml-language-server: $schema=./${SCHEMA_FILE}
# Countersign reads this file from the default branch. Check it with \`countersign validate\`.

mode: enforce # observe reports each verdict and blocks nothing
${GOVERN[kind]}

${holder ? signedApprovers(holder) : APPROVERS[kind]}
  # true lets GitHub's own Approve count, except for CRITICAL changes, and makes Request changes a denial.
  # The cost: a review names no digest, and GitHub does not say if an app that holds an approver's token wrote it.
  reviews: false

# An approval survives an update from the base that merges cleanly, unless a change is CRITICAL. never asks again.
carry_over: clean-merge

# How many people must approve a change of each class.
approvals: { low: 1, moderate: 1, high: 1, critical: 1 }

# Count a bot's own work as a person's. It can never approve.
# trusted:
#   - pre-commit-ci[bot]

# Limit what an agent may touch.
# agents:
#   copilot:
#     may: { paths: ["src/**", "test/**", "docs/**"] }

# Raise the class of sensitive paths, or lower that of fixtures. HIGH and CRITICAL changes need a criterion or an /allow.
# risk:
#   - { class: critical, paths: ["infra/**"] }
#   - { class: moderate, paths: ["test/fixtures/**"], override: true }

# Hold each pull request until a check has succeeded on its head commit.
# obligations:
#   - { id: tests, check: test }
`;
}
