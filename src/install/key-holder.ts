import { readFile } from "node:fs/promises";
import { explain, plainOctokit, readAccess, readRepository } from "../client/connect.ts";
import { UserError } from "../core/errors.ts";
import { printable } from "../core/printable.ts";
import { parsePublicKey } from "../core/signature/ssh.ts";
import { fromOctokit } from "../github/errors.ts";

/** Whom `init` lists under `keys`. */
export interface Holder {
  login: string;
  key: string;
}

/** `file` is a `.pub`, or a private key with one beside it. A private key is never opened. */
export async function readHolder(file: string, user: string | undefined): Promise<Holder> {
  const path = /\.pub$/i.test(file) ? file : `${file}.pub`;
  const bytes = await readFile(path).catch((cause: NodeJS.ErrnoException) => {
    const advice = "Give a public key whose name ends in .pub, or a private key that has one beside it.";
    throw new UserError(printable(`Cannot read ${path} (${cause.code}). ${advice}`), { cause });
  });
  const parsed = parsePublicKey(new TextDecoder().decode(bytes));
  if ("problem" in parsed) throw new UserError(printable(`${path} cannot be used: ${parsed.problem}.`));
  const login = user?.replace(/^@/, "") ?? (await ownLogin());
  if (!/^[\w-]{1,100}$/.test(login)) throw new UserError(printable(`${JSON.stringify(login)} is no person's login.`));
  return { login, key: parsed.key };
}

async function ownLogin(): Promise<string> {
  try {
    // This refuses an origin on another host, whose token must not go to github.com.
    await readRepository({}, process.env, process.cwd());
    const octokit = plainOctokit(await readAccess({}, process.env, process.cwd()));
    const { data } = await octokit.request("GET /user").catch((error: unknown) => {
      throw explain(fromOctokit("GET /user", error));
    });
    return data.login;
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    const [why] = cause.message.split(/(?<=\.) /);
    throw new UserError(`GitHub could not be asked who you are. ${why} Give your login with --user LOGIN.`, { cause });
  }
}
