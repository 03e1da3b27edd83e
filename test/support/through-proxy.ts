import { type MockAnswer, mockServer } from "./mock-server.ts";
import type { World } from "./world.ts";

/** Stands between a client and the sandbox. `meddle` answers in GitHub's place, or calls `forward`. */
export async function throughProxy(
  { sandbox }: World,
  meddle: (
    request: { method: string; url: string; body: string },
    forward: () => Promise<MockAnswer>,
  ) => Promise<MockAnswer | null>,
): Promise<Record<string, string>> {
  const origin = await mockServer(({ method = "", url = "", headers: given }, body) =>
    meddle({ method, url, body }, async () => {
      const headers = { authorization: given.authorization ?? "", "if-none-match": given["if-none-match"] ?? "" };
      // A URL, unlike a string, goes over HTTP.
      const response = await fetch(new URL(sandbox.web + url), { method, headers, body: body || undefined });
      const [text, etag] = [await response.text(), response.headers.get("etag")];
      return { status: response.status, headers: etag ? { etag } : {}, body: text ? JSON.parse(text) : undefined };
    }),
  );
  return { GHE_HOST: new URL(origin).host };
}
