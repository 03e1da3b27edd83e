import type { ClientAction } from "../action/client-action.ts";
import { foldPath } from "../action/paths.ts";
import { SECRET_PLACEHOLDER } from "../action/placeholder.ts";
import type { CallEntry } from "../policy/calls.ts";
import { matchPaths } from "../policy/glob.ts";
import type { Policy } from "../policy/policy.ts";
import { invocationsOf } from "./invocations.ts";
import { fitOf, patternWords, plainCommand, sightOf } from "./match-command.ts";
import { GAP } from "./shell.ts";

/** The part of an action that the policy's `calls` speak of. */
export type Call =
  | Pick<Extract<ClientAction, { kind: "command" }>, "kind" | "argv" | "env" | "dirty" | "programs" | "unbound">
  | Pick<Extract<ClientAction, { kind: "tool" }>, "kind" | "name" | "writes">;

/**
 * How an entry matches: the call is just what it says, starts so and is plain, holds it somewhere, or has a part that
 * cannot be read and could be it.
 */
export type Fit = "exact" | "leading" | "named" | "unread";

export interface Match {
  id: string;
  fit: Fit;
}

type Naming = Partial<Pick<CallEntry, "commands" | "tools" | "files">>;

/** The entries that match. One that asks for no approval matches only exactly. */
export function matchCalls(entries: readonly CallEntry[], call: Call): Match[] {
  const reading = read(call);
  return entries.flatMap((entry) => {
    const permitted = reading.permitted(entry);
    const fit = entry.approvals === 0 ? permitted === "exact" && permitted : (permitted ?? reading.restricted(entry));
    return fit ? [{ id: entry.id, fit }] : [];
  });
}

/** Whether an agent's capability leaves the call in. A list that it does not have limits nothing. */
export function mayCall(may: NonNullable<Policy["agents"][string]["may"]>, call: Call): boolean {
  const { commands, tools, paths: files } = may;
  const naming = call.kind === "command" ? { commands } : call.writes ? { files } : { tools };
  return Object.values(naming)[0] === undefined || read(call).permitted(naming) !== null;
}

interface Reading {
  permitted(naming: Naming): "exact" | "leading" | null;
  restricted(naming: Naming): "named" | "unread" | null;
}

function read(call: Call): Reading {
  if (call.kind === "tool") {
    const hits = (patterns: string[] = [], effect: "permits" | "restricts", text: string): boolean =>
      patterns.length > 0 && matchPaths(patterns, effect)({ text, folded: foldPath(text) });
    const { name, writes = [] } = call;
    return {
      permitted: ({ tools, files }) =>
        hits(tools, "permits", name) ||
        (writes.length > 0 && writes.every((path) => isInside(path) && hits(files, "permits", path)))
          ? "exact"
          : null,
      restricted: ({ tools, files }) =>
        hits(tools, "restricts", name) || writes.some((path) => hits(files, "restricts", path)) ? "named" : null,
    };
  }
  const argv = call.argv.map((text) => text.replaceAll(SECRET_PLACEHOLDER, GAP));
  const values = Object.values(call.env);
  const [plain, invocations] = [plainCommand(argv), invocationsOf(argv, values)];
  // A variable can make a program load other code.
  const fit = (words: string[]): "exact" | "leading" | null => {
    const found = plain && fitOf(words, plain);
    return found && (values.length > 0 || runsDirt(call, words, plain)) ? "leading" : found;
  };
  const best = <T extends Fit>(order: T[], patterns: string[] = [], test: (words: string[]) => T | null): T | null => {
    const found = patterns.map((pattern) => test(patternWords(pattern) ?? []));
    return order.find((fit) => found.includes(fit)) ?? null;
  };
  return {
    permitted: ({ commands }) => best(["exact", "leading"], commands, fit),
    restricted: ({ commands }) => best(["named", "unread"], commands, (words) => sightOf(words, invocations)),
  };
}

/** An entry vouches for the pushed program and scripts. Only what a lone star stands for may be a dirty file. */
function runsDirt(call: Extract<Call, { kind: "command" }>, pattern: string[], words: string[]): boolean {
  const { dirty, programs = {}, unbound = [] } = call;
  const isFree = (at: number): boolean => at > 0 && (pattern[at] ?? pattern.at(-1)) === "*";
  const spelled = (name: string, free: boolean): boolean =>
    words.some((word, at) => isFree(at) === free && word.includes(name));
  return (
    (dirty?.named ?? []).some(
      (name) => Object.hasOwn(programs, name) || spelled(name, false) || !spelled(name, true),
    ) || unbound.some((name) => !name.startsWith("/") && spelled(name, false))
  );
}

function isInside(path: string): boolean {
  return path.split(/[/\\]/).every((name) => name !== "" && name !== "..");
}
