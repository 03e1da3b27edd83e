import type { Oid } from "../ids.ts";
import { distinct } from "../policy/fields.ts";
import type { Policy } from "../policy/policy.ts";
import { classify } from "../verdict/risk.ts";
import type { DefaultBranch, Shown } from "./mention.ts";

/** A trace through more files does not say which is at fault. */
const MAX_TRACED = 5;
const MAX_ENDING = 8;

/**
 * The files to which code blocks give scope, of which none is CRITICAL. They are those that are listed, the new ones
 * that are planned in a folder that exists, and, if the text is `silent` on files, those that are traced.
 */
export function resolveShown(shown: Shown[], silent: boolean, branch: DefaultBranch, policy: Policy): string[] {
  const named = (kind: Shown["kind"]): string[] => shown.filter((one) => one.kind === kind).map(({ name }) => name);
  const asked = [...found(named("listed"), branch), ...newAmong(named("planned"), branch)];
  const traced = silent && asked.length === 0 ? found(named("traced"), branch) : [];
  const after = { mode: "100644", oid: "" as Oid };
  const changes = distinct([...asked, ...(traced.length > MAX_TRACED ? [] : traced)]).map((path) => {
    return { path, before: null, after };
  });
  return classify(changes, policy).flatMap((one) => (one.class === "critical" ? [] : [one.path.text]));
}

function newAmong(paths: string[], branch: DefaultBranch): string[] {
  if (paths.length === 0) return [];
  const topOf = (path: string): string => path.split("/", 1)[0] as string;
  const existing = new Set(branch.existing(distinct([...paths, ...paths.map(topOf)])));
  return paths.filter((path) => existing.has(`${topOf(path)}/`) && !existing.has(path));
}

/** A path on somebody's machine is known by its longest ending that fits one file, and that takes a folder's name too. */
function found(names: string[], branch: DefaultBranch): string[] {
  if (names.length === 0) return [];
  const endings = names.map((name) => {
    const parts = name.split("/").slice(-MAX_ENDING);
    return parts.slice(0, Math.max(parts.length - 1, 1)).map((_, at) => parts.slice(at).join("/"));
  });
  const whole = new Set(branch.existing(names));
  const sought = distinct(endings.filter((_, at) => !whole.has(names[at] as string)).flat());
  const fitting = sought.length > 0 ? branch.endingIn(sought) : null;
  const files = names.flatMap((name, at) => {
    const fits = whole.has(name) ? [name] : endings[at]?.map((one) => fitting?.get(one)).find(Boolean);
    return fits?.length === 1 && !fits[0]?.endsWith("/") ? fits : [];
  });
  return distinct(files);
}
