import { type Account, APP, type GitHubApp } from "../accounts.ts";
import { HttpError } from "../http-error.ts";
import { checkRunPayload } from "../payloads/check-run-payload.ts";
import type { CheckRunRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { emit } from "./emit.ts";
import { requireRole } from "./permissions.ts";

export interface CheckRunFields {
  name?: string;
  status?: CheckRunRecord["status"];
  conclusion?: string;
  external_id?: string;
  details_url?: string;
  started_at?: string;
  completed_at?: string;
  output?: { title?: string; summary: string; text?: string };
  actions?: CheckRunRecord["actions"];
}

export function findCheckRun(world: World, repo: Repository, id: number): CheckRunRecord | undefined {
  const run = world.store.checkRuns.get(id);
  return run?.repository === repo.record.id ? run : undefined;
}

/** A commit's runs, newest first. `latest` keeps only the newest of each app and name. */
export function checkRunsOf(
  world: World,
  repo: Repository,
  sha: string,
  filter: { name?: string | null; appId?: number | null; latest?: boolean } = {},
): CheckRunRecord[] {
  const seen = new Set<string>();
  return world.store.checkRuns
    .of(sha)
    .reverse()
    .filter((run) => run.repository === repo.record.id)
    .filter((run) => run.name === (filter.name ?? run.name) && run.app.id === (filter.appId ?? run.app.id))
    .filter(({ app, name }) => !filter.latest || (!seen.has(`${app.id} ${name}`) && seen.add(`${app.id} ${name}`)));
}

/** An app has one suite on a commit, apart from that of each workflow `run`. */
export function suiteOf(world: World, repo: Repository, sha: string, app: GitHubApp, run?: number): number {
  const { checkSuites } = world.store;
  const repository = repo.record.id;
  const suite = checkSuites.of(sha).find((s) => s.repository === repository && s.app.id === app.id && s.run === run);
  return (suite ?? checkSuites.add({ repository, sha, app, run })).id;
}

export function createCheckRun(
  world: World,
  repo: Repository,
  bot: Account,
  app: GitHubApp,
  fields: CheckRunFields & { name: string; head_sha: string },
  workflowRun?: number,
): CheckRunRecord {
  checkFields(world, fields);
  const { checkRuns } = world.store;
  const owner = { repository: repo.record.id, sha: fields.head_sha, app };
  const blank: Omit<CheckRunRecord, "id"> = {
    ...owner,
    suite: suiteOf(world, repo, owner.sha, app, workflowRun),
    name: fields.name,
    status: "queued",
    conclusion: null,
    externalId: "",
    detailsUrl: null,
    startedAt: world.timestamp(),
    completedAt: null,
    output: { title: null, summary: null, text: null },
    actions: [],
  };
  const run = checkRuns.add(withFields(world, blank, fields));
  const namesakes = checkRunsOf(world, repo, run.sha, { name: run.name, appId: app.id });
  for (const old of namesakes.slice(world.limits.checkRunsPerName)) checkRuns.remove(old);
  announceRun(world, repo, bot, run, { action: "created" });
  if (run.status === "completed") announceRun(world, repo, bot, run, { action: "completed" });
  return run;
}

export function updateCheckRun(
  world: World,
  repo: Repository,
  bot: Account,
  run: CheckRunRecord,
  fields: CheckRunFields,
): void {
  checkFields(world, fields);
  if (!world.quirks.completedRunsChange && run.conclusion && (fields.conclusion ?? run.conclusion) !== run.conclusion) {
    throw new HttpError(422, "A completed check run keeps its conclusion.");
  }
  world.store.checkRuns.update(run, withFields(world, run, fields));
  if (fields.conclusion) announceRun(world, repo, bot, run, { action: "completed" });
}

/** Presses Re-run, or the button with this identifier. Only the app that made the run is told. */
export function pressCheckButton(
  world: World,
  repo: Repository,
  actor: Account,
  run: CheckRunRecord,
  identifier?: string,
): void {
  // GitHub does not say who can press an app's own buttons, so the sandbox assumes that anyone can.
  if (!identifier && actor.login !== `${run.app.slug}[bot]`) requireRole(repo, actor, "write");
  if (run.status !== "completed") throw new HttpError(422, "The check run has not completed.");
  if (identifier && !run.actions.some((action) => action.identifier === identifier)) {
    const offered = run.actions.map((action) => action.identifier).join(", ");
    throw new HttpError(422, `The check run has no such button. It has: ${offered || "none"}.`);
  }
  if (run.app.id !== APP.id) return;
  const details = identifier
    ? { action: "requested_action", requested_action: { identifier } }
    : { action: "rerequested" };
  announceRun(world, repo, actor, run, details);
}

function checkFields(world: World, fields: CheckRunFields): void {
  if ((fields.status === "completed" || fields.completed_at) && !fields.conclusion) {
    throw new HttpError(422, "A completed check run needs a conclusion.");
  }
  const limit = world.limits.checkOutputBytes;
  for (const field of ["summary", "text"] as const) {
    const bytes = Buffer.byteLength(fields.output?.[field] ?? "");
    if (bytes > limit) throw new HttpError(422, `output.${field} has ${bytes} bytes; the most allowed is ${limit}.`);
  }
}

function withFields(world: World, run: Omit<CheckRunRecord, "id">, fields: CheckRunFields): Omit<CheckRunRecord, "id"> {
  const conclusion = fields.conclusion ?? run.conclusion;
  return {
    ...run,
    name: fields.name ?? run.name,
    // A run that has a conclusion stays completed, whatever status is asked for.
    status: conclusion ? "completed" : (fields.status ?? run.status),
    conclusion,
    externalId: fields.external_id ?? run.externalId,
    detailsUrl: fields.details_url ?? run.detailsUrl,
    startedAt: fields.started_at ?? run.startedAt,
    completedAt: conclusion ? (fields.completed_at ?? run.completedAt ?? world.timestamp()) : null,
    output: { ...run.output, ...fields.output },
    actions: fields.actions ?? run.actions,
  };
}

function announceRun(world: World, repo: Repository, sender: Account, run: CheckRunRecord, details: object): void {
  emit(world, repo, sender, "check_run", { ...details, check_run: checkRunPayload(world, repo, run) });
}
