import { setImmediate } from "node:timers/promises";
import type { Sandbox } from "../../src/sandbox/start-sandbox.ts";
import { POSTGRES } from "./test-database.ts";

/**
 * Has `fetch` in this process reach the sandbox's API without a socket, until the returned function is called.
 * With PostgreSQL it does nothing, so CI plays each story over HTTP too.
 */
export function fetchDirectly(sandbox: Sandbox): () => void {
  const overHttp = globalThis.fetch;
  const direct: typeof fetch = async (url, request = {}) => {
    if (typeof url !== "string" || !url.startsWith(`${sandbox.web}/api/`)) return overHttp(url, request);
    const head = { method: request.method, headers: Object.fromEntries(new Headers(request.headers)) };
    // Other work goes on while a request is on its way.
    await setImmediate();
    const { status, headers, content } = await sandbox.answer(new URL(url), head, String(request.body ?? ""));
    await setImmediate();
    return status === 301 || status === 307
      ? direct(headers.location as string, request)
      : Object.defineProperty(new Response(content, { status, headers }), "url", { value: url });
  };
  if (!POSTGRES) globalThis.fetch = direct;
  return () => {
    globalThis.fetch = overHttp;
  };
}
