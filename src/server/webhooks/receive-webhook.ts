import { createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Probot } from "probot";
import { ZodError } from "zod";
import { breathe, inTurns } from "../../changes/turns.ts";
import { readJson } from "../../core/read-json.ts";
import { type Handler, readBytes } from "../read-body.ts";
import { cutPaths } from "./cut-paths.ts";
import { EVENTS } from "./read-notices.ts";

/** GitHub sends no larger payload. */
export const MAX_BODY_BYTES = 25 * 1024 * 1024;
/** Verifying, parsing and reading a larger one each get a turn of their own. */
const LARGE = 1024 * 1024;

export interface ReceiveOptions {
  secret: string;
  /** `guid` is the sender's claim: nothing about the request was authenticated. */
  onBadSignature?: (guid: string) => void;
}

type Answer = [status: number, text: string];
type ProbotEvent = Parameters<Probot["receive"]>[0];

const HEADERS = ["x-github-delivery", "x-github-event", "x-hub-signature-256"] as const;

/** Stands in for Probot's middleware, which has no size cap, shows error text and answers 202 on a timer. */
export function receiveWebhook(probot: Probot, options: ReceiveOptions): Handler {
  return async (request, response) => {
    await probot.ready();
    const [status, text] = await receive(probot, request, options).catch((error: unknown): Answer => {
      probot.log.error({ err: causes(error)[0], guid: request.headers["x-github-delivery"] }, "Delivery not stored");
      return [503, "The delivery was not stored. The server's log says why."];
    });
    response.writeHead(status, {
      "content-type": "text/plain; charset=utf-8",
      "x-content-type-options": "nosniff",
      ...(status === 405 && { allow: "POST" }),
    });
    response.end(`${text}\n`);
  };
}

async function receive(probot: Probot, request: IncomingMessage, options: ReceiveOptions): Promise<Answer> {
  if (request.method !== "POST") return [405, "Webhooks are sent with POST."];
  const missing = HEADERS.filter((header) => !request.headers[header]);
  if (missing.length > 0) {
    return [400, `Missing headers: ${missing.join(", ")}. GitHub signs deliveries only if the App has a secret.`];
  }
  const [id, name, signature] = HEADERS.map((header) => request.headers[header]) as [string, string, string];
  if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
    return [415, "The content type must be application/json."];
  }

  const body = await readBytes(request, MAX_BODY_BYTES);
  if (body === null) return [413, "The body is larger than 25 MB, the most that GitHub sends."];
  if (body.length === 0) return [400, "The body is empty. It must be a JSON object."];
  const pause = body.length > LARGE ? breathe : null;
  await pause?.();
  if (!isSigned(body, signature, options.secret)) {
    probot.log.warn({ guid: id }, "Refused a delivery whose signature does not match WEBHOOK_SECRET");
    options.onBadSignature?.(id);
    return [401, "The signature does not match the body. Check that WEBHOOK_SECRET is the App's webhook secret."];
  }

  await pause?.();
  const payload = readJson((name === "push" ? await inTurns(cutPaths(body)) : body).toString());
  if (payload === undefined) return [400, "The body is not valid JSON."];
  if (typeof payload !== "object" || payload === null || Array.isArray(payload)) {
    return [400, "The body must be a JSON object."];
  }
  if (name === "ping") return [200, "pong"];
  if (!(EVENTS as readonly string[]).includes(name)) return [200, `Ignored: Countersign does not use ${name} events.`];
  await pause?.();
  return dispatch(probot, { id, name, payload } as ProbotEvent);
}

/** Probot's own check takes a string, which costs two more copies of the body. */
function isSigned(body: Buffer, signature: string, secret: string): boolean {
  const right = Buffer.from(`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  const given = Buffer.from(signature);
  return given.length === right.length && timingSafeEqual(given, right);
}

async function dispatch(probot: Probot, event: ProbotEvent): Promise<Answer> {
  // Probot logs a failed handler's error with its event attached, and a payload holds private text.
  Object.defineProperty(event, "payload", { enumerable: false });
  try {
    await probot.receive(event);
    return [202, "Stored."];
  } catch (error) {
    const errors = causes(error);
    if (!errors.every((cause) => cause instanceof ZodError)) throw error;
    const fields = errors.flatMap(({ issues }) => issues.map(({ path, message }) => `${path.join(".")}: ${message}`));
    return [400, [`The payload is not a valid ${event.name} event.`, ...fields.slice(0, 10)].join("\n")];
  }
}

function causes(error: unknown): unknown[] {
  return error instanceof AggregateError && error.errors.length > 0 ? error.errors : [error];
}
