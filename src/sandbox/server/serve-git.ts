import type { IncomingMessage, ServerResponse } from "node:http";
import { gunzipSync } from "node:zlib";
import type { Account } from "../accounts.ts";
import { authenticate } from "../caller.ts";
import { NO_COMMIT } from "../git/git-repository.ts";
import { found, HttpError, notImplemented } from "../http-error.ts";
import { canSee } from "../model/installations.ts";
import { moveRef } from "../model/move-ref.ts";
import { requireRole } from "../model/permissions.ts";
import { findRepository } from "../model/repositories.ts";
import { refusesPush, refusesRewrite } from "../rules/push-rules.ts";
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
  const { updates, sideband } = parseCommands(input);
  const refs = [...updates.keys()];
  if ([...updates].some(([ref, after]) => refusesPush(world, repo, pusher, ref, after))) return refusal(refs, sideband);
  const report = await receivePack();
  // Git may have turned some updates down, so the refs on disk say what happened, not the commands.
  const onDisk = await repo.git.refsOnDisk();
  const moves = refs
    .map((ref) => ({ ref, before: repo.git.refs.get(ref) ?? NO_COMMIT, after: onDisk.get(ref) ?? NO_COMMIT }))
    .filter(({ before, after }) => before !== after);
  const rewrites = await Promise.all(moves.map(({ ref, after }) => refusesRewrite(world, repo, pusher, ref, after)));
  if (rewrites.includes(true)) {
    for (const { ref, before } of moves) {
      if (before === NO_COMMIT) repo.git.deleteRef(ref);
      else repo.git.setRef(ref, before);
    }
    return refusal(refs, sideband);
  }
  for (const { ref, after } of moves) await moveRef(world, repo, pusher, ref, after);
  return report;
}

function refusal(refs: string[], sideband: boolean): string {
  const report = [
    packet("unpack ok\n"),
    ...refs.map((ref) => packet(`ng ${ref} protected branch hook declined\n`)),
    FLUSH,
  ];
  return sideband ? report.map((line) => packet(`\x01${line}`)).join("") + FLUSH : report.join("");
}

function parseCommands(input: Buffer): { updates: Map<string, string>; sideband: boolean } {
  const updates = new Map<string, string>();
  let sideband = false;
  for (let start = 0; ; ) {
    const length = Number.parseInt(input.toString("latin1", start, start + 4), 16);
    if (!(length > 4)) return { updates, sideband };
    const [command = "", capabilities] = input.toString("utf8", start + 4, start + length).split("\0");
    const [, after, ref] = /^[0-9a-f]{40} ([0-9a-f]{40}) ([^\n]+)/i.exec(command) ?? [];
    if (ref && after) updates.set(ref, after.toLowerCase());
    sideband ||= capabilities?.includes("side-band") ?? false;
    start += length;
  }
}

function packet(line: string): string {
  return (Buffer.byteLength(line) + 4).toString(16).padStart(4, "0") + line;
}
