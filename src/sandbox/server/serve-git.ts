import type { IncomingMessage, ServerResponse } from "node:http";
import { gunzipSync } from "node:zlib";
import type { Account } from "../accounts.ts";
import { authenticate } from "../caller.ts";
import { NO_COMMIT } from "../git/git-repository.ts";
import { found, HttpError, notImplemented } from "../http-error.ts";
import { canSee } from "../model/installations.ts";
import { moveRef } from "../model/move-ref.ts";
import { isProtectedFrom, requireRole } from "../model/permissions.ts";
import { findRepository } from "../model/repositories.ts";
import type { Repository, World } from "../world.ts";
import { readBody } from "./read-body.ts";

export const GIT_PATH = /^\/([^/]+)\/([^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

const PACK_BYTES = 2 ** 31 - 1;
const FLUSH = "0000";

/** Git's smart HTTP protocol. Anyone can fetch a public repository; a push needs write permission. */
export async function serveGit(
  world: World,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [, owner = "", name = "", endpoint] = GIT_PATH.exec(url.pathname) ?? [];
  const advertising = endpoint === "info/refs";
  const service = advertising ? url.searchParams.get("service") : endpoint;
  const encoded = await readBody(request, PACK_BYTES);
  const repo = found(findRepository(world, owner, name));
  const caller = authenticate(world.credentials, request.headers.authorization);
  if (!canSee(repo, caller)) throw new HttpError(caller ? 404 : 401, "Repository not found.");
  if (service !== "git-upload-pack" && service !== "git-receive-pack") throw notImplemented("git's dumb protocol");
  const pusher = service === "git-receive-pack" ? requirePusher(repo, caller?.account) : undefined;
  const input = request.headers["content-encoding"] === "gzip" ? gunzipSync(encoded) : encoded;
  const env = { GIT_PROTOCOL: pusher ? "" : String(request.headers["git-protocol"] ?? "") };
  const run = async (...flags: string[]): Promise<Buffer> =>
    (await repo.git.run([service.slice(4), "--stateless-rpc", ...flags, repo.git.dir], { input, env })).stdout;

  let answer: Buffer | string;
  if (advertising) {
    const banner = env.GIT_PROTOCOL.includes("version=2") ? "" : packet(`# service=${service}\n`) + FLUSH;
    answer = Buffer.concat([Buffer.from(banner), await run("--advertise-refs")]);
  } else {
    answer = await (pusher ? repo.git.exclusively(() => receive(world, repo, pusher, input, run)) : run());
  }
  const type = `application/x-${service}-${advertising ? "advertisement" : "result"}`;
  response.writeHead(200, { "content-type": type, "cache-control": "no-cache" }).end(answer);
}

function requirePusher(repo: Repository, actor: Account | undefined): Account {
  if (!actor) throw new HttpError(401, "A push needs credentials. Give a sandbox login as the user name or password.");
  requireRole(repo, actor, "write");
  return actor;
}

async function receive(
  world: World,
  repo: Repository,
  pusher: Account,
  input: Buffer,
  receivePack: () => Promise<Buffer>,
): Promise<Buffer | string> {
  const { refs, sideband } = parseCommands(input);
  if (refs.some((ref) => isProtectedFrom(repo, pusher, ref.replace(/^refs\/heads\//, "")))) {
    const refusals = refs.map((ref) => packet(`ng ${ref} protected branch hook declined\n`));
    const report = [packet("unpack ok\n"), ...refusals, FLUSH];
    return sideband ? report.map((line) => packet(`\x01${line}`)).join("") + FLUSH : report.join("");
  }
  const report = await receivePack();
  // Git may have turned some updates down, so the refs on disk say what happened, not the commands.
  const onDisk = await repo.git.refsOnDisk();
  for (const ref of refs) {
    const after = onDisk.get(ref) ?? NO_COMMIT;
    if (after !== (repo.git.refs.get(ref) ?? NO_COMMIT)) await moveRef(world, repo, pusher, ref, after);
  }
  return report;
}

function parseCommands(input: Buffer): { refs: string[]; sideband: boolean } {
  const refs: string[] = [];
  let sideband = false;
  for (let start = 0; ; ) {
    const length = Number.parseInt(input.toString("latin1", start, start + 4), 16);
    if (!(length > 4)) return { refs, sideband };
    const [command = "", capabilities] = input.toString("utf8", start + 4, start + length).split("\0");
    const ref = /^[0-9a-f]{40} [0-9a-f]{40} ([^\n]+)/i.exec(command)?.[1];
    if (ref) refs.push(ref);
    sideband ||= capabilities?.includes("side-band") ?? false;
    start += length;
  }
}

function packet(line: string): string {
  return (Buffer.byteLength(line) + 4).toString(16).padStart(4, "0") + line;
}
