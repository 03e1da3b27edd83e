import type { Client } from "../../client/connect.ts";
import { EXPERIMENT_RULESET } from "../marks.ts";
import { Declined, orDeclined } from "../requests.ts";
import { type Commit, isOverCheck } from "../scratch.ts";
import { type Experiment, Inconclusive, type Lab, requireApp, settled, yesOrNo } from "./experiment.ts";

/** Not the gate's name, so that no experiment posts a green that a real rule would take. */
const NAME = "countersign-selftest";
const TRIES = 5;

type Conclusion = "success" | "failure";

export const sameSecond: Experiment = {
  questions: ["Which of two check runs from one second counts?"],
  async *run(lab) {
    const { scratch, start } = lab;
    const app = await requireApp(lab).installed();
    const base = await scratch.branch("same-second-base", start);
    const parameters = {
      required_status_checks: [{ context: NAME, integration_id: app.appId }],
      strict_required_status_checks_policy: false,
    };
    await scratch.addRuleset({
      ...{ name: EXPERIMENT_RULESET, target: "branch", enforcement: "active" },
      conditions: { ref_name: { include: [`refs/heads/${base}`], exclude: [] } },
      rules: [{ type: "required_status_checks", parameters }],
    });
    const merges = async (first: Conclusion, second: Conclusion): Promise<boolean> => {
      const head = await commitWithPair(lab, app, first, second);
      const outcome = await scratch.merge(await scratch.openPull(`${first}-then-${second}`, head, base));
      if (outcome instanceof Declined && !isOverCheck(outcome))
        throw new Inconclusive(`GitHub refused the merge: ${outcome.said}.`);
      return !(outcome instanceof Declined);
    };
    const [greenFirst, greenLast] = [await merges("success", "failure"), await merges("failure", "success")];
    const same = greenLast ? "green" : "red";
    const counted = greenFirst === greenLast ? same : greenLast ? "later" : "earlier";
    yield settled(`The ${counted} one, in one trial of each order.`);
  },
};

async function commitWithPair(
  { scratch, start }: Lab,
  app: Client,
  first: Conclusion,
  second: Conclusion,
): Promise<Commit> {
  for (let attempt = 1; attempt <= TRIES; attempt++) {
    const head = await scratch.commit("two check runs", [start], { [`${first}.txt`]: `${attempt}\n` });
    const [one, other] = [await post(app, head, first), await post(app, head, second)];
    if (one.started_at === other.started_at) return head;
  }
  throw new Inconclusive(`In ${TRIES} tries, no two runs fell into one second.`);
}

export const completedRun: Experiment = {
  questions: ["Can a completed check run be given another conclusion?"],
  async *run(lab) {
    const app = await requireApp(lab).installed();
    const run = { ...app.repository, check_run_id: (await post(app, lab.start, "failure")).id };
    const changed = await orDeclined([422], app.octokit.checks.update({ ...run, conclusion: "success" }));
    yield yesOrNo(!(changed instanceof Declined) && (await app.octokit.checks.get(run)).data.conclusion === "success");
  },
};

async function post(
  { octokit, repository }: Client,
  { sha }: Commit,
  conclusion: Conclusion,
): Promise<{ id: number; started_at: string | null }> {
  return (await octokit.checks.create({ ...repository, name: NAME, head_sha: sha, conclusion })).data;
}
