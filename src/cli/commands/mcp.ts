import { randomBytes } from "node:crypto";
import { callerKey } from "../../client/caller-key.ts";
import { connect, readTarget, type Target } from "../../client/connect.ts";
import { createClient } from "../../client/create-client.ts";
import { Outage } from "../../client/errors.ts";
import { hashSecrets } from "../../client/variables.ts";
import { UserError } from "../../core/errors.ts";
import type { Account } from "../../core/ids.ts";
import { readLines } from "../../mcp/lines.ts";
import type { Gate } from "../../mcp/proposed-call.ts";
import { McpProxy } from "../../mcp/proxy.ts";
import { Rulings } from "../../mcp/rulings.ts";
import { type ServerProcess, serverEnv, startServer, within } from "../../mcp/server-process.ts";
import { stopSignal } from "../long-running.ts";
import { progress } from "../output.ts";

/** How long a server has to finish once its input has ended, as with the SDK's client. */
const GRACE = 2000;

interface McpOptions {
  name: string;
  repo?: string;
  appId?: string;
  issue?: number;
  timeout: number;
  publish?: boolean;
  secret?: string[];
  passEnv?: string[];
}

export async function mcp(program: string, args: string[], options: McpOptions): Promise<void> {
  if (!/^[\w-]{1,64}$/.test(options.name)) throw new UserError("--name takes up to 64 letters, digits, - and _.");
  const { env } = process;
  const target = await readTarget(options);
  const { owner, repo } = target.repository;
  // The repository is settled now, so that a later edit of the clone's remotes changes nothing.
  const pinned = { repo: `${owner}/${repo}`, session: `mcp:${randomBytes(16).toString("hex")}` };
  const client = createClient({ ...options, ...pinned });
  const gate = { name: options.name, authorize: client.authorize, secrets: readSecrets(options), tell: progress };
  const closing = new AbortController();
  const { signal } = closing;
  const rulings = new Rulings({ policy: () => client.policy({ signal }), caller: () => readCaller(target, signal) });

  const stopped = stopSignal();
  const server = await startServer(program, args, serverEnv(env, options.passEnv ?? []));
  const proxy = new McpProxy(process.stdout, server.output, gate, rulings);
  rulings.prepare();
  try {
    await Promise.race([relay(proxy, server), stopped]);
  } finally {
    proxy.close("The proxy is stopping.");
    rulings.close();
    closing.abort();
    process.stdin.destroy();
    await server.stop();
    await proxy.settled();
  }
}

/** Passes messages until either side ends. */
async function relay(proxy: McpProxy, server: ServerProcess): Promise<void> {
  const { stdin, stdout } = process;
  const clientLeft = Promise.race([
    readLines(stdin, server.output, "client", (line) => proxy.fromClient(line)),
    new Promise<void>((resolve) => stdout.on("error", () => resolve())),
  ]);
  const serverLeft = Promise.race([
    readLines(server.input, stdout, "server", (line) => proxy.fromServer(line)).then(() => within(GRACE, server.ended)),
    server.ended,
  ]).then(() => Promise.race([server.ended, "its output closed"]));
  const how = await Promise.race([clientLeft, serverLeft]);
  if (how) {
    proxy.close(`The server has ended (${how}).`);
    throw new UserError(`The server has ended (${how}).`);
  }
  proxy.stopWaiting("The client has left.");
  await within(GRACE, proxy.settled());
  server.output.end();
  await within(GRACE, serverLeft);
}

function readSecrets({ secret = [] }: McpOptions): Gate["secrets"] {
  const { env } = process;
  const hashes = hashSecrets(secret, env, callerKey(env, process.cwd(), progress));
  return hashes ? { hashes, values: Object.fromEntries(secret.map((name) => [name, env[name] ?? ""])) } : undefined;
}

/** GitHub does not tell an installation's token whose it is. */
async function readCaller(target: Target, signal: AbortSignal): Promise<Account | null> {
  try {
    const { id, login, type } = (await connect(target, signal).octokit.users.getAuthenticated()).data;
    return { id: Number(id), login, bot: type === "Bot" };
  } catch (error) {
    if (error instanceof Outage || !(error instanceof UserError)) throw error;
    return null;
  }
}
