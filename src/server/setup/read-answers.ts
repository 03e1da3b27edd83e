import { z } from "zod";
import { UserError } from "../../core/errors.ts";
import type { SiteSettings } from "../settings.ts";

export interface Answers {
  /** Empty for the user's own account. */
  organization: string;
  webhookUrl: string;
  /** Whether `webhookUrl` is a smee channel that the server has yet to be told about. */
  newChannel: boolean;
}

const Organization = z
  .string()
  .trim()
  .regex(/^[\w-]*$/, "Give the organization's name as it is in its GitHub address, such as acme.");

const WebhookUrl = z
  .url({ protocol: /^https?$/, error: "Give the webhook URL in full, such as https://countersign.example.com." })
  .transform((text) => new URL(text));

export function readAnswers(form: URLSearchParams, site: SiteSettings): Answers {
  const organization = parse(Organization, form.get("organization"));
  if (site.webhookProxyUrl) return { organization, webhookUrl: site.webhookProxyUrl, newChannel: false };

  const url = parse(WebhookUrl, form.get("webhookUrl"));
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname)) {
    throw new UserError("GitHub cannot deliver webhooks to a loopback address. Give a public one, or a smee channel.");
  }
  const newChannel = url.hostname === "smee.io";
  if (newChannel && ["/", "/new"].includes(url.pathname)) {
    throw new UserError("That is not a channel yet. Start one on smee.io, and give the address that it shows.");
  }
  if (url.pathname === "/") url.pathname = site.webhookPath;
  url.hash = "";
  return { organization, webhookUrl: url.href, newChannel };
}

function parse<Answer>(schema: z.ZodType<Answer>, text: string | null): Answer {
  const result = schema.safeParse(text ?? "");
  if (!result.success) throw new UserError(result.error.issues[0]?.message);
  return result.data;
}
