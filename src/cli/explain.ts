import { Command, InvalidArgumentError } from "commander";
import { TooLarge, UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { CODEOWNERS_PATHS, MAX_CODEOWNERS_BYTES } from "../core/policy/codeowners.ts";
import { user } from "../core/policy/fields.ts";
import { type OwnerLine, parseOwnerLines } from "../core/policy/owner-lines.ts";
import {
  MAX_POLICY_BYTES,
  type ParsedPolicy,
  POLICY_TOO_LARGE,
  parsePolicy,
  wholeFileProblem,
} from "../core/policy/parse-policy.ts";
import { DEFAULT_POLICY, POLICY_PATH } from "../core/policy/policy.ts";
import { printable } from "../core/printable.ts";
import { readAction } from "../git/read-action.ts";
import { readFileAt } from "../git/read-file-at.ts";
import { resolveCommit } from "../git/resolve-commit.ts";
import { explainAction } from "./explain-action.ts";
import { formatExplanation } from "./format-explanation.ts";
import { formatProblems } from "./format-problems.ts";
import { identifyAgent } from "./identify-agent.ts";
import { readPolicyFile } from "./read-policy-file.ts";

interface Options {
  agent?: string | number;
  policy?: string;
  target?: string;
  json?: boolean;
}

export function explainCommand(): Command {
  return new Command("explain")
    .description("show the class of each change from HEAD into BASE, and what it would need, offline")
    .argument("<BASE>", "the branch to merge into, such as origin/main")
    .argument("<HEAD>", "the branch or commit to merge")
    .option("--agent <LOGIN>", "who proposes it: a login, an account id, or an agent's name", parseAgent)
    .option("--policy <FILE>", `the policy to judge by (default: BASE's ${POLICY_PATH})`)
    .option("--target <BRANCH>", "the target branch's name on GitHub (default: BASE's, less any remote)")
    .option("--json", "print one JSON object")
    .action(explain);
}

async function explain(base: string, head: string, options: Options): Promise<void> {
  const cwd = process.cwd();
  const action = await readAction(cwd, base, head, options.target);
  const tip = await resolveCommit(cwd, base);
  const parsed = await (options.policy === undefined ? readPolicyAt(cwd, tip) : readPolicyFile(options.policy));
  const file = options.policy ?? `${base}:${POLICY_PATH}`;
  if (parsed && "problems" in parsed) {
    throw new UserError(
      `policy-invalid: repair the policy, or name another with --policy.\n${formatProblems(file, parsed.problems)}`,
    );
  }
  const policy = parsed?.policy ?? DEFAULT_POLICY;
  const explanation = await explainAction(action, identifyAgent(policy, options.agent), () =>
    readOwnersAt(cwd, tip),
  ).catch((error) => {
    throw error instanceof TooLarge ? new UserError(`too-large: there are ${error.message}.`) : error;
  });
  const [source, login] = [parsed && file, options.agent?.toString() ?? null];
  console.log(
    options.json
      ? printable(JSON.stringify({ policy: source, mode: policy.mode, agent: login, ...explanation }))
      : formatExplanation(explanation, { policy, source, login }),
  );
}

async function readPolicyAt(cwd: string, commit: Oid): Promise<ParsedPolicy | null> {
  const file = await readFileAt(cwd, commit, POLICY_PATH, MAX_POLICY_BYTES);
  if (file === "missing") return null;
  if (file === "too-large") return POLICY_TOO_LARGE;
  return file === "not-a-file" ? wholeFileProblem("this is not a file") : parsePolicy(file);
}

async function readOwnersAt(cwd: string, commit: Oid): Promise<OwnerLine[]> {
  for (const path of CODEOWNERS_PATHS) {
    const file = await readFileAt(cwd, commit, path, MAX_CODEOWNERS_BYTES);
    if (file === "too-large") throw new TooLarge(MAX_CODEOWNERS_BYTES, "bytes in CODEOWNERS");
    if (typeof file !== "string") return parseOwnerLines(file);
  }
  return [];
}

function parseAgent(text: string): string | number {
  const parsed = user.safeParse(text);
  if (!parsed.success) throw new InvalidArgumentError("Give a login such as renovate[bot], or an account id.");
  return parsed.data;
}
