/** What `extends: organization` makes of two files. It works on their values as written, before any default is filled in. */
import { members } from "./pool.ts";

type Values = Record<string, unknown>;

/** The lists that add up. Any other list replaces the organization's. */
const ADDING = ["risk", "criteria", "calls", "obligations", "trusted"];
const POOL = Object.keys(members);

/** The repository's entries come first, so that a mistake is found at its place in that file. */
export function extend(organization: Values, own: Values): Values {
  const { required: _, ...base } = organization;
  // The three name one pool, and half of another's would let in people whom neither file meant.
  if (isMapping(base.approvers) && POOL.some((key) => isMapping(own.approvers) && key in own.approvers))
    base.approvers = Object.fromEntries(Object.entries(base.approvers).filter(([key]) => !POOL.includes(key)));
  const merged = overlay(base, own);
  for (const key of ADDING) {
    const [given, inherited] = [own[key], base[key]];
    if (!Array.isArray(given) || !Array.isArray(inherited)) continue;
    const replaced = new Set(given.flatMap((entry) => idOf(entry) ?? []));
    merged[key] = [...given, ...inherited.filter((entry) => !replaced.has(idOf(entry) as string))];
  }
  return merged;
}

/** A key with nothing after it changes nothing. */
function overlay(base: Values, own: Values): Values {
  const entries = Object.entries(own).map(([key, value]) => {
    const under = Object.hasOwn(base, key) ? base[key] : null;
    return [key, isMapping(value) && isMapping(under) ? overlay(under, value) : (value ?? under)];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

function idOf(entry: unknown): string | undefined {
  return isMapping(entry) && "id" in entry ? String(entry.id).toLowerCase() : undefined;
}

function isMapping(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
