import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { POLICY_PATH } from "../core/policy/policy.ts";
import { findOwnProgram } from "../git/find-program.ts";
import type { Cast } from "../sandbox/script/create-cast.ts";
import type { Machine } from "./hooked-command.ts";
import type { Narrator } from "./narrator.ts";

const run = promisify(execFile);
const MAIN = fileURLToPath(new URL("../cli/main.js", import.meta.url));
const KEY = "approval-key";

/** The key is made for this story and goes with its folder. The real `approve` signs with it. */
export async function signedApproval(cast: Cast, tell: Narrator, { dir, env }: Machine): Promise<void> {
  const { actions, clone, maintainer } = cast;
  tell.title("An agent that holds the maintainer's own token cannot approve as them");
  const sshKeygen = findOwnProgram("ssh-keygen", process.env, dir);
  if (!sshKeygen) return tell.detail("This story is left out: it needs the ssh-keygen of OpenSSH.");
  const { APP_ID, GH_REPO, GHE_HOST, GHE_PROTOCOL } = env;
  const own = { APP_ID, GH_REPO, GHE_HOST, GHE_PROTOCOL, GH_TOKEN: maintainer.token, PATH: process.env.PATH };
  const options = { cwd: dir, env: { ...own, HOME: dir } };

  tell.step("The maintainer lists a key in the policy, and lets nobody bypass the ruleset.");
  await run(sshKeygen, ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", KEY], options);
  const key = (await readFile(join(dir, `${KEY}.pub`), "utf8")).trim();
  const policy = `approvers: { keys: { maintainer: ["${key}"] }, self: signed }`;
  await maintainer.push("main", { [POLICY_PATH]: `${policy}\n` });
  for (const { id } of await maintainer.send<{ id: number }[]>("GET", "/rulesets"))
    await maintainer.send("PUT", `/rulesets/${id}`, { bypass_actors: [] });
  tell.detail(policy.replace(/(AAAA\S{12})\S+"/, '$1…"'));
  tell.detail("This key is a file. Yours would need your touch, or your passphrase.");

  tell.step("An agent opens a pull request with the maintainer's token, and forges their approval.");
  const pull = await maintainer.propose("hours", { "docs/hours.md": "Open all day.\n" }, { title: "State our hours" });
  await tell.answer(pull, await maintainer.approve(pull));
  const { digest } = await tell.check(pull, "approval-needed");
  await tell.merge(maintainer, pull);

  tell.step("The maintainer reads the change, and signs.");
  const args = ["approve", String(pull.number), "--key", KEY, "--digest", digest.slice(0, 16)];
  tell.detail(`$ countersign ${args.join(" ")}`);
  await run(process.execPath, [MAIN, ...args], options);
  await actions.settle();
  await tell.check(pull, "authorized");
  await tell.merge(maintainer, pull);
  await clone.fetch();
}
