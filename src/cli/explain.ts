import { Command, InvalidArgumentError, Option } from "commander";
import { checkLanding } from "../changes/check-landing.ts";
import { MAX_COMMITS } from "../changes/object-source.ts";
import type { Rebase } from "../changes/replay-commits.ts";
import { pullRequestAction } from "../core/action/action.ts";
import { digest } from "../core/digest.ts";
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
import type { Policy } from "../core/policy/policy.ts";
import { DEFAULT_POLICY, POLICY_PATH } from "../core/policy/policy.ts";
import { printable } from "../core/printable.ts";
import type { Obstacle } from "../core/verdict/verdict.ts";
import { Lacking } from "../git/clone.ts";
import type { CloneObjects } from "../git/clone-objects.ts";
import { readFileAt, withObjects } from "../git/clone-objects.ts";
import type { LocalPullRequest } from "../git/read-action.ts";
import { AmbiguousMergeBase, readProposed, resolvePullRequest } from "../git/read-action.ts";
import type { Findings, MergeMethod, Note } from "./explain-action.ts";
import { explainAction, MERGE_METHODS } from "./explain-action.ts";
import { formatExplanation } from "./format-explanation.ts";
import { formatProblems } from "./format-problems.ts";
import { identifyAgent } from "./identify-agent.ts";
import { readPolicyFile } from "./read-policy-file.ts";

interface Options {
  agent?: string | number;
  policy?: string;
  target?: string;
  mergeMethods: MergeMethod[];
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
    .addOption(
      new Option("--merge-methods <LIST>", "the methods that the repository and its merge queue allow")
        .default(MERGE_METHODS, MERGE_METHODS.join())
        .argParser(parseMergeMethods),
    )
    .option("--json", "print one JSON object")
    .action(explain);
}

async function explain(base: string, head: string, options: Options): Promise<void> {
  const cwd = process.cwd();
  const pull = await resolvePullRequest(cwd, base, head, options.target);
  await withObjects(cwd, async (objects) => {
    const parsed = await (options.policy === undefined
      ? readPolicyAt(objects, pull.base)
      : readPolicyFile(options.policy));
    const file = options.policy ?? `${base}:${POLICY_PATH}`;
    if (parsed && "problems" in parsed) {
      throw new UserError(
        `policy-invalid: repair the policy, or name another with --policy.\n${formatProblems(file, parsed.problems)}`,
      );
    }
    const policy = parsed?.policy ?? DEFAULT_POLICY;
    const { agent, mergeMethods, json } = options;
    const setting = {
      policy: parsed && file,
      mode: policy.mode,
      agent: agent?.toString() ?? null,
      head: pull.head,
      mergeMethods,
    };
    const print = async (findings: Findings): Promise<void> => {
      const explanation = {
        ...setting,
        ...(await explainAction(findings, identifyAgent(policy, agent), () => readOwnersAt(objects, pull.base))),
      };
      console.log(json ? printable(JSON.stringify(explanation)) : formatExplanation(explanation, policy));
    };
    try {
      await print(await examine(objects, pull, policy, mergeMethods));
    } catch (error) {
      // The App's verdict is known, though the changes cannot be judged. The command still fails, as `digest` does.
      await print({ base: `refs/heads/${pull.target}`, action: null, obstacle: obstacleOf(error), notes: [] });
      throw error;
    }
  });
}

/** What the App would read of the pull request at its first look. */
async function examine(
  objects: CloneObjects,
  pull: LocalPullRequest,
  policy: Policy,
  methods: MergeMethod[],
): Promise<Findings> {
  const difference = await readProposed(objects, pull);
  const action = pullRequestAction(pull.target, difference.changes);
  const found = { base: action.base, action, obstacle: null, notes: [] };
  try {
    const range = await objects.history.compare(pull.base, pull.head, MAX_COMMITS);
    const allowed = { mergeCommitAllowed: methods.includes("merge"), rebaseMergeAllowed: methods.includes("rebase") };
    const { obstacle, conflict } = await checkLanding(objects, range, difference, {
      ...allowed,
      policy,
      digest: digest(action),
    });
    return { ...found, obstacle, notes: conflict && !obstacle ? [conflictNote(conflict)] : [] };
  } catch (error) {
    if (!(error instanceof Lacking)) return { ...found, obstacle: obstacleOf(error) };
    return {
      ...found,
      notes: [{ code: "commits-unchecked", message: `Whether a rebase is needed was not checked. ${error.message}` }],
    };
  }
}

/** The App asks GitHub whether it could rebase the branch all the same. Nothing in a clone tells. */
function conflictNote({ path }: Rebase): Note {
  const message =
    `Replaying the commits onto BASE conflicts at ${JSON.stringify(path)}. The check says rebase-needed only if GitHub ` +
    "could rebase them all the same. To be sure, rebase or squash the branch.";
  return { code: "rebase-conflict", message };
}

/** Any other error is thrown again. */
function obstacleOf(error: unknown): Obstacle {
  if (error instanceof TooLarge) return { code: "too-large", limit: error.limit, of: error.of };
  if (error instanceof AmbiguousMergeBase) return { code: "ambiguous-merge-base" };
  throw error;
}

async function readPolicyAt(objects: CloneObjects, commit: Oid): Promise<ParsedPolicy | null> {
  const file = await readFileAt(objects, commit, POLICY_PATH, MAX_POLICY_BYTES);
  if (file === "missing") return null;
  if (file === "too-large") return POLICY_TOO_LARGE;
  return file === "not-a-file" ? wholeFileProblem("this is not a file") : parsePolicy(file);
}

async function readOwnersAt(objects: CloneObjects, commit: Oid): Promise<OwnerLine[]> {
  for (const path of CODEOWNERS_PATHS) {
    const file = await readFileAt(objects, commit, path, MAX_CODEOWNERS_BYTES);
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

function parseMergeMethods(text: string): MergeMethod[] {
  const given = text
    .toLowerCase()
    .split(",")
    .map((name) => name.trim());
  if (given.every((name) => MERGE_METHODS.some((method) => method === name)))
    return MERGE_METHODS.filter((method) => given.includes(method));
  throw new InvalidArgumentError("Give one or more of merge, squash and rebase, with commas between them.");
}
