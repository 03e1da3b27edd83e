import { WORKFLOWS } from "../../core/action/workflow.ts";
import { WORKFLOW } from "../marks.ts";
import { Declined, orDeclined } from "../requests.ts";
import { awaitWebhook, type Experiment, Inconclusive, type Lab, open, settled, yesOrNo } from "./experiment.ts";

/** No runner has its label, so nothing is executed and no minutes are spent. The first run keeps the second waiting. */
const FILE = `# Written by countersign selftest.
name: Countersign selftest
on:
  workflow_dispatch:
    inputs:
      given: { type: boolean }
      omitted: { type: string, default: the default }
permissions: {}
concurrency: countersign-selftest-\${{ github.ref }}
jobs:
  never:
    runs-on: countersign-selftest-no-such-runner
    steps:
      - run: "true"
`;

export const dispatches: Experiment = {
  questions: [
    "Does a dispatch take return_run_details?",
    "Does a new run have a triggering_actor?",
    "Does a run that waits for its concurrency group have jobs?",
    "Does the dispatch webhook include defaults?",
    "Does a boolean input arrive there as a string?",
  ],
  async *run(lab) {
    const { scratch } = lab;
    const { octokit, repository } = scratch.client;
    const workflow = { ...repository, workflow_id: WORKFLOW };
    await addWorkflow(lab);
    const branch = await scratch.branch("dispatch", await scratch.readCommit());
    const dispatch = (more: object = {}): Promise<{ status: number }> =>
      octokit.actions.createWorkflowDispatch({ ...workflow, ref: branch, inputs: { given: "true" }, ...more });

    const detailed = await orDeclined([422], dispatch({ return_run_details: true }));
    if (detailed instanceof Declined) await dispatch();
    yield detailed instanceof Declined ? settled(`No: ${detailed.said}.`) : yesOrNo(detailed.status === 200);

    await dispatch();
    const list = async () => (await octokit.actions.listWorkflowRuns({ ...workflow, branch })).data.workflow_runs;
    const [second, first] = await scratch.watch("two workflow runs", list, ({ length }) => length === 2);
    if (!first || !second) throw new Inconclusive("GitHub did not start both runs.");
    yield yesOrNo(first.triggering_actor);

    const jobs = async (): Promise<boolean[]> => {
      const listed = [first, second].map(({ id }) =>
        octokit.actions.listJobsForWorkflowRun({ ...repository, run_id: id }),
      );
      return (await Promise.all(listed)).map(({ data }) => data.total_count > 0);
    };
    // Either of two that were sent so close together may be the one that waits.
    const haveJobs = await scratch.watchBriefly("the runs' jobs", jobs, (have) => have.every(Boolean));
    const hasEnded = (await list()).some(({ status }) => status === "completed");
    yield hasEnded
      ? open("One of the two runs was ended, so the other did not wait.")
      : yesOrNo(haveJobs.every(Boolean));

    type Dispatched = { ref: string; inputs: Record<string, unknown> | null };
    const { inputs } = await awaitWebhook<Dispatched>(lab, "workflow_dispatch", ({ ref }) => ref.endsWith(branch));
    yield yesOrNo(inputs?.omitted);
    yield yesOrNo(typeof inputs?.given === "string");
  },
};

async function addWorkflow({ scratch }: Lab): Promise<void> {
  const { octokit, repository } = scratch.client;
  if ((await orDeclined([403, 404], scratch.putFile(WORKFLOWS + WORKFLOW, FILE))) instanceof Declined) {
    throw new Inconclusive(
      "The token may not write a workflow. Give it the workflow scope, or the Workflows permission.",
    );
  }
  const find = () => orDeclined([404], octokit.actions.getWorkflow({ ...repository, workflow_id: WORKFLOW }));
  const found = await scratch.watch("GitHub to find the workflow", find, (seen) => !(seen instanceof Declined));
  if (found instanceof Declined)
    throw new Inconclusive("GitHub does not list the workflow. Check that Actions is turned on.");
}
