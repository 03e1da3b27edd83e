// What a user of the library writes. `check-package.js` compiles and runs it outside the checkout, with no `@types`.
import {
  createClient,
  digest,
  explain,
  type Policy,
  parsePolicy,
  Timeout,
  UnseenPolicy,
  UserError,
  verifyLedger,
} from "countersign";

const call = { kind: "tool", name: "db.drop_table", arguments: { table: "tmp" } } as const;
const policy: Policy = parsePolicy("calls: [{ id: drops, tools: [db.drop_*], deny: true }]");
const client = createClient({ publish: true, timeout: 0 });

const lines = await client.authorize(call, { signal: AbortSignal.timeout(60_000) }).then(
  async ({ report }) => report({ ok: true }).then(() => []),
  (error: unknown) => (error instanceof Timeout && error.digest === digest(call) ? error.lines : Promise.reject(error)),
);
const refused = await verifyLedger("", { key: "" }).catch((error: unknown) => error instanceof UserError);
const unseen = await client.policy().catch((error: unknown) => error instanceof UnseenPolicy);
console.log(JSON.stringify([explain(policy, call).outcome, unseen, lines.length > 0, refused]));

export function mistakes(): void {
  // @ts-expect-error: a tool call has a name.
  digest({ kind: "tool", arguments: {} });
  // @ts-expect-error: there is no such mode.
  policy.mode = "off";
}
