/**
 * Stands between an MCP client and its server. Every line passes as it came, but for `tools/call`: the policy lets that
 * pass, refuses it, or has it proposed. An approved call goes out under an id of the proxy's own, so that no other
 * request's answer can be taken for its outcome.
 */

import type { Writable } from "node:stream";
import {
  type CallToolResult,
  CreateTaskResultSchema,
  ErrorCode,
  type RequestId,
} from "@modelcontextprotocol/sdk/types.js";
import type { Authorization } from "../client/create-client.ts";
import { Outage, Refusal, Timeout } from "../client/errors.ts";
import { UserError } from "../core/errors.ts";
import { type ClientMessage, InvalidMessage, readClientMessage, type ToolRequest } from "./client-message.ts";
import { writeLine } from "./lines.ts";
import { built } from "./outline.ts";
import { type Gate, ProposedCall, protocolMeta } from "./proposed-call.ts";
import type { Rulings } from "./rulings.ts";
import { readdress, ServerLink, type ServerMessage } from "./server-link.ts";

/** Each one polls GitHub. */
export const MAX_WAITING = 32;

export class McpProxy {
  readonly #link: ServerLink;
  /** The calls that have not gone to the server yet, by the client's id. */
  readonly #held = new Map<unknown, AbortController>();
  readonly #waiting = new Set<AbortController>();
  /** The proxy's id for each approved call that the server is working on, by the client's. */
  readonly #sent = new Map<unknown, string>();
  /** The approved calls that the server has made tasks of, by the task's id. */
  readonly #tasks = new Map<unknown, (ok: boolean) => void>();
  readonly #work = new Set<Promise<void>>();
  #ending: UserError | undefined;

  constructor(
    private readonly client: Writable,
    server: Writable,
    private readonly gate: Gate,
    private readonly rulings: Rulings,
  ) {
    this.#link = new ServerLink(server);
  }

  fromClient(line: Buffer): void {
    try {
      this.#route(readClientMessage(line));
    } catch (error) {
      if (!(error instanceof InvalidMessage)) throw error;
      this.gate.tell(`A message was not passed on. ${error.message}`);
      this.#toClient({ id: error.id, error: { code: ErrorCode.InvalidRequest, message: error.message } });
    }
  }

