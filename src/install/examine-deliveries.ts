import type { DeliveryAttempt } from "../github/app.ts";
import type { Finding } from "./finding.ts";

const UNREACHED = "Start `countersign serve`, and make sure that GitHub can reach it at the webhook URL.";
const FIXES: Record<number, string> = {
  400: "Give the App a webhook secret, and check that no proxy drops headers or alters the body.",
  401: "Make WEBHOOK_SECRET and the App's webhook secret the same.",
  404: "End the webhook URL with WEBHOOK_PATH.",
  413: "Let the proxy take bodies of 25 MB.",
  415: "Set the webhook's content type to application/json.",
  503: "Read the server's log: it could not store the delivery.",
};

/** `attempts` are newest first. A delivery that got through on any attempt has not failed. */
export function examineDeliveries(attempts: DeliveryAttempt[]): Finding {
  const [newest] = attempts;
  if (!newest) {
    const fix = "Open a pull request or push a commit, and run this again.";
    return { status: "unchecked", message: "GitHub lists no recent delivery.", fix };
  }
  const all = new Set(attempts.map(({ guid }) => guid));
  const arrived = new Set(
    attempts.filter(({ status_code: code }) => code >= 200 && code < 300).map(({ guid }) => guid),
  );
  const failed = attempts.find(({ guid }) => !arrived.has(guid));
  if (!failed) return { status: "ok", message: `The App's last ${all.size} deliveries all arrived.` };
  const { delivered_at, status, status_code } = failed;
  return {
    status: failed === newest ? "problem" : "warning",
    message: `${all.size - arrived.size} of the App's last ${all.size} deliveries failed, the latest at ${delivered_at}: ${status}.`,
    fix:
      failed === newest
        ? (FIXES[status_code] ?? UNREACHED)
        : "Later ones arrived. Redeliver these in the App's settings, under Advanced, or comment /countersign on a pull request that missed one.",
  };
}
