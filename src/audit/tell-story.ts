import type { Action } from "../core/action/action.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { printable } from "../core/printable.ts";
import type { Repository } from "../core/repository.ts";
import { loadDocument } from "../store/ledger/documents.ts";
import { readHistory, subjectsOfThread } from "../store/ledger/ledger.ts";
import type { Db } from "../store/tables.ts";
import { describeAction, describeEvent, nameSubject } from "./describe-event.ts";

/** All that the ledger says of a pull request or an issue, and of what was proposed there, as lines for a terminal. */
export async function tellStory(db: Db, { id, owner, name }: Repository, number: number): Promise<string[]> {
  const lines: string[] = [];
  for (const subject of await subjectsOfThread(db, id, number)) {
    const told: string[] = [];
    let digest: Digest | null = null;
    for (const { seq, at, event } of await readHistory(db, subject)) {
      if (event.type === "decided") digest = event.facts.digest;
      told.push(`  ${at.slice(0, 19).replace("T", " ")}  ${String(seq).padStart(5)}  ${describeEvent(event)}`);
    }
    if (told.length === 0) continue;
    const action = digest ? `. ${describeAction(await loadDocument<Action>(db, digest))}` : "";
    lines.push("", `${owner}/${name}, ${nameSubject(subject)}${action}`, `  ${"Time (UTC)".padEnd(19)}  Entry`);
    for (const line of told) lines.push(line);
  }
  if (lines.length === 0) throw new UserError(`The ledger of ${owner}/${name} says nothing of #${number}.`);
  return lines.slice(1).map(printable);
}
