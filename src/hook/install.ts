import { readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "../core/errors.ts";
import { AGENTS, type Agent } from "../core/hook/agents.ts";
import { afterCommand, hookCommand, turnedOffBy, withHook } from "../core/hook/settings.ts";
import { findPrograms, isWithin, searchFolders, workTreesAround } from "../git/find-program.ts";
import { landing, replaceFile } from "./files.ts";
import { checkTarget, currentRules, isPublic } from "./online.ts";
import { deadlineOf, type HookOptions } from "./options.ts";
import { runningFolder } from "./running.ts";

const MAIN = fileURLToPath(new URL("../cli/main.js", import.meta.url));
/** The seconds from the hook's own deadline to its watchdog's, and from that to the agent's. */
const MARGIN = 5;

/** Adds the hook to the agent's settings, and gives what to tell the user. */
export async function install(options: HookOptions): Promise<string[]> {
  const { agent, repo, settings, state } = options;
  const [sleep] = findPrograms("sleep", ["/bin", "/usr/bin", ...searchFolders(process.env).filter(isAbsolute)]);
  if (process.platform === "win32" || !sleep)
    throw new UserError("The hook needs /bin/sh and sleep. On Windows, run the agent and this in WSL.");
  await checkTarget(options);
  const [root] = workTreesAround(process.cwd());
  if (root && root !== landing(process.env.HOME ?? "/") && isWithin(root, landing(state)))
    throw new UserError(`The copy of the policy would be kept in the work tree, at ${state}. Give --state DIR.`);

  const limit = Math.ceil(deadlineOf(options) / 1000) + MARGIN;
  const argv = [process.execPath, MAIN, "hook", agent, ...flagsOf(options)];
  const { entry, after: endings = [] }: Agent = AGENTS[agent];
  const file = landing(settings);
  const stats = statSync(file, { throwIfNoEntry: false });
  let [before, after] = ["", ""];
  try {
    if (stats) before = readText(file, stats.isFile());
    after = withHook(agent, before, entry(hookCommand(argv, sleep, limit), limit + MARGIN));
    after = withHook(agent, after, entry(afterCommand([...argv, "--after"], runningFolder(options)), limit), endings);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${settings} was left alone: ${error.message}. Mend it, and run this again.`);
  }
  if (after !== before) replaceFile(file, after, stats?.mode);

  const off = turnedOffBy(agent, after);
  return [
    after === before ? `The hook for ${repo} is in ${settings} already.` : `Wrote the hook for ${repo} to ${settings}.`,
    await describePolicy(options),
    ...(!options.publish && (await isPublic(options).catch(() => false))
      ? [`${repo} is public, so no call can be proposed there. To let anyone read them, run this again with --publish.`]
      : []),
    ...(off ? [`The hook will not run until you remove ${off} from that file.`] : []),
    ...overrides(options, root ?? process.cwd()),
    AGENTS[agent].next,
  ];
}

/** A project's own settings win over the user's. */
function overrides({ agent, settings }: HookOptions, root: string): string[] {
  const files = AGENTS[agent].guarded.filter((one) => one.endsWith(".json")).map((one) => join(root, one));
  return files.flatMap((file) => {
    try {
      const off = file !== settings && turnedOffBy(agent, readText(file, statSync(file).isFile()));
      return off ? `The hook will not run in this project until you remove ${off} from ${file}.` : [];
    } catch {
      return [];
    }
  });
}

function readText(file: string, isFile: boolean): string {
  const bytes = isFile ? readFileSync(file) : null;
  if (!bytes) throw new UserError("it is not a file");
  if (!bytes.equals(Buffer.from(bytes.toString()))) throw new UserError("it is not in UTF-8");
  return bytes.toString();
}

function flagsOf(options: HookOptions): string[] {
  const { repo, appId, api, state, settings, timeout, issue, publish, proxied, unbound } = options;
  return [
    ...["--repo", repo, "--app-id", appId, "--api", api, "--state", state, "--settings", settings],
    ...["--timeout", String(timeout / 1000)],
    ...(issue ? ["--issue", String(issue)] : []),
    ...(publish ? ["--publish"] : []),
    ...proxied.flatMap((name) => ["--proxied", name]),
    ...unbound.flatMap((path) => ["--unbound", path]),
  ];
}

async function describePolicy(options: HookOptions): Promise<string> {
  try {
    const { mode, calls } = await currentRules(options);
    if (calls.length === 0) return "The policy has no `calls` yet, so nothing needs an approval.";
    if (mode === "observe") return "The policy has `mode: observe`, so its `calls` stop nothing yet.";
    return `The policy's calls are: ${calls.map(({ id }) => id).join(", ")}.`;
  } catch (error) {
    return `The policy could not be read, and without it the hook blocks every call. ${(error as Error).message}`;
  }
}
