import type { Grant, Installation, RegisteredApp } from "../github/app.ts";
import type { Finding } from "./finding.ts";
import { lacking } from "./lacking.ts";

export function examineInstallation(installation: Installation | null, app: RegisteredApp, needed: Grant): Finding {
  if (installation === null) {
    return {
      status: "problem",
      message: "The App is not installed on this repository, or there is no such repository.",
      fix: `Check the name, and add the repository at ${app.html_url}/installations/new`,
    };
  }
  const { html_url: page, suspended_at: suspended } = installation;
  if (suspended) {
    return {
      status: "problem",
      message: `The installation was suspended at ${suspended}.`,
      fix: `Unsuspend it at ${page}`,
    };
  }
  const missing = Object.values(lacking(installation, needed)).flat();
  if (missing.length === 0) return { status: "ok", message: "The App is installed, with all that it needs accepted." };
  return {
    status: "problem",
    message: `The installation has not accepted ${missing.join(", ")}.`,
    fix: `Once the App asks for them, an owner accepts the request at ${page}`,
  };
}
