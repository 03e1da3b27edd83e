const REQUEST_MILLISECONDS = 30_000;
const REFUSING = [400, 401, 403, 413];

/**
 * @typedef {object} Answer
 * @property {"granted" | "waiting" | "refused" | "unknown"} status `unknown` is neither a yes nor a no.
 * @property {string} message
 * @property {string[]} lines What a person would approve with.
 * @property {string} [digest]
 * @property {string} [url]
 */

class NoAnswer extends Error {}

/**
 * Asks once, with a token of its own, because the App takes each token once.
 * @param {import("./read-step.js").Step} step
 * @param {number} wait How many more seconds the step will stay.
 * @returns {Promise<Answer>}
 */
export async function askGate({ gate, inputs, issuer }, wait) {
  try {
    const token = await mintToken(issuer, await readAudience(gate));
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    return readAnswer(await call("The App", gate, { method: "POST", headers, body: JSON.stringify({ inputs, wait }) }));
  } catch (error) {
    if (error instanceof NoAnswer) return { status: "unknown", message: error.message, lines: [] };
    throw error;
  }
}

/**
 * @param {URL} gate
 * @returns {Promise<string>}
 */
async function readAudience(gate) {
  const { status, body } = await call("The App", gate, {});
  if (status !== 200 || typeof body?.audience !== "string") {
    throw new NoAnswer(`${gate} answered ${status} and named no audience. If this lasts, check countersign-url.`);
  }
  // A server that could choose any audience could collect a token for the repository's cloud account.
  if (!/^countersign-\d+$/.test(body.audience)) {
    throw new Error(`${gate} asks for a token that is not meant for Countersign. Check countersign-url.`);
  }
  return body.audience;
}

/**
 * @param {import("./read-step.js").Step["issuer"]} issuer
 * @param {string} audience
 * @returns {Promise<string>}
 */
async function mintToken(issuer, audience) {
  const url = new URL(issuer.url);
  url.searchParams.set("audience", audience);
  const { status, body } = await call("GitHub", url, { headers: { authorization: `Bearer ${issuer.token}` } });
  if (status === 401) throw new Error("GitHub no longer gives this job an OIDC token. Has the run been cancelled?");
  if (status !== 200 || typeof body?.value !== "string") {
    throw new NoAnswer(`GitHub answered ${status} when asked for an OIDC token.`);
  }
  return body.value;
}

/**
 * @param {{ status: number, body: Record<string, unknown> | null }} response
 * @returns {Answer}
 */
function readAnswer({ status: code, body }) {
  const { status, message, lines, digest, url } = body ?? {};
  const known = status === "granted" || status === "waiting" || status === "refused";
  if (!known || !(code === 200 || (status === "refused" && REFUSING.includes(code)))) {
    throw new NoAnswer(`The App answered ${code}, which is neither a yes nor a no.`);
  }
  return {
    status,
    message: typeof message === "string" ? message : `The App says: ${status}.`,
    lines: Array.isArray(lines) ? lines.map(String) : [],
    digest: typeof digest === "string" && /^[0-9a-f]{64}$/.test(digest) ? digest : undefined,
    url: typeof url === "string" ? url : undefined,
  };
}

/**
 * @param {string} who
 * @param {URL} url
 * @param {RequestInit} request
 * @returns {Promise<{ status: number, body: Record<string, unknown> | null }>}
 */
async function call(who, url, request) {
  const signal = AbortSignal.timeout(REQUEST_MILLISECONDS);
  const response = await fetch(url, { ...request, redirect: "manual", signal }).catch((error) => {
    throw new NoAnswer(`${who} did not answer at ${url.origin}: ${error.cause?.code ?? error.message}.`);
  });
  const body = /** @type {Record<string, unknown> | null} */ (await response.json().catch(() => null));
  return { status: response.status, body };
}