  fromServer(line: Buffer): void {
    if (!isProtocol(line)) this.gate.tell(`The server printed: ${line.toString("utf8", 0, 10_000)}`);
    else if (!this.#link.take(line)) writeLine(this.client, line);
  }

  /** Refuses the calls that wait for a person, and any that would. */
  stopWaiting(why: string): void {
    this.#ending ??= new UserError(why);
    for (const call of this.#waiting) call.abort(this.#ending);
  }

  /** Refuses every call that has not gone out. */
  close(why: string): void {
    this.stopWaiting(why);
    for (const call of this.#held.values()) call.abort(this.#ending);
  }

  /** Resolves when no call is held, and every outcome that is known has been recorded. */
  async settled(): Promise<void> {
    while (this.#work.size > 0) await Promise.all(this.#work);
  }

  #route(message: ClientMessage | ToolRequest): void {
    const { line, id, method, params } = message;
    if (method !== undefined && (this.#link.isOwn(id) || this.#held.has(id) || this.#sent.has(id)))
      throw new InvalidMessage("A request has the id of one that is under way.");
    if ("tool" in message) this.#call(message);
    else if (method === "notifications/cancelled") this.#cancel(message);
    else if (method === "tasks/result" && id !== undefined && this.#tasks.has(built(params.get("taskId"))))
      this.#fetchTask(id, built(params.get("taskId")), message);
    else this.#link.send(line);
  }

  #call(request: ToolRequest): void {
    const { id, tool, line } = request;
    if (this.rulings.known(`${this.gate.name}.${tool}`) === "pass" && this.#link.wasListed(tool)) {
      this.#link.send(line);
      return;
    }
    const call = new AbortController();
    this.#held.set(id, call);
    const refuse = (error: unknown): void => {
      const cause = call.signal.aborted ? call.signal.reason : error;
      // A request that was cancelled gets no answer.
      if (cause !== CANCELLED) this.#refuse(request, cause);
    };
    const release = (): void => {
      this.#held.delete(id);
      this.#waiting.delete(call);
    };
    this.#track(this.#admit(request, call).catch(refuse).finally(release));
  }

  async #admit(request: ToolRequest, call: AbortController): Promise<void> {
    const [link, { signal }] = [this.#link, call];
    const ruling = await this.rulings.find(`${this.gate.name}.${request.tool}`);
    if (typeof ruling === "object") throw new Refusal(ruling.refused);
    // A server might take `DROP` or `drop ` for `drop`, and the policy would not.
    const isListed = ruling === "pass" && link.wasListed(request.tool);
    const entries = isListed ? [] : (await link.listTools(protocolMeta(request), signal)).get(request.tool);
    if (!entries) throw new UserError("The server lists no tool of this name.");
    signal.throwIfAborted();
    if (ruling === "pass") return link.send(request.line);

    if (this.#ending) throw this.#ending;
    if (this.#waiting.size >= MAX_WAITING)
      throw new UserError(`${MAX_WAITING} calls are waiting for approval already.`);
    this.#waiting.add(call);
    const proposed = new ProposedCall(request, this.gate, link, (message) => this.#toClient(message));
    const claim = await proposed.authorize(entries, signal);
    try {
      await claim.requireUnchanged();
      signal.throwIfAborted();
    } catch (error) {
      this.#report(claim, false);
      throw error;
    }
    this.#forward(request, proposed, claim);
  }

  #forward({ id, params }: ToolRequest, proposed: ProposedCall, claim: Authorization): void {
    const own = this.#link.listen((message, line) => {
      if (message.method !== undefined) return proposed.relayProgress(message.params);
      if (this.#sent.get(id) === own) this.#answer(id, own, line);
      const finish = (ok: boolean): void => {
        this.#link.forget(own);
        this.#report(claim, ok);
      };
      const task = params.has("task") && CreateTaskResultSchema.safeParse(message.result).data?.task;
      if (task) this.#tasks.set(task.taskId, finish);
      else finish(succeeded(message));
    });
    this.#held.delete(id);
    this.#sent.set(id, own);
    this.#link.send(proposed.line(own));
  }

  /** A task's outcome is known only when the client asks for its result. */
  #fetchTask(id: RequestId, taskId: unknown, { method }: ClientMessage): void {
    const own = this.#link.listen((message, line) => {
      this.#link.forget(own);
      if (this.#sent.get(id) === own) this.#answer(id, own, line);
      this.#tasks.get(taskId)?.(succeeded(message));
      this.#tasks.delete(taskId);
    });
    this.#sent.set(id, own);
    this.#link.send(JSON.stringify({ jsonrpc: "2.0", id: own, method, params: { taskId } }));
  }

  #answer(id: RequestId, own: string, line: Buffer): void {
    this.#sent.delete(id);
    writeLine(this.client, readdress(line, own, id));
  }

  #cancel({ line, method, params }: ClientMessage): void {
    const id = built(params.get("requestId"));
    const [held, requestId] = [this.#held.get(id), this.#sent.get(id)];
    this.#sent.delete(id);
    if (requestId) {
      const reason = built(params.get("reason"));
      this.#link.send(JSON.stringify({ jsonrpc: "2.0", method, params: { requestId, reason } }));
    } else if (held) held.abort(CANCELLED);
    else if (!this.#link.isOwn(id)) this.#link.send(line);
  }

  #refuse(request: ToolRequest, cause: unknown): void {
    const { id, tool, params } = request;
    if (!(cause instanceof UserError || cause instanceof RangeError)) this.gate.tell(String((cause as Error).stack));
    const text = `Countersign did not make this call of ${this.gate.name}.${tool}.\n${explain(cause as Error)}`;
    const result: CallToolResult = { content: [{ type: "text", text }], isError: true };
    // A client that asked for a task takes no other result.
    if (params.has("task")) this.#toClient({ id, error: { code: ErrorCode.InvalidRequest, message: text } });
    else this.#toClient({ id, result: { ...result, ...(protocolMeta(request) && { resultType: "complete" }) } });
  }

  #report({ digest, report }: Authorization, ok: boolean): void {
    const lost = (error: Error): void => this.gate.tell(`The outcome of ${digest} was not recorded. ${error.message}`);
    this.#track(report({ ok }).catch(lost));
  }

  #track(work: Promise<void>): void {
    this.#work.add(work);
    void work.then(() => this.#work.delete(work));
  }

  #toClient(message: object): void {
    writeLine(this.client, JSON.stringify({ jsonrpc: "2.0", ...message }));
  }
}

const CANCELLED = new UserError("The client cancelled the call.");

function succeeded({ result }: ServerMessage): boolean {
  return result !== undefined && result.isError !== true;
}

/** Some servers print their logs among their messages. */
function isProtocol(line: Buffer): boolean {
  return /^\s*[{[]/.test(line.toString("latin1", 0, 64)) && line.includes("jsonrpc");
}

/** Why, where, and what a person would type. */
function explain(error: Error): string {
  const { url = null, lines = [] } = error instanceof Refusal || error instanceof Timeout ? error : {};
  const { message } = error;
  return [
    message,
    ...(error instanceof Outage ? ["The gate cannot reach GitHub, so it stays shut. Try again later."] : []),
    ...(url && !message.includes(url) ? [`The proposal is at ${url}`] : []),
    ...(lines.some((line) => !message.includes(line)) ? ["To approve, comment there with:", ...lines] : []),
    ...(lines.length > 0 ? ["Only a person can approve. Tell the user, and then make the same call again."] : []),
  ].join("\n");
}
