import type { Grant, RegisteredApp } from "../github/app.ts";
import type { Finding } from "./finding.ts";
import { lacking } from "./lacking.ts";

export function examineApp(app: RegisteredApp, needed: Grant): Finding[] {
  const page = "the App's settings, under Permissions & events";
  const { permissions, events } = lacking(app, needed);
  const findings: Finding[] = [];
  if (permissions.length > 0) {
    findings.push({
      status: "problem",
      message: `The App lacks the permissions ${permissions.join(", ")}.`,
      fix: `Add them in ${page}. An owner then accepts them on each installation.`,
    });
  }
  if (events.length > 0) {
    findings.push({
      status: "problem",
      message: `The App is not sent the events ${events.join(", ")}.`,
      fix: `Subscribe to them in ${page}.`,
    });
  }
  if (findings.length === 0) {
    findings.push({ status: "ok", message: `${app.slug} (App ${app.id}) has the permissions and events it needs.` });
  }
  const spare = lacking(needed, app).permissions;
  if (spare.length > 0) {
    findings.push({
      status: "warning",
      message: `The App holds more than it uses: ${spare.join(", ")}.`,
      fix: `Lower them to what app.yml lists, in ${page}.`,
    });
  }
  return findings;
}
