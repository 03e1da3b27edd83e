import type { WebhookConfig } from "../github/app.ts";
import type { SiteSettings } from "../server/settings.ts";
import type { Finding } from "./finding.ts";

const PAGE = "in the App's settings, under Webhook";
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export function examineWebhook(
  config: WebhookConfig | null,
  { webhookPath, webhookProxyUrl }: SiteSettings,
): Finding[] {
  if (!config?.url || !URL.canParse(config.url)) {
    const fix = `Tick Active and give the server's address, ending in ${webhookPath}, ${PAGE}.`;
    return [{ status: "problem", message: "The App has no webhook.", fix }];
  }
  // Only the origin is shown: whoever knows a smee channel's path can read its deliveries.
  const { origin, pathname, protocol, hostname } = new URL(config.url);
  const findings: Finding[] = [];
  const add = (status: "problem" | "warning", message: string, fix: string): void =>
    void findings.push({ status, message, fix: `${fix} ${PAGE}.` });
  if (!config.secret)
    add("problem", "The webhook has no secret, so every delivery is refused.", "Set WEBHOOK_SECRET's value");
  if (config.content_type !== "json") add("problem", "The webhook does not send JSON.", "Choose application/json");
  if (String(config.insecure_ssl) === "1") {
    add("warning", "GitHub does not verify the server's certificate.", "Enable SSL verification");
  }
  if (protocol === "http:" && !LOOPBACK.includes(hostname)) {
    add("warning", "Deliveries travel unencrypted.", "Give an https address");
  }
  if (config.url === webhookProxyUrl) {
    add(
      "warning",
      "Deliveries go through a relay that anyone with its address can read.",
      "After a trial, give the server's own address",
    );
  } else if (!pathname.endsWith(webhookPath)) {
    add("warning", `The webhook URL does not end in ${webhookPath}.`, "Unless a proxy rewrites the path, add it");
  }
  return findings.length > 0 ? findings : [{ status: "ok", message: `Signed JSON is sent to ${origin}.` }];
}
