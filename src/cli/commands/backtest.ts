import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { withAdditions } from "../../backtest/additions.ts";
import { backtest as run } from "../../backtest/backtest.ts";
import { toJson, toText } from "../../backtest/format.ts";
import type { Examine } from "../../backtest/ruling.ts";
import type { Amend } from "../../backtest/suggest.ts";
import { UserError } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import type { OwnersFile } from "../../core/policy/owners-file.ts";
import type { PolicyFile } from "../../core/policy/parse-policy.ts";
import { POLICY_PATH, type Policy } from "../../core/policy/policy.ts";
import { printable } from "../../core/printable.ts";
import { requireRepository } from "../../git/clone.ts";
import { withObjects } from "../../git/clone-objects.ts";
import { workTreesAround } from "../../git/find-program.ts";
import { resolveCommit } from "../../git/read-action.ts";
import type { MergeMethod } from "../arguments.ts";
import { examineClone, explainAction, type Findings, obstacleOf } from "../explanation.ts";
import {
  choosePolicy,
  describePolicy,
  effectivePolicy,
  type Organization,
  readOrganization,
  readOwnersAt,
  readPolicyBytes,
  readPolicyBytesAt,
} from "../policy-file.ts";
import { ProgressLine } from "../progress.ts";

const MAX_COUNT = 100_000;

interface Options {
  policy?: string;
  organization?: string;
  count: number;
  mergeMethods: MergeMethod[];
  json?: boolean;
}

export async function backtest(branch: string, options: Options): Promise<void> {
  const { count, mergeMethods, json } = options;
  if (count > MAX_COUNT)
    throw new UserError(`--count is at most ${MAX_COUNT}. For older changes, name an older commit.`);
  const cwd = process.cwd();
  await requireRepository(cwd);
  const tip = await resolveCommit(cwd, branch);
  const organization = await readOrganization(options.organization);
  const { name, file } = await findOwnPolicy(cwd, branch, tip, options.policy);
  const chosen = choosePolicy(name, file, organization);
  const { policy, source } = chosen;
  const line = new ProgressLine();
  const result = await run({
    ...{ cwd, tip, count, policy },
    amend: file ? amending(file, organization) : amending(organization?.file ?? Buffer.alloc(0)),
    examine: examineAsExplainDoes(policy, mergeMethods),
    progress: (done, total, things) => line.count(done, total, things),
  }).finally(() => line.clear());
  const setting = { branch, tip, policy: source, mode: policy.mode, mergeMethods };
  if (json) console.log(printable(JSON.stringify(toJson(result, setting))));
  else console.log(toText(result, { ...setting, policy: describePolicy(chosen, "there is no policy file") }));
}

/** The work tree's comes before the branch's, so that a policy can be tried before it is committed. */
async function findOwnPolicy(
  cwd: string,
  branch: string,
  tip: Oid,
  given: string | undefined,
): Promise<{ name: string; file: PolicyFile | null }> {
  const [root] = workTreesAround(cwd);
  const written = root && relative(cwd, join(root, POLICY_PATH));
  const name = given ?? (written && existsSync(written) ? written : undefined);
  if (name !== undefined) return { name, file: await readPolicyBytes(name) };
  const file = await withObjects(cwd, (objects) => readPolicyBytesAt(objects, tip));
  return { name: `${branch}:${POLICY_PATH}`, file };
}

/** The file has been found valid, so it has bytes. */
function amending(file: PolicyFile, organization?: Organization): Amend {
  return (additions) => {
    const parsed = effectivePolicy(withAdditions(file as Uint8Array, additions), organization);
    return "policy" in parsed ? parsed.policy : null;
  };
}

function examineAsExplainDoes(policy: Policy, methods: MergeMethod[]): Examine {
  const stoppedBy = (error: unknown): Findings => ({ base: "", action: null, obstacle: obstacleOf(error), notes: [] });
  return async (objects, base, head) => {
    // The target's name is only in the digest, which is not shown. The texts that were read are not kept.
    const pull = { base, head, target: "" };
    const findings = await examineClone(objects.afresh(), pull, policy, methods).catch(stoppedBy);
    const owners = (): Promise<OwnersFile> => readOwnersAt(objects, base);
    return {
      ...findings,
      judge: (who) =>
        explainAction(findings, who, owners).catch((error) => explainAction(stoppedBy(error), who, owners)),
    };
  };
}
