import { createHash, randomBytes } from "node:crypto";
import type { Writable } from "node:stream";
import { ListToolsResultSchema, type RequestId, ToolSchema } from "@modelcontextprotocol/sdk/types.js";
import canonicalize from "canonicalize";
import { z } from "zod";
import { UserError } from "../core/errors.ts";
import { Digest } from "../core/ids.ts";
import { writeLine } from "./lines.ts";

const MAX_PAGES = 1000;
const PATIENCE = 60_000;

const fields = z.record(z.string(), z.unknown());
const ServerMessage = z.looseObject({
  id: z.unknown().optional(),
  method: z.unknown().optional(),
  params: fields.optional(),
  result: fields.optional().catch(undefined),
  error: z.unknown().optional(),
});
export type ServerMessage = z.infer<typeof ServerMessage>;

/** Only the name is required, so that one odd tool does not put the others out of reach. */
const Page = ListToolsResultSchema.extend({
  tools: z.array(ToolSchema.pick({ name: true }).loose()),
  nextCursor: z.string().nullish(),
});

type Listener = (message: ServerMessage, line: Buffer) => void;

/** What the proxy says to the server in its own name, under ids that a client may not use. */
export class ServerLink {
  readonly #prefix = `countersign-${randomBytes(12).toString("hex")}-`;
  readonly #listeners = new Map<unknown, Listener>();
  #count = 0;
  #tools = new Map<string, object[]>();

  constructor(private readonly output: Writable) {}

  send(line: Buffer | string): void {
    writeLine(this.output, line);
  }

  isOwn(id: unknown): boolean {
    return typeof id === "string" && id.startsWith(this.#prefix);
  }

  /** Makes an id, which serves as a progress token too. */
  listen(listener: Listener): string {
    const id = `${this.#prefix}${++this.#count}`;
    this.#listeners.set(id, listener);
    return id;
  }

  forget(id: string): void {
    this.#listeners.delete(id);
  }

  /** Whether a line from the server was for the proxy. No other is parsed. */
  take(line: Buffer): boolean {
    const message = line.includes(this.#prefix) ? parse(line) : undefined;
    if (!message) return false;
    const { method, id, params } = message;
    const addressee = method === undefined ? id : method === "notifications/progress" && params?.progressToken;
    this.#listeners.get(addressee)?.(message, line);
    return this.isOwn(addressee);
  }

  wasListed(tool: string): boolean {
    return this.#tools.has(tool);
  }

  /** Asks the server what it offers now, since it need not announce a change. */
  async listTools(_meta: object | undefined, signal: AbortSignal): Promise<Map<string, object[]>> {
    const tools = new Map<string, object[]>();
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const page = Page.safeParse(await this.#request("tools/list", { _meta, cursor }, signal)).data;
      if (!page) throw new UserError("The server did not list its tools when it was asked.");
      for (const tool of page.tools) tools.set(tool.name, [...(tools.get(tool.name) ?? []), tool]);
      cursor = page.nextCursor || undefined;
      if (cursor !== undefined) continue;
      this.#tools = tools;
      return tools;
    }
    throw new UserError(`The server's list of tools has more than ${MAX_PAGES} pages.`);
  }

  /** The result, or undefined for an error or a silence. */
  #request(method: string, params: object, signal: AbortSignal): Promise<unknown> {
    signal.throwIfAborted();
    return new Promise((resolve) => {
      const settle = (result?: unknown): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        this.forget(id);
        resolve(result);
      };
      const giveUp = (): void => settle();
      const id = this.listen(({ result }) => settle(result));
      const timer = setTimeout(giveUp, PATIENCE);
      signal.addEventListener("abort", giveUp);
      this.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    });
  }
}

/** Not `digest`, which refuses large integers: many schemas give the bounds of a 64-bit one. */
export function definitionDigest(entries: object[]): Digest {
  const text = canonicalize(entries.length === 1 ? entries[0] : entries) as string;
  return Digest.parse(createHash("sha256").update(text).digest("hex"));
}

/** The server's line with the client's id in place of the proxy's, and no other byte changed. */
export function readdress(line: Buffer, own: string, id: RequestId): Buffer {
  const theirs = Buffer.from(JSON.stringify(id)).toString("latin1");
  return Buffer.from(
    line.toString("latin1").replaceAll(`"${own}"`, () => theirs),
    "latin1",
  );
}

function parse(line: Buffer): ServerMessage | undefined {
  try {
    return ServerMessage.parse(JSON.parse(line.toString()));
  } catch {
    return undefined;
  }
}
