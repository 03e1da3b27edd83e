import type { IncomingMessage } from "node:http";
import { setTimeout } from "node:timers/promises";
import { createRemoteJWKSet, errors, type JWTVerifyGetKey, jwtVerify } from "jose";
import type { Probot } from "probot";
import { z } from "zod";
import { digest } from "../core/digest.ts";
import { siteOfApi } from "../core/github-site.ts";
import { type Digest, Oid } from "../core/ids.ts";
import { answerForStep } from "../core/run/gate.ts";
import type { RunAnswer } from "../core/run/run.ts";
import type { Attempt } from "../core/thread/state.ts";
import { Connection } from "../github/connection.ts";
import { workflowPath } from "../github/runs.ts";
import { receivedInputs } from "../github/shapes.ts";
import { loadRun, loadRunAnswer, spendToken } from "../store/runs.ts";
import type { Db } from "../store/tables.ts";
import { type Handler, readBody } from "./read-body.ts";
import type { Settings } from "./settings.ts";
import type { Intake } from "./webhooks/intake.ts";

export const GATE_PATH = "/api/gate";

const MAX_BODY_BYTES = 256 * 1024;
const MAX_WAIT_SECONDS = 24 * 3600;
const MAX_ASKS = 20;
/** A first request is held for up to this many looks, so that a run that needs no approval is not slowed by polling. */
const LOOKS = 30;
const LOOK_INTERVAL = 100;

const Body = z.object({ inputs: receivedInputs, wait: z.number().min(0).default(0) });
const UNREAD: RunAnswer = { status: "waiting", message: "The App has not evaluated this run yet." };

type Answer = [status: number, body: object];
type Context = { db: Db; intake: Intake; probot: Probot; settings: Settings; now(): number };

const refuse = (status: number, message: string): Answer => [status, { status: "refused", message }];

/** Where a gate step proves its run and asks whether it may go on. Asking again reads the database and nothing else. */
export function gateRoute(context: Context): Handler {
  const { db, probot, settings, now } = context;
  const audience = `countersign-${settings.appId}`;
  const readToken = gateTokenReader(settings.baseUrl, audience);

  const answer = async (request: IncomingMessage): Promise<Answer> => {
    if (request.method === "GET") return [200, { audience }];
    if (request.method !== "POST") return refuse(405, "The gate takes GET and POST.");
    const text = await readBody(request, MAX_BODY_BYTES);
    if (text === null) return refuse(413, "The body is larger than 256 KiB.");
    const claims = await readToken(request.headers.authorization?.replace(/^Bearer /i, "") ?? "", now());
    if ("problem" in claims) return refuse(401, `The OIDC token was refused: ${claims.problem}.`);
    if (!(await spendToken(db, claims.jti, (claims.exp + TOLERANCE_SECONDS) * 1000, now()))) {
      return refuse(401, "The OIDC token was refused: it has been used before.");
    }
    if (claims.event_name !== "workflow_dispatch" || claims.workflow_sha !== claims.sha) {
      return refuse(403, "The gate is for runs that were started by workflow_dispatch.");
    }
    const body = Body.safeParse(await new Response(text).json().catch(() => null));
    return body.success ? ask(context, claims, body.data) : refuse(400, "The body must be JSON with inputs and wait.");
  };

  return async (request, response) => {
    const [status, body] = await answer(request).catch((err: unknown): Answer => {
      probot.log.error({ err }, "Cannot answer a gate step");
      return [503, { status: "waiting", message: "The App cannot answer now." }];
    });
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  };
}

