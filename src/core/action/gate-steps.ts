import { z } from "zod";
import { digest } from "../digest.ts";
import { groupBy } from "../lists.ts";
import { parsedOnce } from "../parsed-once.ts";
import { fieldsOf, isMapping, itemsOf, parseActionsYaml } from "./parse-actions-yaml.ts";

/** A workflow, or the folder of an action, at one revision. */
export interface Source {
  /** As `owner/name`. */
  repository: string;
  revision: string;
  path: string;
}

interface Step {
  /** It has the input by which Countersign's gate is known. */
  asks: boolean;
  calls: Source | null;
  /** Its script, or what it uses. */
  does: string;
  /** The job goes on if it fails. */
  tolerated: boolean;
  condition: string;
  /** It stands for a whole file that cannot be parsed, or is past a limit. */
  unread?: true;
}

/** A job that calls a workflow has that call as its one step, and an action is one job. */
export interface WorkflowJob {
  key: string;
  needs: string[];
  condition: string;
  steps: Step[];
}

/** The jobs of each file that has been looked for, by `keyOf`. Null for one that GitHub does not show. */
export type Outlines = Map<string, WorkflowJob[] | null>;

/** What a workflow does about the gate. */
export interface Guard {
  /** It has a gate step, of its own or in what it calls. */
  gated: boolean;
  /** It, or a workflow that it calls, could not be read. */
  unread: boolean;
  /** It is written to go on when its gate step fails. */
  porous: boolean;
  /** What the steps do that can run without a grant: those before the gate or beside it, and handlers of failure. */
  exposed: string[];
}

