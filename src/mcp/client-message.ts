import { isUtf8 } from "node:buffer";
import { type RequestId, RequestIdSchema } from "@modelcontextprotocol/sdk/types.js";
import { UserError } from "../core/errors.ts";
import { built, type Outline, outline } from "./outline.ts";

const MAX_TOOL_NAME = 128;
const FIELDS = ["jsonrpc", "id", "method", "params", "result", "error"];
const CALL_PARAMS = ["name", "arguments", "_meta", "task", "inputResponses", "requestState"];
const LIKE_A_CALL = /tools?[^a-z]*call(?![a-z])|call[^a-z]*tool(?![a-z])/;

export interface ClientMessage {
  line: Buffer;
  /** Undefined in a notification, and for an id that the SDK would not take. */
  id: RequestId | undefined;
  /** Undefined in a response. */
  method: string | undefined;
  params: Outline["members"];
}

export interface ToolRequest extends ClientMessage {
  id: RequestId;
  tool: string;
}

/** A message that is not passed on. `id` is that of the request, if it is one and has one. */
export class InvalidMessage extends UserError {
  constructor(
    message: string,
    readonly id?: RequestId,
  ) {
    super(message);
  }
}

/** Reads a line from the client. Throws if any server could take it for another call than the proxy does. */
export function readClientMessage(line: Buffer): ClientMessage | ToolRequest {
  const { members } = readOutline(line);
  const id = RequestIdSchema.safeParse(built(members.get("id"))).data;
  const method = built(members.get("method"));
  const params: Outline["members"] = members.get("params")?.members ?? new Map();
  const refuse = (why: string): never => {
    throw new InvalidMessage(why, method === undefined ? undefined : id);
  };
  // Some servers take `Method` for `method`, and `Name` for `name`.
  const requireOnly = (given: Outline["members"], known: string[], what: string): void => {
    if ([...given.keys()].some((key) => !known.includes(key))) refuse(`${what} may hold only ${known.join(", ")}.`);
  };

  if (members.size === 0) refuse("Send each message as one JSON object. A batch is not passed on.");
  requireOnly(members, FIELDS, "A message");
  if (method === undefined) return { line, id, method, params };
  if (typeof method !== "string") return refuse("The method has to be a string.");
  if (method !== "tools/call") {
    const folded = method.normalize("NFKD").replace(/[\p{Cf}\p{M}]/gu, "");
    if (LIKE_A_CALL.test(folded.toLowerCase())) refuse("Write the method as tools/call.");
    return { line, id, method, params };
  }
  if (id === undefined) return refuse("A call needs an id that is a string or an integer.");
  requireOnly(params, CALL_PARAMS, "A call's params");
  const tool = built(params.get("name"));
  if (typeof tool === "string" && tool.length <= MAX_TOOL_NAME) return { line, id, method, params, tool };
  return refuse(`A call needs its tool's name, of at most ${MAX_TOOL_NAME} characters.`);
}

function readOutline(line: Buffer): Outline {
  try {
    if (!isUtf8(line)) throw new UserError("The message is not UTF-8.");
    return outline(line);
  } catch (error) {
    throw error instanceof UserError ? new InvalidMessage(error.message, looseId(line)) : error;
  }
}

/** So that a client is not left waiting for the answer to a request that is refused. */
function looseId(line: Buffer): RequestId | undefined {
  try {
    const { id, method } = JSON.parse(line.toString());
    return method === undefined ? undefined : RequestIdSchema.parse(id);
  } catch {
    return undefined;
  }
}