async function ask(context: Context, claims: Claims, { inputs, wait }: z.output<typeof Body>): Promise<Answer> {
  const { db, probot, now, intake } = context;
  const { repository_id: repository, run_id: run, run_attempt: attempt, sha: commit, ref } = claims;
  const workflow = workflowPath(claims.workflow_ref);
  // The key is stored, and a short value could be guessed from a plain digest.
  const key = digest([attempt, workflow, ref, commit, intake.seal(JSON.stringify(inputs.toSorted()))]);
  const known = await standingOf(context, repository, { run, attempt }, key);
  // The step that asked has given up, so one that asks now has to take its place in the queue.
  const lapsed = known?.status === "waiting" && known.until !== undefined && known.until <= now();
  if (known && !lapsed) return tell(known);
  if (!known && Object.keys((await loadRun(db, repository, run))?.asks ?? {}).length >= MAX_ASKS) {
    return refuse(403, "This run has asked with too many different inputs.");
  }

  const [owner, name] = claims.repository.split("/") as [string, string];
  const app = new Connection(await probot.auth());
  const route = "GET /repos/{owner}/{repo}/installation";
  const installation = await app.find(route, { owner, repo: name }, z.object({ id: z.number() }));
  if (installation === null) return refuse(403, `This App is not installed on ${claims.repository}.`);
  const until = now() + Math.min(wait, MAX_WAIT_SECONDS) * 1000;
  await intake.store(claims.jti, [
    {
      repository: { id: repository, installation: installation.id, owner, name },
      job: { kind: "run", repository, run },
      account: claims.actor_id,
      notice: { kind: "gate-asked", ask: key, attempt, workflow, ref, commit, inputs, until },
    },
  ]);
  let standing: RunAnswer | null = null;
  for (let look = 0; look < LOOKS; look++) {
    await setTimeout(LOOK_INTERVAL);
    standing = await standingOf(context, repository, { run, attempt }, key);
    if (standing && (standing.status !== "waiting" || (standing.until ?? 0) >= until)) break;
  }
  return tell(standing ?? UNREAD);
}

function tell({ status, message, digest, url, lines }: RunAnswer): Answer {
  return [200, { status, message, digest, url, lines }];
}

/** Null until the run's job has read what was asked. */
async function standingOf({ db }: Context, repository: number, at: Attempt, key: Digest): Promise<RunAnswer | null> {
  const asked = (await loadRun(db, repository, at.run))?.asks[key];
  if (typeof asked !== "string") return asked ?? null;
  return answerForStep(asked, (await loadRunAnswer(db, repository, at)) ?? UNREAD);
}

const id = z
  .string()
  .regex(/^\d{1,15}$/)
  .transform(Number);

const Claims = z.object({
  jti: z.string(),
  exp: z.number(),
  repository: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
  repository_id: id,
  run_id: id,
  run_attempt: id,
  actor_id: id.optional(),
  event_name: z.string(),
  sha: Oid,
  ref: z.string(),
  workflow_ref: z.string(),
  workflow_sha: Oid,
});
type Claims = z.output<typeof Claims>;

/** Clocks differ a little. A used token is remembered for at least this long after it expires. */
const TOLERANCE_SECONDS = 30;

export type TokenReader = (token: string, now: number) => Promise<Claims | { problem: string }>;

class KeysUnavailable extends Error {}

/** Verifies a run's OIDC token: signature, issuer, audience and expiry. Throws only if GitHub's keys cannot be had. */
export function gateTokenReader(baseUrl: string, audience: string): TokenReader {
  const { issuer } = siteOfApi(baseUrl);
  const keys = createRemoteJWKSet(new URL(`${issuer}/.well-known/jwks`));
  const expected = { audience, algorithms: ["RS256"], clockTolerance: TOLERANCE_SECONDS };
  const findKey: JWTVerifyGetKey = (header, token) =>
    keys(header, token).catch((cause: unknown) => {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      throw new KeysUnavailable(`Cannot get the keys of ${issuer}`, { cause });
    });
  return async (token, now) => {
    try {
      const { payload } = await jwtVerify(token, findKey, { ...expected, currentDate: new Date(now) });
      // An enterprise can have its own name added to the issuer's.
      if (payload.iss !== issuer && String(payload.iss).replace(/\/[\w-]+$/, "") !== issuer) {
        return { problem: "its iss claim is not the one expected" };
      }
      return Claims.safeParse(payload).data ?? { problem: "it lacks the claims of a workflow run" };
    } catch (error) {
      if (error instanceof KeysUnavailable) throw error;
      return { problem: problemOf(error, audience) };
    }
  };
}

function problemOf(error: unknown, audience: string): string {
  if (error instanceof errors.JWTExpired) return "it has expired";
  if (!(error instanceof errors.JWTClaimValidationFailed)) return "GitHub did not sign it";
  return error.claim === "aud" ? `its audience is not ${audience}` : `its ${error.claim} claim is not the one expected`;
}
