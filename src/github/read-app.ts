import { z } from "zod";
import { unless } from "../core/errors.ts";
import type { Connection } from "./connection.ts";
import type { RepositoryName } from "./read-repository-by-name.ts";

const grant = z.object({ permissions: z.record(z.string(), z.string()), events: z.array(z.string()) });
const app = grant.extend({ id: z.number(), slug: z.string(), html_url: z.string() });
const installation = grant.extend({
  id: z.number(),
  target_type: z.string(),
  html_url: z.string(),
  suspended_at: z.string().nullable(),
});
const webhookConfig = z
  .object({ url: z.string(), content_type: z.string(), secret: z.string(), insecure_ssl: z.string().or(z.number()) })
  .partial();
const attempt = z.object({ guid: z.string(), delivered_at: z.string(), status: z.string(), status_code: z.number() });

export type Grant = z.infer<typeof grant>;
export type RegisteredApp = z.infer<typeof app>;
export type Installation = z.infer<typeof installation>;
export type WebhookConfig = z.infer<typeof webhookConfig>;
export type DeliveryAttempt = z.infer<typeof attempt>;

export function readApp(asApp: Connection): Promise<RegisteredApp> {
  return asApp.rest("GET /app", {}, app);
}

export function readInstallation(asApp: Connection, name: RepositoryName): Promise<Installation | null> {
  return unless([404], asApp.rest("GET /repos/{owner}/{repo}/installation", name, installation));
}

export function readWebhookConfig(asApp: Connection): Promise<WebhookConfig | null> {
  return unless([404], asApp.rest("GET /app/hook/config", {}, webhookConfig));
}

/** The latest hundred, newest first. */
export function readDeliveryAttempts(asApp: Connection): Promise<DeliveryAttempt[]> {
  return asApp.list("GET /app/hook/deliveries", {}, z.array(attempt), 1);
}
