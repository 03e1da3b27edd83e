import type { Call, Reply } from "./call.ts";

export function base64Lines(content: Buffer): string {
  return content.toString("base64").replace(/.{1,60}/g, "$&\n");
}

/** The bytes themselves, if the request asks for the raw media type. */
export function rawReply(call: Call, content: Buffer): Reply | undefined {
  if (!/^application\/vnd\.github(\.v3)?\.raw\b/.test(call.request.accept)) return undefined;
  return { status: 200, raw: content, headers: { "content-type": "application/vnd.github.raw; charset=utf-8" } };
}
