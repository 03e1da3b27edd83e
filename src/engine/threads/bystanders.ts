import { doubtOf, everyRequirement, isBystander, speakerOf } from "../../core/doubt.ts";
import type { Account } from "../../core/ids.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { touchedByRights } from "../../core/watch/touched.ts";
import { People } from "../policy/people.ts";
import type { Ports } from "../ports.ts";

/** For so long an answer spares a request, unless rights or the policy may have changed. */
const REMEMBERED = 600_000;

/** For a pass that has to wait: whether all who have spoken against a green could neither deny nor take back a yes. */
export async function onlyBystandersSpoke(ports: Ports, job: ThreadJob): Promise<boolean> {
  const { state } = ports;
  const notices = (await state.pendingDeliveries(job)).map(({ notice }) => notice);
  const speakers = notices.flatMap((notice) => (doubtOf(notice) === "said" && speakerOf(notice)) || []);
  const proposal = job.kind === "pull-request" ? await state.loadPullRequest(job.number) : null;
  const objective = job.kind === "issue" ? await state.loadObjective(job.number) : null;
  for (const by of new Map(speakers.map((one) => [one.id, one])).values()) {
    const gave = objective?.by.id === by.id || (proposal && touchedByRights(proposal, by.id, null) === "giver");
    if (gave || !(await standsBy(ports, by))) return false;
  }
  return speakers.length > 0;
}

async function standsBy(ports: Ports, by: Account): Promise<boolean> {
  const { state, repository } = ports;
  const [mark, askedAt] = [`bystander/${repository}/${by.id}` as const, ports.now()];
  const outdated = Math.max(askedAt - REMEMBERED, await state.loadMark(`rights/${repository}`));
  const known = await state.loadMark(mark);
  if (known > outdated && known <= askedAt) return true;
  const policy = (await state.loadPolicy()).lastValid ?? DEFAULT_POLICY;
  const ask = () => new People(ports.github).rights(by, everyRequirement(policy));
  if (!isBystander(by, await ports.paced({ need: "inquiry", account: by.id }, ask), policy)) return false;
  await ports.commit([["mark", mark, askedAt]]);
  return true;
}
