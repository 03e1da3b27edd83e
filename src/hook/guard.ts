import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { invocationsOf } from "../core/call/invocations.ts";
import { GAP } from "../core/call/shell.ts";
import { UserError } from "../core/errors.ts";
import { AGENTS, type Agent, type AgentName } from "../core/hook/agents.ts";
import { type HookEvent, textsIn } from "../core/hook/read-event.ts";
import { commandApproves, onlyReads, toolApproves } from "../core/hook/self-approval.ts";
import { commandTampers, type Guarded, isGuarded, type Resolve } from "../core/hook/tampering.ts";
import { workTreesAround } from "../git/find-program.ts";
import { landing, MAX_PATH, spellings, tailOf, toolSpellings } from "./files.ts";
import type { HookOptions } from "./options.ts";

const MAX_COMMENT_BYTES = 256 * 1024;
/** How many of a command's latest `cd`s are followed. */
const MAX_MOVES = 4;

type Guarding = HookOptions & { program: string };

/** The folder of the user's own settings for an agent. */
export function settingsFolder(name: AgentName): string {
  const { folder, variable = "" }: Agent = AGENTS[name];
  const moved = process.env[variable];
  return moved && name !== "gemini" ? moved : join(moved || homedir(), folder);
}

/** Throws if the agent would approve something, or change its hook. No policy and no approval allows either. */
export function guard(options: Guarding, { uses }: HookEvent, cwd: string): void {
  const resolve: Resolve = (name, moves) => {
    if (name.length > MAX_PATH) return [];
    const moved = moves.slice(-MAX_MOVES).reduce((at, move) => spellings(at, move)[0] as string, cwd);
    // It could be anywhere, so only its ending says anything, unless it is run among the settings.
    const isAmong = basename(moved) === AGENTS[options.agent].folder || moved === dirname(options.settings);
    if (name.startsWith(GAP)) return [`/?${name.slice(1)}`, ...(isAmong ? spellings(moved, name) : [])];
    return [...new Set([cwd, moved])].flatMap((folder) => spellings(folder, name));
  };
  for (const use of uses) {
    let changed: string | null | undefined;
    if (use.kind === "shell") {
      const invocations = invocationsOf(["bash", "-c", withFolders(use.line)]).slice(1);
      const moves = invocations.flatMap(({ words: [first, to] }) => (first?.text === "cd" ? (to?.text ?? "~") : []));
      const read = (name: string): string =>
        resolve(name, moves)
          .map((path) => tailOf(path, MAX_COMMENT_BYTES))
          .join("\n");
      if (commandApproves(use.line, invocations, read)) refuseApproval();
      changed = commandTampers(invocations, guardedBy(options, cwd), resolve);
    } else {
      if (toolApproves(use)) refuseApproval();
      const named =
        use.mcp && !use.names.some(onlyReads)
          ? textsIn(use.input).filter((text) => text.length <= MAX_PATH && !text.includes("\n"))
          : use.paths;
      const guarded = named.length > 0 && guardedBy(options, cwd);
      changed = named.find((name) => guarded && toolSpellings(cwd, name).some((path) => isGuarded(guarded, path)));
    }
    if (changed) {
      throw new UserError(
        `${JSON.stringify(changed)} could change or turn off the hook, which only a person may do. ` +
          "You may read these files. Tell the user what you wanted to change.",
      );
    }
  }
}

function refuseApproval(): never {
  throw new UserError("Only a person may approve. Give the user the lines, and do not post them yourself.");
}

/** With the variables that name a folder, such as `$HOME`, written out. */
function withFolders(line: string): string {
  return line.replace(/\$(?:(\w+)|\{(\w+)\})/g, (variable, bare, braced) => {
    const value = process.env[bare ?? braced] ?? "";
    return /^\/[\w/.@-]*$/.test(value) ? value : variable;
  });
}

function guardedBy({ agent, settings, state, program }: Guarding, cwd: string): Guarded {
  const { folder, guarded: endings }: Agent = AGENTS[agent];
  const own = endings.flatMap((one) =>
    one.startsWith(`${folder}/`) ? one.replace(folder, () => settingsFolder(agent)) : [],
  );
  const near = [cwd, ...workTreesAround(cwd)].flatMap((root) => endings.map((one) => join(root, one)));
  const paths = [...[...own, ...near].filter(existsSync), settings, state, program].filter(isAbsolute);
  return { endings, paths: [...new Set(paths.flatMap((path) => [path, landing(path)]))] };
}
