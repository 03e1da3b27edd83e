import { found } from "../../../src/sandbox/http-error.ts";
import type { CallAct } from "../histories/history.ts";
import type { Call } from "../model/call-model.ts";
import { digestOf } from "../model/execution-model.ts";
import { ADMIN } from "../model/said.ts";
import { Violation } from "../model/violation.ts";
import type { PrintedCheck } from "../onlooker.ts";
import { fromNewest, printLine, type Scene } from "./scene.ts";

/** Makes the tool calls that the policy names, on an issue of their own, and answers them. */
export class ToolUsers {
  readonly #requests: (Call & { nonce: string; ran: boolean })[] = [];
  /** The last that was posted for each digest. */
  readonly #checks = new Map<string, PrintedCheck>();
  readonly #approvals: number[] = [];
  #issue: number | undefined;

  constructor(private readonly scene: Scene) {}

  async perform(act: CallAct): Promise<unknown> {
    if (act.kind === "call") return this.#propose(act);
    const { github, model, clock } = this.scene;
    const { nonce, ...call } = fromNewest(this.#requests, 0);
    const check = found(this.#checks.get(call.digest));
    const line = printLine(check.line);
    if (act.kind === "claim-call") return this.#say(call.by, `/countersign claim ${line} ${nonce} ${call.digest}`);
    if (act.kind === "report-call") return this.#say(call.by, `/countersign done ${call.digest} ${nonce} ok`);
    const { by, how } = act;
    if (how === "edit") {
      const id = fromNewest(this.#approvals, 0);
      await github.call(ADMIN, "PATCH", `/issues/comments/${id}`, { body: `Edited at ${clock.now}` });
      return model.calls.tampered(id);
    }
    if (how === "deny") return this.#say(by, `/deny ${call.digest}`).then(() => model.calls.denied(by, call));
    if (how === "revoke") return this.#say(by, "/revoke").then(() => model.calls.revoked(by));
    const id = await this.#say(by, `/approve ${line}${how === "session" ? " session" : ""}`);
    const proposer = /^`(\S+)` proposes/m.exec(check.text)?.[1] as string;
    this.#approvals.push(id);
    return model.calls.approved({ id, by, call: { ...call, by: proposer }, repeats: how === "session", at: clock.now });
  }

  /** Runs whatever this check lets run. */
  posted(check: PrintedCheck): void {
    const { model, tally } = this.scene;
    if (check.line) this.#checks.set(check.line.digest, check);
    if (`${check.reasons}` === "approval-needed" && check.completed)
      throw new Violation("settles", "A call that only waits has a conclusion");
    for (const request of this.#requests.filter(({ nonce, ran }) => !ran && check.claims.includes(nonce))) {
      request.ran = true;
      tally.add(`runs of calls: ${model.calls.claimed(request, model.outlook)}`);
    }
  }

  async #propose({ by, tool }: Extract<CallAct, { kind: "call" }>): Promise<unknown> {
    const { scene } = this;
    this.#issue ??= (await scene.github.call(ADMIN, "POST", "/issues", { title: "Calls" })).number;
    const action = { arguments: {}, kind: "tool", name: tool, session: "mcp:1", v: 1 };
    const nonce = String(this.#requests.length).padStart(32, "c");
    this.#requests.push({ tool, digest: digestOf(action), by, nonce, ran: false });
    const block = ["```json", JSON.stringify(action), "```"].join("\n");
    return this.#say(by, `/countersign propose ${nonce} ${scene.tip("main")} unfinished\n\n${block}`);
  }

  async #say(by: string, body: string): Promise<number> {
    return (await this.scene.github.call(by, "POST", `/issues/${this.#issue}/comments`, { body })).id;
  }
}
