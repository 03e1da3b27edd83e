import type { DeliveryAttempt, Grant, Installation, RegisteredApp, WebhookConfig } from "../github/app.ts";
import type { SiteSettings } from "../server/settings.ts";
import { type Finding, ok, problem, unchecked, warning } from "./finding.ts";

export function examineApp(app: RegisteredApp, needed: Grant): Finding[] {
  const page = "the App's settings, under Permissions & events";
  const { permissions, events } = lacking(app, needed);
  const findings: Finding[] = [];
  if (permissions.length > 0) {
    const fix = `Add them in ${page}. An owner then accepts them on each installation.`;
    findings.push(problem(`The App lacks the permissions ${permissions.join(", ")}.`, fix));
  }
  if (events.length > 0) {
    findings.push(problem(`The App is not sent the events ${events.join(", ")}.`, `Subscribe to them in ${page}.`));
  }
  if (findings.length === 0) findings.push(ok(`${app.slug} (App ${app.id}) has the permissions and events it needs.`));
  const spare = lacking(needed, app).permissions;
  if (spare.length > 0) {
    const fix = `Lower them to what app.yml lists, in ${page}.`;
    findings.push(warning(`The App holds more than it uses: ${spare.join(", ")}.`, fix));
  }
  return findings;
}

/** `owner` is given where the installation was looked for on an account, and not on a repository. */
export function examineInstallation(
  installation: Installation | null,
  app: RegisteredApp,
  needed: Grant,
  owner?: string,
): Finding {
  if (installation === null && owner) {
    const fix = `Check the name, and install it at ${app.html_url}/installations/new`;
    return problem(`The App is not installed on ${owner}, or there is no such organization or user.`, fix);
  }
  if (installation === null) {
    const fix = `Check the name, and add the repository at ${app.html_url}/installations/new`;
    return problem("The App is not installed on this repository, or there is no such repository.", fix);
  }
  const { html_url: page, suspended_at: suspended } = installation;
  if (suspended) return problem(`The installation was suspended at ${suspended}.`, `Unsuspend it at ${page}`);
  const missing = Object.values(lacking(installation, needed)).flat();
  if (missing.length === 0) return ok("The App is installed, with all that it needs accepted.");
  const fix = `Once the App asks for them, an owner accepts the request at ${page}`;
  return problem(`The installation has not accepted ${missing.join(", ")}.`, fix);
}

const LEVELS = ["read", "write", "admin"];

/** The events that an App is sent only if it holds `members`. */
const MEMBERS_EVENTS = ["member", "membership", "organization", "team", "team_add"];

/** As much of a grant as an installation can hold. One on a personal account is never granted `members`. */
export function grantable(grant: Grant, installation: Installation | null): Grant {
  if (installation?.target_type !== "User") return grant;
  const { members: _, ...permissions } = grant.permissions;
  return { permissions, events: grant.events.filter((event) => !MEMBERS_EVENTS.includes(event)) };
}

/** What `wanted` has and `held` does not. */
export function lacking(held: Grant, wanted: Grant): { permissions: string[]; events: string[] } {
  return {
    permissions: Object.entries(wanted.permissions)
      .filter(([name, level]) => LEVELS.indexOf(held.permissions[name] ?? "") < LEVELS.indexOf(level))
      .map(([name, level]) => `${name} (${level})`),
    events: wanted.events.filter((event) => !held.events.includes(event)),
  };
}

const PAGE = "in the App's settings, under Webhook";
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export function examineWebhook(config: WebhookConfig | null, site: SiteSettings): Finding[] {
  const { webhookPath, webhookProxyUrl } = site;
  if (!config?.url || !URL.canParse(config.url)) {
    const fix = `Tick Active and give the server's address, ending in ${webhookPath}, ${PAGE}.`;
    return [problem("The App has no webhook.", fix)];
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
    const fix = "After a trial, give the server's own address";
    add("warning", "Deliveries go through a relay that anyone with its address can read.", fix);
  } else if (!pathname.endsWith(webhookPath)) {
    add("warning", `The webhook URL does not end in ${webhookPath}.`, "Unless a proxy rewrites the path, add it");
  }
  return findings.length > 0 ? findings : [ok(`Signed JSON is sent to ${origin}.`)];
}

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
    return unchecked("GitHub lists no recent delivery.", "Open a pull request or push a commit, and run this again.");
  }
  const all = new Set(attempts.map(({ guid }) => guid));
  const arrived = new Set(
    attempts.filter(({ status_code: code }) => code >= 200 && code < 300).map(({ guid }) => guid),
  );
  const failed = attempts.find(({ guid }) => !arrived.has(guid));
  if (!failed) return ok(`The App's last ${all.size} deliveries all arrived.`);
  const { delivered_at, status, status_code } = failed;
  const message = `${all.size - arrived.size} of the App's last ${all.size} deliveries failed, the latest at ${delivered_at}: ${status}.`;
  if (failed === newest) return problem(message, FIXES[status_code] ?? UNREACHED);
  const fix =
    "Later ones arrived. Redeliver these in the App's settings, under Advanced, or comment /countersign on a pull request that missed one.";
  return warning(message, fix);
}
