import { realpathSync } from "node:fs";
import type { ClientAction } from "../core/action/client-action.ts";
import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import type { Action, CommandCall } from "./action.ts";
import { callerKey } from "./caller-key.ts";
import { listChanges, type Reading } from "./list-changes.ts";
import { readShown } from "./read-shown.ts";

type Given = (Action | CommandCall) & { v: 1 };

interface Setting {
  cwd: string;
  env: NodeJS.ProcessEnv;
  show: string[];
  isPushed(commit: Oid): Promise<boolean>;
  again(): Promise<Given>;
}

interface Followed {
  action: ClientAction;
  /** The action as it stands now. */
  reading(): Promise<ClientAction>;
  /** What the last reading found changed, as a sentence. Null if nothing was read from disk. */
  changes(): string | null;
}

/** Adds to what the library is given all that is read from disk, and can read that again after the wait. */
export async function followAction(given: Given, { cwd, env, show, isPushed, again }: Setting): Promise<Followed> {
  let commit: Oid | undefined;
  const read = async (call: Given): Promise<Reading> => {
    if (call.kind !== "command" || "commit" in call) return { action: { ...call, ...readShown(show, cwd) } };
    const [program, ...args] = Array.isArray(call.argv) ? call.argv : [];
    if (!program) throw new UserError("A command needs `argv`, with the program first.");
    const { readCommand } = await import("./command/read-command.ts");
    const place = { cwd: realpathSync.native(cwd), env, key: callerKey(env, cwd, () => {}), isPushed };
    const flags = { shown: [], hidden: [], bind: [], unbound: [], show };
    const { action, dirt } = await readCommand({ argv: [program, ...args], ...place, ...flags }, commit);
    commit = action.commit;
    return { action: { ...call, ...action }, dirt };
  };
  const first = await read(given);
  let last = first;
  return {
    action: first.action,
    async reading() {
      last = await read(await again());
      return last.action;
    },
    changes: () => (show.length > 0 || first.dirt ? listChanges(first, last) : null),
  };
}
