import type { Steps } from "../steps.ts";
import { fieldsOf, itemsOf, parseActionsYaml } from "./parse-actions-yaml.ts";

/** GitHub's own limit for one matrix. */
const MAX_COMBINATIONS = 256;
/** Of a matrix's keys, and of its `include` and `exclude` entries. */
const MAX_ENTRIES = 64;
const MAX_CHECKS = 2000;
/** GitHub cuts a longer name. */
const MAX_NAME = 100;

export interface Job {
  /** The name of its workflow. */
  workflow: string;
  key: string;
  name: string;
  /** The names of its check runs. Null if only a run can tell. */
  checks: string[] | null;
  /** Its workflow runs only when certain paths change. */
  filtered: boolean;
}

type Values = Record<string, unknown>;

/** The jobs that these workflows, each with its path, run for a pull request's head. */
export function* jobsOnPullRequests(texts: [path: string, text: string][]): Steps<Job[]> {
  const workflows = new Map<string, Values>();
  for (const [path, text] of texts) {
    const yaml = parseActionsYaml(text);
    if ("value" in yaml) workflows.set(`./${path}`, fieldsOf(yaml.value));
    yield;
  }
  let left = MAX_CHECKS;
  const namesOf = (key: string, job: Values): string[] | null => {
    const names = left > 0 ? ownNames(key, job) : null;
    left -= names?.length ?? 1;
    return names;
  };
  const checksOf = (key: string, job: Values): string[] | null => {
    const outer = namesOf(key, job);
    if (!outer || job.uses === undefined) return outer;
    const called = Object.entries(fieldsOf(workflows.get(String(job.uses))?.jobs));
    const inner = called.flatMap(([key, one]) => (!fieldsOf(one).uses && namesOf(key, fieldsOf(one))) || [null]);
    if (inner.length === 0 || inner.includes(null) || outer.length * inner.length > MAX_COMBINATIONS) return null;
    return outer.flatMap((caller) => inner.map((name) => `${caller} / ${name}`));
  };
  const jobs: Job[] = [];
  for (const { name: workflow, on, jobs: written } of workflows.values()) {
    const trigger = triggerOf(on);
    if (!trigger) continue;
    for (const [key, value] of Object.entries(fieldsOf(written))) {
      const job = fieldsOf(value);
      const name = typeof job.name === "string" ? job.name : key;
      const filtered = trigger.paths !== undefined;
      jobs.push({
        workflow: typeof workflow === "string" ? workflow : "",
        key,
        name,
        checks: checksOf(key, job),
        filtered,
      });
      yield;
    }
  }
  return jobs;
}

/** The settings of the event by which it runs for a pull request. A push to certain branches or tags is not one. */
function triggerOf(on: unknown): Values | null {
  const settings = (event: string): Values | null =>
    [on].flat().includes(event) ? {} : event in fieldsOf(on) ? fieldsOf(fieldsOf(on)[event]) : null;
  const push = settings("push");
  const anyBranch = push?.branches === undefined ? !push?.tags : [push.branches].flat().includes("**");
  return settings("pull_request") ?? settings("pull_request_target") ?? (anyBranch ? push : null);
}

function ownNames(key: string, { name = key, strategy }: Values): string[] | null {
  const { matrix } = fieldsOf(strategy);
  const runs = matrix === undefined ? [{ shown: {}, values: {} }] : combinations(matrix);
  if (!runs || typeof name !== "string" || name.length > 4 * MAX_NAME || typeof strategy === "string") return null;
  const names = runs.map(({ shown, values }) => {
    if (name.includes("${{")) {
      return name.replace(/\$\{\{\s*matrix\.([\w.-]+)\s*\}\}/g, (expression, path: string) => {
        const value = path.split(".").reduce<unknown>((inner, field) => fieldsOf(inner)[field], values) ?? "";
        return typeof value === "object" ? expression : String(value);
      });
    }
    const parts = scalarsOf(shown);
    return parts.length > 0 ? `${name} (${parts.join(", ")})` : name;
  });
  return names.some((one) => one.includes("${{") || one.length > MAX_NAME) ? null : names.map((one) => one.trim());
}

function scalarsOf(value: unknown): string[] {
  if (value === null || value === "") return [];
  return typeof value === "object" ? Object.values(value).flatMap(scalarsOf) : [String(value)];
}

/** Each run of a matrix. What `include` adds to a combination is among its `values`, and is not `shown` in its name. */
function combinations(matrix: unknown): { shown: Values; values: Values }[] | null {
  const { include = [], exclude = [], ...axes } = fieldsOf(matrix);
  const lists = [include, exclude, ...Object.values(axes)];
  if (lists.length > MAX_ENTRIES || !lists.every((list) => Array.isArray(list) && list.length <= MAX_ENTRIES))
    return null;
  let product: Values[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [axis, values] of Object.entries(axes)) {
    product = product.flatMap((one) => itemsOf(values).map((value) => ({ ...one, [axis]: value })));
    if (product.length > MAX_COMBINATIONS) return null;
  }
  const agrees = (one: Values, entry: unknown): boolean =>
    Object.entries(fieldsOf(entry)).every(([axis, value]) => !(axis in axes) || holds(one[axis], value));
  const runs = product
    .filter((one) => !itemsOf(exclude).some((entry) => agrees(one, entry)))
    .map((shown) => ({ shown, values: { ...shown } }));
  const added = itemsOf(include).flatMap((entry) => {
    const extended = runs.filter(({ shown }) => agrees(shown, entry));
    for (const run of extended) run.values = { ...run.values, ...fieldsOf(entry), ...run.shown };
    return extended.length > 0 ? [] : [{ shown: fieldsOf(entry), values: fieldsOf(entry) }];
  });
  return runs.length + added.length > 0 ? [...runs, ...added] : null;
}

function holds(value: unknown, part: unknown): boolean {
  if (!part || typeof part !== "object") return value === part;
  return Object.entries(part).every(([field, inner]) => holds((value as Values | null)?.[field], inner));
}
