import { checkName } from "../../core/verdict/required-check.ts";
import { REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { reviewDeployment } from "../../github/write-runs.ts";
import type { RunPass } from "./reconcile-run.ts";

const MERGE_QUEUE = "github-merge-queue[bot]";

/** Answers the environments that wait for this run, unless its own gate step is still waiting too. */
export async function protectEnvironments(pass: RunPass): Promise<void> {
  const { gate, live, state, answer } = pass;
  // An answer names no attempt, so one meant for a finished attempt could only reach a re-run.
  if (live.status === "completed") state.environments = [];
  if (state.environments.length === 0 || (answer?.status === "waiting" && !pass.observing)) return;
  const refusal = pass.observing ? null : whyNot(pass);
  const review = refusal
    ? { state: "rejected" as const, comment: refusal }
    : { state: "approved" as const, comment: "Countersign lets this run go on." };
  for (const environment of new Set(state.environments.splice(0))) {
    if ((await reviewDeployment(gate.github, live.run, environment, review)) && refusal) {
      pass.events.push({
        type: "run-refused",
        run: live.run,
        attempt: live.attempt,
        approved: null,
        computed: null,
        cause: refusal,
      });
    }
  }
}

function whyNot({ live, state, answer, governed, policy, defaultBranch }: RunPass): string | null {
  if (live.event === "workflow_dispatch") {
    const mismatched = Object.values(state.asks).some((ask) => typeof ask !== "string" && ask.status === "refused");
    if (!governed || (answer?.status === "granted" && !mismatched)) return null;
    return "This attempt holds no approval. Propose it with /dispatch, or put Countersign's gate step in a job that runs before this one.";
  }
  // Any other run has no arguments to approve, so it has to run what the required check has already let through.
  const merged =
    !live.event.startsWith("pull_request") &&
    live.branch !== null &&
    checkName(live.branch, defaultBranch, policy) === REQUIRED_CHECK;
  const queued = live.event === "push" && live.trigger.login === MERGE_QUEUE;
  if (merged && (!governed || queued)) return null;
  return "Only an approved dispatch, or a person's run on a branch that requires the countersign check, may use this environment.";
}
