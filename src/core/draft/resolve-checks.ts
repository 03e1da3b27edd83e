import type { Job } from "../action/check-names.ts";
import type { Obligation } from "../policy/contract.ts";
import { distinct, GITHUB_ACTIONS } from "../policy/fields.ts";
import { layersOf } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";

const TESTS = /(^|[^a-z])(py|unit|vi)?test(s|ing)?([^a-z]|$)/i;

/**
 * The obligations for these names of checks, in which null stands for the tests. The policy's come first, then the
 * workflows' jobs. A name that is neither is still an obligation, since the work may add the job, and is `unknown`.
 */
export function resolveChecks(
  names: (string | null)[],
  policy: Policy,
  allJobs: () => Job[],
): { obligations: Obligation[]; unknown: string[] } {
  const obligations = new Map<string, Obligation>();
  const unknown = new Set<string>();
  const ids = new Set<string>();
  const add = (check: string, wanted: string): void => {
    if (obligations.has(`${GITHUB_ACTIONS}/${check}`)) return;
    let id = wanted;
    for (let count = 2; ids.has(id); count++) id = `${wanted}-${count}`;
    ids.add(id);
    obligations.set(`${GITHUB_ACTIONS}/${check}`, { id, check, app: GITHUB_ACTIONS });
  };
  for (const name of distinct(names)) {
    const written = (name ?? "test").slice(0, 200).toWellFormed();
    const id = idOf(name ?? "tests");
    const listed = layersOf(policy)
      .flatMap(({ obligations }) => obligations)
      .find((one) => one.check === written || one.id === id);
    if (listed) {
      ids.add(listed.id);
      obligations.set(`${listed.app}/${listed.check}`, listed);
      continue;
    }
    const checks = name === null ? testChecks(allJobs()) : namedChecks(allJobs(), written.toLowerCase());
    for (const check of distinct(checks.map((one) => one ?? written))) add(check, check === written ? id : idOf(check));
    if (checks.includes(null)) unknown.add(written);
  }
  return { obligations: distinct([...obligations.values()]), unknown: [...unknown] };
}

function idOf(name: string): string {
  const slug = name.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return slug.slice(0, 58).replace(/^-|-$/g, "") || "check";
}

/** Null stands for checks whose names are not known. */
function checksOf(jobs: Job[]): (string | null)[] {
  return jobs.length > 0 ? jobs.flatMap(({ checks }) => checks ?? [null]) : [null];
}

/** A workflow that runs only for some paths might never start, so it counts only where there is no other. */
function testChecks(jobs: Job[]): (string | null)[] {
  const named = jobs.filter(({ key, name }) => TESTS.test(key) || TESTS.test(name));
  const tests = named.length > 0 ? named : jobs.filter(({ workflow }) => TESTS.test(workflow));
  const always = tests.filter(({ filtered }) => !filtered);
  return checksOf(always.length > 0 ? always : tests);
}

function namedChecks(jobs: Job[], lower: string): (string | null)[] {
  const whole = jobs.filter(({ key, name }) => key.toLowerCase() === lower || name.toLowerCase() === lower);
  const single = jobs.flatMap(({ checks }) => checks ?? []).filter((check) => check.toLowerCase() === lower);
  return whole.length === 0 && single.length > 0 ? single : checksOf(whole);
}
