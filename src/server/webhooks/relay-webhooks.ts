import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { SmeeClient } from "smee-client";
import { z } from "zod";
import { UserError } from "../../core/errors.ts";

const Message = z.object({
  "x-github-delivery": z.string(),
  "x-github-event": z.string(),
  "x-hub-signature-256": z.string(),
  body: z.unknown(),
});

/** In milliseconds. */
const CONNECT_WITHIN = 20_000;
const FIRST_RETRY = 1000;
const LONGEST_RETRY = 30_000;

interface Subscription {
  /** Resolves with the cause when the channel is lost. */
  lost: Promise<string>;
}

/**
 * Forwards a smee channel to `target`, and returns the function that stops it. Anyone can post to a channel, so what
 * arrives this way is verified like any other delivery. `arrived` is told of each one that `target` took.
 */
export async function relayWebhooks(
  source: string,
  target: string,
  log: Logger,
  arrived: (guid: string) => Promise<void> = async () => {},
): Promise<() => Promise<void>> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const onMessage = (message: string): void => {
    forward(message, target)
      .then(arrived)
      .catch((err: unknown) => log.warn({ err }, "Dropped a message from the smee channel"));
  };
  const subscribeOnce = (): Promise<Subscription> => subscribe(source, onMessage, log, signal);
  const first = await subscribeOnce().catch((cause: Error) => {
    throw new UserError(
      `Cannot connect to the smee channel ${source}: ${cause.message}\n` +
        "Check WEBHOOK_PROXY_URL, or unset it if GitHub can reach this server directly.",
      { cause },
    );
  });
  // An EventSource gives up for good at any answer but 200, so all reconnecting is done here.
  const relaying = (async (): Promise<void> => {
    for (let cause = await first.lost, retry = FIRST_RETRY; !signal.aborted; ) {
      log.warn(`Lost the smee channel: ${cause}. Connecting again in ${retry / 1000} s`);
      try {
        await sleep(retry, undefined, { signal });
        cause = await (await subscribeOnce()).lost;
        retry = FIRST_RETRY;
      } catch (error) {
        cause = (error as Error).message;
        retry = Math.min(retry * 2, LONGEST_RETRY);
      }
    }
  })();
  return () => {
    stopping.abort();
    return relaying;
  };
}

/** Resolves once the channel is open. It is closed at its first error, or when `signal` is aborted. */
async function subscribe(
  source: string,
  onMessage: (message: string) => void,
  log: Logger,
  signal: AbortSignal,
): Promise<Subscription> {
  const logger = { info: (line: string) => log.info(line), error: () => {} };
  // The client's own forwarding ends the process, by an unhandled rejection, on a message that has no body.
  const client = new SmeeClient({ source, target: source, logger, forward: false });
  client.onmessage = ({ data }) => onMessage(data);
  let end: (cause: string) => void = () => {};
  const onStop = (): void => end("the server is stopping");
  const lost = new Promise<string>((resolve) => {
    end = resolve;
  }).finally(() => {
    signal.removeEventListener("abort", onStop);
    return client.stop();
  });
  signal.addEventListener("abort", onStop);
  client.onerror = ({ message }) => end(message ?? "the connection ended");
  const deadline = setTimeout(() => end("it did not answer"), CONNECT_WITHIN);
  const failed = lost.then((cause) => Promise.reject(new Error(cause)));
  await Promise.race([client.start().catch(() => failed), failed]).finally(() => clearTimeout(deadline));
  return { lost };
}

/** Gives the delivery's GUID. */
async function forward(message: string, target: string): Promise<string> {
  const { body, ...headers } = Message.parse(JSON.parse(message));
  const response = await fetch(target, {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const answer = await response.text();
  if (!response.ok) throw new Error(`${target} answered ${response.status}: ${answer.trim()}`);
  return headers["x-github-delivery"];
}
