import { breathe } from "../changes/turns.ts";
import type { Keyring } from "../core/ledger/signing.ts";
import type { Command } from "../core/thread/command.ts";
import type { Notice } from "../core/thread/notice.ts";
import { code } from "../markdown/markdown.ts";
import { findSecret } from "../secrets/find-secret.ts";
import { encryptInputs, holdsSecret, type Seal, sealSecrets, sealWith, WITHHELD } from "../secrets/seal.ts";

/** What to do about a comment that has published a secret already. */
export const EXPOSED = "If it is one, delete the comment and replace the secret";

/** A notice as it may be stored. */
export async function noticeWithoutSecrets<N extends Notice>(notice: N, key: { read(): Keyring }): Promise<N> {
  const seal: Seal = (value) => sealWith(key.read())(value);
  if (notice.kind === "dispatch-seen" || notice.kind === "gate-asked")
    return { ...notice, inputs: encryptInputs(await sealSecrets(notice.inputs, seal), key.read()) };
  if (notice.kind !== "commented") return notice;
  const commands = await commandsWithoutSecrets(notice.comment.commands, seal);
  return { ...notice, comment: { ...notice.comment, commands } };
}

export async function commandsWithoutSecrets(commands: Command[], seal: Seal): Promise<Command[]> {
  const safe: Command[] = [];
  for (const command of commands) {
    if (command.name === "dispatch" || command.name === "propose") await breathe();
    safe.push(await commandWithoutSecrets(command, seal));
  }
  return safe;
}

/** A command as it may be stored, obeyed and answered. A proposal that holds a secret becomes one that is refused. */
async function commandWithoutSecrets(command: Command, seal: Seal): Promise<Command> {
  switch (command.name) {
    case "dispatch": {
      const { workflow, ref, inputs } = command.request;
      if (await holdsSecret(`${workflow}\n${ref}`)) {
        const problem = `the workflow's name or the ref looks like a secret. ${EXPOSED}`;
        return { name: "malformed", command: "dispatch", problem };
      }
      return { ...command, request: { workflow, ref, inputs: await sealSecrets(inputs, seal) } };
    }
    case "propose": {
      const found = await findSecret(command.action);
      if (found === null) return command;
      const problem =
        `${code(found.where)} looks like a secret: ${found.why}. Pass the value with \`--secret NAME\`, and write ` +
        `\`{{secret:NAME}}\` where an argument needs it. ${EXPOSED}`;
      return { name: "malformed", command: "countersign", problem };
    }
    case "deny": {
      // The digest that it may begin with says which proposal it is for.
      const named = /^[0-9a-f]{12,64}\b/i.exec(command.why)?.[0] ?? "";
      return (await holdsSecret(command.why)) ? { ...command, why: `${named} ${WITHHELD}`.trim() } : command;
    }
    case "objective":
      return command.block && (await holdsSecret(command.block))
        ? { name: "malformed", command: "objective", problem: `something in its block looks like a secret. ${EXPOSED}` }
        : command;
    case "malformed":
      return (await holdsSecret(command.problem)) ? { ...command, problem: "it cannot be read" } : command;
    default:
      return command;
  }
}
