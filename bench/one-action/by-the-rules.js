import { examineClone, explainAction } from "../../dist/cli/explanation.js";
import { NOBODY } from "../../dist/core/policy/approver.js";
import { identifyAgent } from "../../dist/core/policy/identify-agent.js";
import { NO_OWNERS } from "../../dist/core/policy/owners-file.js";
import { DEFAULT_POLICY } from "../../dist/core/policy/policy.js";
import { decide } from "../../dist/core/verdict/decide.js";
import { withObjects } from "../../dist/git/clone-objects.js";
import { runGit } from "../../dist/git/run-git.js";
import { parseCommands } from "../../dist/markdown/parse-commands.js";

const APPROVER = { id: 1, login: "reviewer", bot: false };

/** The last changes to land on HEAD. A merge is its branch, with its commits. Any other commit is a branch of one. */
export async function lastChanges(clone, count) {
  const options = ["--first-parent", "--min-parents=1", `--max-count=${count}`, "--no-commit-header"];
  const { lines } = await runGit(clone, ["rev-list", ...options, "--format=%H %P", "HEAD", "--"]);
  return lines.map((line) => {
    const [commit, base, head = commit] = line.split(" ");
    return { commit, base, head, target: `replay/${commit}`, method: head === commit ? "squash" : "merge" };
  });
}

/** How a change opens as an agent's pull request under no policy, and the outcome once its printed lines are obeyed. */
export async function judge(clone, change) {
  const { lines } = await runGit(clone, ["log", "-1", "--format=%an", change.head, "--"]);
  const { agent, policy } = identifyAgent(DEFAULT_POLICY, /^(dependabot|renovate)\[bot\]$/.exec(lines[0])?.[1]);
  const findings = await withObjects(clone, (objects) => examineClone(objects, change, policy, [change.method]));
  const opened = await explainAction(findings, { agent, policy }, async () => NO_OWNERS);

  const { action, obstacle, moves } = findings;
  const binding = { digest: opened.digest, session: "replay", revision: 1 };
  const said = { by: APPROVER, comment: "comment/1" };
  const allowed = parseCommands(opened.allow ?? "").filter(({ name }) => name === "allow");
  const amendments = allowed.map(({ patterns }) => ({ ...said, patterns }));
  const rights = { role: "write", teams: [] };
  const approval = { ...said, at: 0, binding, explicit: true, waives: null, lost: [], rights };
  const parties = { ...NOBODY, author: agent, agents: [agent] };
  const proposal = { ...parties, ...binding, governed: true, action, moves, obstacles: obstacle ? [obstacle] : [] };
  const answers = { approvals: [approval], denials: [], owners: [], proofs: [], uses: {}, now: 0 };
  const { outcome } = decide({ ...proposal, ...answers, contract: { policy, objectives: [], amendments } });
  return { ...change, ...findings, opened, answered: outcome };
}
