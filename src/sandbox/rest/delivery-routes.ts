import { found } from "../http-error.ts";
import type { Attempt } from "../webhook-queue.ts";
import type { Call, Reply, Routes } from "./call.ts";
import { paginateByCursor } from "./paginate.ts";

const KEPT_MILLISECONDS = 3 * 24 * 3_600_000;

export const deliveryRoutes: Routes = {
  "GET /app/hook/config": ({ world }) => ({
    status: 200,
    body: { url: world.webhooks.urls[0], content_type: "json", secret: "********", insecure_ssl: "0" },
  }),

  "GET /app/hook/deliveries": (call) => {
    const status = call.query("status");
    const attempts = recentAttempts(call).filter((attempt) => !status || succeeded(attempt) === (status === "success"));
    const { items, headers } = paginateByCursor(call, attempts.reverse(), "cursor");
    return { ...jsonReply(`[${items.map((attempt) => attemptJson(attempt)).join(",")}]`), headers };
  },

  "GET /app/hook/deliveries/:id": (call) => {
    const attempt = attemptOf(call);
    const request = { headers: attempt.headers, payload: attempt.delivery.payload };
    return jsonReply(attemptJson(attempt, { request, response: { headers: {}, payload: attempt.answer } }));
  },

  "POST /app/hook/deliveries/:id/attempts": (call) => {
    call.world.webhooks.redeliver(attemptOf(call).delivery);
    return { status: 202, body: {} };
  },
};

function recentAttempts({ world }: Call): Attempt[] {
  const oldest = Date.parse(world.timestamp()) - KEPT_MILLISECONDS;
  return world.webhooks.attempts.filter((attempt) => Date.parse(attempt.deliveredAt) >= oldest);
}

function attemptOf(call: Call): Attempt {
  return found(recentAttempts(call).find((attempt) => String(attempt.id) === call.param("id")));
}

function succeeded({ status }: Attempt): boolean {
  return status >= 200 && status < 400;
}

function attemptJson(attempt: Attempt, details: object = {}): string {
  const { guid, event, payload } = attempt.delivery;
  const failure = attempt.status === 0 ? "failed to connect to host" : `Invalid HTTP Response: ${attempt.status}`;
  const fields = JSON.stringify({
    guid,
    event,
    action: payload.action ?? null,
    delivered_at: attempt.deliveredAt,
    redelivery: attempt.redelivery,
    duration: attempt.seconds,
    status: succeeded(attempt) ? "OK" : failure,
    status_code: attempt.status,
    installation_id: payload.installation?.id ?? null,
    repository_id: payload.repository?.id ?? null,
    ...details,
  });
  return `{"id":${attempt.id},${fields.slice(1)}`;
}

function jsonReply(raw: string): Reply {
  return { status: 200, raw, body: JSON.parse(raw) };
}
