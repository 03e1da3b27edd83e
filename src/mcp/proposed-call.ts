import { ProgressNotificationParamsSchema, TaskAugmentedRequestParamsSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Action } from "../client/action.ts";
import type { Authorization, Client } from "../client/create-client.ts";
import { Refusal } from "../client/errors.ts";
import { parseExactJson } from "../client/parse-exact-json.ts";
import { fillSecrets } from "../client/variables.ts";
import { MAX_CLIENT_ACTION_BYTES } from "../core/action/client-action.ts";
import { canonicalJson } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import type { ToolRequest } from "./client-message.ts";
import { built } from "./outline.ts";
import { definitionDigest, type ServerLink } from "./server-link.ts";

const HEARTBEAT = 5000;
/** Servers need these from the revision of 2026-07-28 on. No other `_meta` goes with an approved call. */
const PROTOCOL_META = /^io\.modelcontextprotocol\/(protocolVersion|clientCapabilities|clientInfo|logLevel)$/;

export interface Gate {
  /** The server's name in the policy. */
  name: string;
  authorize: Client["authorize"];
  /** The variables that `--secret` names: the hashes that are bound, and the values. */
  secrets?: { hashes: Record<string, Digest>; values: Record<string, string> };
  tell(text: string): void;
}

/** A call that needs the App's word, from its proposal to the line that the server gets. */
export class ProposedCall {
  readonly #arguments: object;
  readonly #extras: ReturnType<typeof TaskAugmentedRequestParamsSchema.parse>;
  #beats = 0;
  #progress = -1;

  constructor(
    private readonly request: ToolRequest,
    private readonly gate: Gate,
    private readonly link: ServerLink,
    private readonly toClient: (message: object) => void,
  ) {
    const { params } = request;
    if (params.has("inputResponses") || params.has("requestState"))
      throw new UserError("An approval covers only a call's arguments. Leave out inputResponses and requestState.");
    const given = params.get("arguments")?.bytes ?? "{}";
    // Blanks and escapes do not count against the action's own limit.
    if (given.length > 8 * MAX_CLIENT_ACTION_BYTES)
      throw new UserError(`A call that needs approval is limited to ${MAX_CLIENT_ACTION_BYTES / 1024} KiB.`);
    const value = parseExactJson(given.toString()) ?? {};
    if (typeof value !== "object" || Array.isArray(value)) throw new UserError("The arguments have to be an object.");
    this.#arguments = value;
    const extras = { _meta: built(params.get("_meta")) ?? undefined, task: built(params.get("task")) ?? undefined };
    const parsed = TaskAugmentedRequestParamsSchema.safeParse(extras).data;
    if (!parsed) throw new UserError("The call's _meta or task is malformed.");
    this.#extras = parsed;
  }

  /** Resolves once this call holds the claim. `requireUnchanged` asks the server for the tool's definition again. */
  async authorize(
    entries: object[],
    signal: AbortSignal,
  ): Promise<Authorization & { requireUnchanged(): Promise<void> }> {
    const { gate, request } = this;
    const name = `${gate.name}.${request.tool}`;
    const call = { kind: "tool", name, arguments: this.#arguments } as const;
    const actionWith = (definition: Digest): Action => ({
      ...call,
      definition,
      ...(gate.secrets && { secrets: gate.secrets.hashes }),
    });
    const proposed = definitionDigest(entries);
    let current = proposed;
    const recompute = async (): Promise<Action> => {
      const tools = await this.link.listTools(protocolMeta(request), signal);
      current = definitionDigest(tools.get(request.tool) ?? []);
      return actionWith(current);
    };
    const changed = `The server has changed its definition of ${name}. List the tools again, and propose it anew.`;
    const requireUnchanged = async (): Promise<void> => {
      await recompute();
      if (current !== proposed) throw new Refusal(`digest-mismatch: ${changed}`);
    };

    let awaited = `Proposing ${name} on GitHub.`;
    const onProgress = (message: string): void => {
      awaited = message;
      gate.tell(`${name}: ${message}`);
      this.#beat(awaited);
    };
    this.#beat(awaited);
    const heartbeat = setInterval(() => this.#beat(awaited), HEARTBEAT);
    try {
      const { digest, report } = await gate.authorize(actionWith(proposed), { signal, onProgress, recompute });
      return { digest, report, requireUnchanged };
    } catch (error) {
      if (error instanceof Refusal && current !== proposed) error.message += ` ${changed}`;
      throw error;
    } finally {
      clearInterval(heartbeat);
    }
  }

  /** The request for the server. Its arguments are the bytes that were digested, with each secret in its place. */
  line(id: string): string {
    const values = Object.entries(this.gate.secrets?.values ?? {});
    const escaped = Object.fromEntries(values.map(([name, value]) => [name, JSON.stringify(value).slice(1, -1)]));
    const given = fillSecrets(canonicalJson(this.#arguments), escaped);
    const { task, _meta: { progressToken } = {} } = this.#extras;
    const protocol = protocolMeta(this.request);
    const _meta = progressToken === undefined ? protocol : { ...protocol, progressToken: id };
    const rest = JSON.stringify({ name: this.request.tool, task, _meta }).slice(1);
    return `{"jsonrpc":"2.0","id":"${id}","method":"tools/call","params":{"arguments":${given},${rest}}`;
  }

  /** Progress has to rise with each notification, so the server's is counted on from that of the wait. */
  relayProgress(params: unknown): void {
    const own = ProgressNotificationParamsSchema.loose().safeParse(params).data;
    if (!own) return;
    const total = own.total === undefined ? undefined : own.total + this.#beats;
    this.#notify({ ...own, progress: own.progress + this.#beats, total });
  }

  #beat(message: string): void {
    this.#notify({ progress: this.#beats++, message });
  }

  #notify(params: { progress: number; total?: number; message?: string }): void {
    const progressToken = this.#extras._meta?.progressToken;
    if (progressToken === undefined || params.progress <= this.#progress) return;
    this.#progress = params.progress;
    this.toClient({ method: "notifications/progress", params: { ...params, progressToken } });
  }
}

export function protocolMeta({ params }: ToolRequest): object | undefined {
  const kept = Object.entries(built(params.get("_meta")) ?? {}).filter(([key]) => PROTOCOL_META.test(key));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
