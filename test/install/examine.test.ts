import { expect, it } from "vitest";
import { examineApp, examineDeliveries, examineInstallation, examineWebhook } from "../../src/install/examine-app.ts";
import { readSiteSettings } from "../../src/server/settings.ts";

const needed = { permissions: { checks: "write", contents: "read" }, events: ["push", "issues"] };
const app = { id: 1, slug: "gate", html_url: "https://example.com/apps/gate", ...needed };
const finding = (status: string, text: string) => ({
  status,
  message: expect.stringContaining(text),
  fix: expect.any(String),
});

it("names the permissions and events that the App lacks, and those that it has to spare", () => {
  expect(examineApp({ ...app, permissions: { checks: "read", contents: "write" }, events: ["push"] }, needed)).toEqual([
    finding("problem", "permissions checks (write)."),
    finding("problem", "events issues."),
    finding("warning", "contents (write)."),
  ]);
});

it("fails an installation that is suspended, or has not accepted a permission", () => {
  const installation = {
    id: 2,
    target_type: "Organization",
    html_url: "https://example.com/2",
    suspended_at: null,
    ...needed,
  };
  expect(examineInstallation({ ...installation, permissions: { contents: "read" } }, app, needed)).toEqual(
    finding("problem", "not accepted checks (write)"),
  );
  expect(examineInstallation({ ...installation, suspended_at: "2026-01-01" }, app, needed)).toEqual(
    finding("problem", "suspended"),
  );
});

it.each([
  [{ url: "" }, "problem", "no webhook"],
  [{ secret: undefined }, "problem", "no secret"],
  [{ content_type: "form" }, "problem", "JSON"],
  [{ insecure_ssl: 1 }, "warning", "certificate"],
  [{ url: "http://example.com/api/github/webhooks" }, "warning", "unencrypted"],
  [{ url: "https://example.com/" }, "warning", "does not end in"],
  [{ url: "https://example.com/channel" }, "warning", "relay"],
])("reports a webhook with %o", (fields, status, text) => {
  const sound = { url: "https://example.com/api/github/webhooks", content_type: "json", secret: "********" };
  const settings = readSiteSettings({ WEBHOOK_PROXY_URL: "https://example.com/channel" });
  expect(examineWebhook({ ...sound, ...fields }, settings)).toEqual([finding(status, text)]);
});

it("blames the secret for a 401, until the delivery gets through", () => {
  const refused = { guid: "a", delivered_at: "2026-01-01", status: "Invalid HTTP Response: 401", status_code: 401 };
  expect(examineDeliveries([refused])).toMatchObject({ status: "problem", fix: expect.stringContaining("SECRET") });
  expect(examineDeliveries([{ ...refused, status_code: 202 }, refused]).status).toBe("ok");
});