const NO_GUARD: Guard = { gated: false, unread: false, porous: false, exposed: [] };
const REGARDLESS = /\b(always|cancelled)\s*\(|success\s*\(\s*\)\s*\|\||\|\|\s*success\s*\(/i;
const ON_FAILURE = /\b(failure|success)\s*\(/i;
const ON_SUCCESS = /^(\$\{\{)?\s*success\s*\(\s*\)\s*(&&[^|]*|\}\})?$/i;

// GitHub judges the file. Here a part that cannot be read must only not hide the others.
const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

export function keyOf({ repository, revision, path }: Source): string {
  return `${repository}/${path}@${revision}`;
}

export function isWorkflow({ path }: Source): boolean {
  return /\.ya?ml$/.test(path);
}

/** The jobs in the file at `source`, which a run of `root` has reached. Null if it is no workflow or action. */
export const outline = parsedOnce((yaml: string, source: Source, root: Source): WorkflowJob[] | null => {
  const parsed = parseActionsYaml(yaml);
  if ("problem" in parsed) return unreadOutline(digest([yaml.toWellFormed()]));
  const step = (one: Record<string, unknown>, from: Source): Step => ({
    asks: Object.keys(fieldsOf(one.with)).some((input) => input.toLowerCase() === "countersign-url"),
    calls: resolve(textOf(one.uses), from, root),
    does: textOf(one.run) || textOf(one.uses),
    tolerated: mayBeTrue(one["continue-on-error"]),
    condition: textOf(one.if),
  });
  // A local action is found in the run's checkout, and a local workflow beside the one that calls it.
  const stepsOf = ({ steps }: Record<string, unknown>): Step[] =>
    itemsOf(steps)
      .filter(isMapping)
      .map((one) => step(one, root));
  if (!isMapping(parsed.value)) return null;
  const { runs, jobs } = parsed.value;
  if (isMapping(runs)) return only(stepsOf(runs));
  return Object.entries(fieldsOf(jobs)).flatMap(([key, one]) => {
    if (!isMapping(one)) return [];
    const steps = textOf(one.uses) ? [step(one, source)] : stepsOf(one);
    return { key, needs: [one.needs ?? []].flat().map(textOf), condition: textOf(one.if), steps };
  });
});

/** GitHub may run a file that the App cannot read, and then it may do anything. `name` tells it from any other. */
export function unreadOutline(name: string): WorkflowJob[] {
  return only([{ asks: false, calls: null, does: name, tolerated: false, condition: "", unread: true }]);
}

function only(steps: Step[]): WorkflowJob[] {
  return [{ key: "", needs: [], condition: "", steps }];
}

function mayBeTrue(value: unknown): boolean {
  return Boolean(value) && value !== "false";
}

/** Another owner's actions are left out: none of them knows this App's address without being given it. */
function resolve(uses: string, from: Source, root: Source): Source | null {
  if (uses.startsWith("./")) return { ...from, path: uses.slice(2).replace(/\/$/, "") };
  const [, owner, name, path = "", revision] = /^([\w.-]+)\/([\w.-]+)(?:\/([^@]+))?@(.+)$/.exec(uses) ?? [];
  if (!revision) return null;
  const source = { repository: `${owner}/${name}`, revision, path };
  return isWorkflow(source) || root.repository.toLowerCase().startsWith(`${owner}/`.toLowerCase()) ? source : null;
}

/** What has to be read next, to know whether these jobs ask the gate. */
export function callsOf(jobs: WorkflowJob[] | null): Source[] {
  return (jobs ?? []).flatMap(({ steps }) => steps.flatMap(({ asks, calls }) => (calls && !asks ? calls : [])));
}

export function guardOf(source: Source, outlines: Outlines, known = new Map<string, Guard>()): Guard {
  const key = keyOf(source);
  const earlier = known.get(key);
  if (earlier) return earlier;
  // A file that calls itself finds this.
  known.set(key, NO_GUARD);
  const jobs = outlines.get(key);
  const guard = jobs
    ? guardOfJobs(jobs, ({ asks, calls }) =>
        asks ? { ...NO_GUARD, gated: true } : calls ? guardOf(calls, outlines, known) : NO_GUARD,
      )
    : { ...NO_GUARD, unread: isWorkflow(source) };
  known.set(key, guard);
  return guard;
}

function guardOfJobs(jobs: WorkflowJob[], within: (step: Step) => Guard): Guard {
  const gates = new Set(jobs.filter(({ steps }) => steps.some((step) => within(step).gated)));
  const behind = dependents(jobs, [...gates]);
  const exposed = new Set<string>();
  // Many steps can call one file, whose steps are listed once.
  const listed = new Set<Guard>();
  let porous = false;
  for (const job of jobs) {
    porous ||= behind.has(job.key) && !gates.has(job) && REGARDLESS.test(job.condition);
    if (behind.has(job.key) && !runsAfterFailure(job.condition)) continue;
    let shut = false;
    for (const step of job.steps) {
      const inner = within(step);
      porous ||= inner.porous || (shut ? REGARDLESS.test(step.condition) : inner.gated && step.tolerated);
      const open = !shut || runsAfterFailure(step.condition);
      if (open && !inner.gated) exposed.add(step.does);
      if (open && listed.size < listed.add(inner).size) for (const one of inner.exposed) exposed.add(one);
      shut ||= inner.gated;
    }
  }
  const unread = jobs.some(({ steps }) => steps.some((step) => step.unread || within(step).unread));
  return { gated: gates.size > 0, unread, porous, exposed: [...exposed] };
}

function runsAfterFailure(condition: string): boolean {
  return REGARDLESS.test(condition) || (ON_FAILURE.test(condition) && !ON_SUCCESS.test(condition));
}

/** The keys of the jobs that need one of `gates`, directly or not. */
function dependents(jobs: WorkflowJob[], gates: WorkflowJob[]): Set<string> {
  const edges = jobs.flatMap(({ key, needs }) => needs.map((need) => ({ key, need })));
  const byNeed = groupBy(edges, ({ need }) => need);
  const needers = (need: string): string[] => byNeed.get(need)?.map(({ key }) => key) ?? [];
  const found = new Set(gates.flatMap(({ key }) => needers(key)));
  for (const key of found) for (const next of needers(key)) found.add(next);
  return found;
}

/** What a run's workflow means for it. */
export const Gating = z.object({
  /** Either version has a gate step, so removing it on a branch gains nothing. */
  required: z.boolean(),
  /** The run may yet reach one. */
  reachable: z.boolean(),
  /** Steps run although the gate fails, and they are more than the reviewed workflow's set-up and handlers. */
  goesOn: z.boolean(),
  /** Some of those do not even wait for the gate's answer. */
  unheld: z.boolean(),
});
export type Gating = z.infer<typeof Gating>;

/** `reviewed` is the same workflow on the default branch, and `forked` as it was where the run's commit left that branch. */
export function gatingOf(own: Guard, reviewed: Guard, forked = NO_GUARD): Gating {
  const accepted = new Set([...reviewed.exposed, ...forked.exposed]);
  const unheld = own.exposed.some((one) => !accepted.has(one));
  const goesOn = own.porous || unheld;
  return { required: own.gated || reviewed.gated, reachable: own.gated || own.unread, goesOn, unheld };
}
