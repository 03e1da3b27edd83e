import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { UserError } from "../core/errors.ts";
import { NAMESPACE, Statement, type Subject, statementText, writeSigned } from "../core/signature/statement.ts";
import { findOwnProgram } from "../git/find-program.ts";
import type { RepositoryConnection } from "../github/connection.ts";

/** Gives the comment that holds these commands and their signature. */
export type Signer = (github: RepositoryConnection, subject: Subject, commands: string[]) => Promise<string>;

/** `file` is a private key, or a public one whose private half is in the ssh-agent. */
export function signerFor(file: string, onTerminal: boolean): Signer {
  const key = resolve(file);
  if (!existsSync(key)) throw new UserError(`There is no key file ${key}.`);
  const program = findOwnProgram("ssh-keygen", process.env, process.cwd());
  if (!program) throw new UserError("Signing needs the ssh-keygen of OpenSSH 8.2 or later, outside the work tree.");
  // The statement goes through a pipe, since a file could be swapped. With that, it would ask for a passphrase in a window.
  const env = { ...(onTerminal && { SSH_ASKPASS_REQUIRE: "never" }), ...process.env };

  return async (github, subject, commands) => {
    const { at } = await github.send("GET /repos/{owner}/{repo}", {}, z.object({}));
    const nonce = randomBytes(16).toString("hex");
    const statement = Statement.parse({ ...subject, nonce, time: Math.floor(at / 1000), commands });
    const args = ["-Y", "sign", "-n", NAMESPACE, "-f", key];
    const child = spawn(program, args, { cwd: dirname(program), env, stdio: ["pipe", "pipe", "inherit"] });
    child.stdin.on("error", () => {}).end(statementText(statement));
    const [signature, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
    if (status === 0) return writeSigned(statement, signature);
    throw new UserError(`ssh-keygen did not sign with ${key}. For a .pub file, the ssh-agent has to hold the key.`);
  };
}
