import type { Logger } from "pino";
import { SmeeClient } from "smee-client";
import { z } from "zod";
import { UserError } from "../core/user-error.ts";

const Message = z.object({
  "x-github-delivery": z.string(),
  "x-github-event": z.string(),
  "x-hub-signature-256": z.string(),
  body: z.unknown(),
});

/**
 * Forwards a smee channel to `target`, and returns the function that stops it. Anyone can post to a channel, so what
 * arrives this way is verified like any other delivery.
 */
export async function relayWebhooks(source: string, target: string, log: Logger): Promise<() => Promise<void>> {
  // The client's own forwarding ends the process, by an unhandled rejection, on a message that has no body.
  const client = new SmeeClient({ source, target, logger: log, forward: false });
  client.onmessage = ({ data }) => {
    forward(data, target).catch((err: unknown) => log.warn({ err }, "Dropped a message from the smee channel"));
  };
  try {
    await client.start();
  } catch (cause) {
    await client.stop();
    throw new UserError(
      `Cannot connect to the smee channel ${source}: ${(cause as Error).message}\n` +
        "Check WEBHOOK_PROXY_URL, or unset it if GitHub can reach this server directly.",
      { cause },
    );
  }
  return () => client.stop();
}

async function forward(message: string, target: string): Promise<void> {
  const { body, ...headers } = Message.parse(JSON.parse(message));
  const response = await fetch(target, {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const answer = await response.text();
  if (!response.ok) throw new Error(`${target} answered ${response.status}: ${answer.trim()}`);
}
