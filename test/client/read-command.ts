import { type CommandRequest, readCommand } from "../../src/client/command/read-command.ts";
import { digest } from "../../src/core/digest.ts";
import type { Clone } from "./clone.ts";

export function read(clone: Clone, argv: string[], { env, ...more }: Partial<CommandRequest> = {}) {
  return readCommand({
    argv: argv as CommandRequest["argv"],
    cwd: clone.root,
    env: { PATH: "/usr/bin:/bin", ...env },
    key: () => "k".repeat(32),
    isPushed: async () => true,
    shown: [],
    hidden: [],
    bind: [],
    unbound: [],
    ...more,
  });
}

export const digestOf = async (...args: Parameters<typeof read>) => digest((await read(...args)).action);
