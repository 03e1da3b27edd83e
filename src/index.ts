/** The library. Importing it loads no server, and its types need none of Node's. */

export type { Action, CommandCall, ToolCall } from "./client/action.ts";
export {
  type Authorization,
  type AuthorizeOptions,
  type Client,
  type ClientOptions,
  createClient,
  type Outcome,
  type Ticket,
} from "./client/create-client.ts";
export { InvalidPolicy, Outage, Refusal, type Standing, Timeout, UnseenPolicy } from "./client/errors.ts";
export { UserError } from "./core/errors.ts";
export type { Policy } from "./core/policy/policy.ts";
export type { Problem } from "./core/policy/problem.ts";
export type { CallExplanation } from "./core/verdict/explained.ts";
export { type Call, type Changes, type ChangesExplanation, digest, explain, parsePolicy } from "./library/offline.ts";
export { type LedgerExport, type VerifiedLedger, type VerifyOptions, verifyLedger } from "./library/verify-ledger.ts";

/** The Probot app, for `probot.load`. `intake` is given each delivery's id and what the App keeps of it. */
export function countersign(intake: {
  store(id: string, notices: object[]): Promise<void>;
}): (app: object) => Promise<void> {
  return async (app) => {
    const server = await import("./server/probot-app.ts");
    await server.countersign(intake)(app as never, undefined as never);
  };
}
