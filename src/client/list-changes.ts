import { isDeepStrictEqual } from "node:util";
import type { ClientAction } from "../core/action/client-action.ts";
import { printable } from "../core/printable.ts";
import type { Dirt } from "./work-tree/dirt.ts";
import { toText } from "./work-tree/disk.ts";

const NAMES_SHOWN = 5;

export interface Reading {
  action: ClientAction;
  dirt?: Dirt;
}

/** A sentence with the files, and the other fields, in which two readings of a call differ. Null if in none. */
export function listChanges(before: Reading, after: Reading): string | null {
  const parts = ({ action: { show = [], ...action }, dirt }: Reading): Record<string, unknown>[] => {
    const shown = Object.fromEntries(show.map(({ name, text }) => [name, text]));
    if (action.kind === "tool") return [shown, action];
    const { files, keyedFiles, dirty, ...rest } = action;
    const onDisk = dirt ? Object.fromEntries([...dirt].map(([path, state]) => [toText(path), state])) : { dirty };
    return [shown, rest, onDisk, { ...files, ...keyedFiles }];
  };
  const now = parts(after);
  const differing = parts(before).flatMap((old, at) =>
    Object.keys({ ...old, ...now[at] }).filter((name) => !isDeepStrictEqual(old[name], now[at]?.[name])),
  );
  const names = [...new Set(differing)];
  if (names.length === 0) return null;
  const first = names.slice(0, NAMES_SHOWN).map((name) => printable(JSON.stringify(name)));
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return `Changed since it was proposed: ${first.join(", ")}${more}.`;
}
