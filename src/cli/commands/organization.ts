/** `doctor` and `protect` for every repository of an organization or a user. Each says whether all went well. */
import { diagnoseOrganization } from "../../install/diagnose-organization.ts";
import type { Watcher } from "../../install/organization.ts";
import { planOrganization } from "../../install/protect-organization.ts";
import type { Settings } from "../../server/settings.ts";
import { confirm } from "../confirm.ts";
import { diagnosisLines, findingLines, outcomeLines, planLines } from "../install-output.ts";
import { progress } from "../output.ts";
import { ProgressLine } from "../progress.ts";

/** A shorter wait for a rate limit is not worth a line. */
const LONG_WAIT = 10_000;

export async function doctorOrganization(
  owner: string,
  settings: Settings,
  token: string | undefined,
  json: boolean,
): Promise<boolean> {
  const line = new ProgressLine();
  const diagnosis = await diagnoseOrganization(settings, owner, token, watch(line, "examined")).finally(() =>
    line.clear(),
  );
  const isOk = ({ status }: { status: string }): boolean => status !== "problem" && status !== "failed";
  const { findings } = diagnosis;
  const repositories = diagnosis.repositories.map((one) => ({ ...one, ok: isOk(one) }));
  const ok = [...findings, ...repositories].every(isOk);
  if (json) console.log(JSON.stringify({ organization: owner, ok, findings, repositories }));
  else console.log(diagnosisLines(diagnosis).join("\n"));
  return ok;
}

export async function protectOrganization(
  owner: string,
  settings: Settings,
  token: string,
  confirmed: boolean,
): Promise<boolean> {
  const line = new ProgressLine();
  const plan = await planOrganization(settings, owner, token, watch(line, "read")).finally(() => line.clear());
  const { changes, rest, problems } = plan;
  if (changes.length > 0) {
    const failed = rest.filter(({ status }) => status === "failed").length;
    const cannot = failed > 0 ? [`${failed} more cannot be protected. The table at the end says why.`] : [];
    console.log([...planLines(changes, settings.appId), ...cannot, ...problems.flatMap(findingLines), ""].join("\n"));
    if (!confirmed) {
      await confirm("Create them?").catch((error: unknown) => {
        console.log(outcomeLines([...rest, ...changes.map((one) => ({ ...one, reason: "" }))]).join("\n"));
        throw error;
      });
    }
  }
  const outcomes = [...rest, ...(await plan.apply(watch(line, "done").onProgress).finally(() => line.clear()))];
  const ok = outcomes.every(({ status }) => status !== "failed");
  const next = `${ok && changes.length === 0 ? "Nothing to do. " : ""}\`countersign doctor ${owner}\` checks the rest.`;
  console.log([...outcomeLines(outcomes), next].join("\n"));
  return ok;
}

function watch(line: ProgressLine, done: string): Watcher {
  return {
    onProgress: (count, total) => line.count(count, total, `repositories ${done}`),
    onWait: (wait) => {
      if (wait < LONG_WAIT) return;
      line.clear();
      const span = wait < 120_000 ? `${Math.ceil(wait / 1000)} seconds` : `${Math.ceil(wait / 60_000)} minutes`;
      progress(`Waiting ${span} for GitHub's rate limit. It is safe to stop this, and to run it again later.`);
    },
  };
}
