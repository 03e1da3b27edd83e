import { readFileSync } from "node:fs";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * @typedef {object} Step
 * @property {URL} gate
 * @property {number} waitSeconds
 * @property {Record<string, unknown>} inputs The run's own, from the event.
 * @property {{ url: string, token: string }} issuer Where the runner hands out OIDC tokens.
 */

/**
 * @param {NodeJS.ProcessEnv} env
 * @returns {Step}
 */
export function readStep(env) {
  const gate = gateUrl(env["INPUT_COUNTERSIGN-URL"]?.trim() ?? "");
  const minutes = env["INPUT_WAIT-MINUTES"]?.trim() || "30";
  if (!/^\d{1,5}(\.\d+)?$/.test(minutes)) {
    throw new Error(`wait-minutes is ${JSON.stringify(minutes)}. Give a number of minutes, or 0 not to wait.`);
  }
  if (env.GITHUB_EVENT_NAME !== "workflow_dispatch" || !env.GITHUB_EVENT_PATH) {
    throw new Error(
      `The gate checks dispatches, and this run's event is ${env.GITHUB_EVENT_NAME ?? "unknown"}. ` +
        "To let other events pass unchecked, give the step `if: github.event_name == 'workflow_dispatch'`.",
    );
  }
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: token } = env;
  if (!url || !token) {
    throw new Error("This job cannot prove which run it is. Add `id-token: write` to its `permissions`.");
  }
  const inputs = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, "utf8")).inputs ?? {};
  return { gate, waitSeconds: Number(minutes) * 60, inputs, issuer: { url, token } };
}

/**
 * @param {string} address
 * @returns {URL}
 */
function gateUrl(address) {
  if (!URL.canParse(address)) {
    throw new Error("countersign-url is not set to a URL. Give the App's address, starting with https://.");
  }
  const url = new URL(address);
  if (url.protocol !== "https:" && !(url.protocol === "http:" && LOOPBACK.test(url.hostname))) {
    throw new Error("countersign-url must start with https://, or anyone on the network could answer for the App.");
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new Error("countersign-url must be the App's address alone, with no password, query or fragment.");
  }
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/api/gate`;
  return url;
}
