import { found } from "../../../src/sandbox/http-error.ts";
import type { ExecutionAct } from "../histories/history.ts";
import { digestOf } from "../model/execution-model.ts";
import { ADMIN } from "../model/said.ts";
import type { PrintedCheck } from "../onlooker.ts";
import { fromNewest, printLine, type Scene } from "./scene.ts";

/** A process that has proposed a command, and runs it if a check shows its nonce. */
interface Caller {
  by: string;
  thread: number;
  nonce: string;
  action: object;
  ran: boolean;
}

/** Asks to run dispatches and commands, as docs/exec.md's protocol says, and answers those requests. */
export class Callers {
  readonly #callers: Caller[] = [];
  readonly #commit: string;
  #issue: number | undefined;

  constructor(private readonly scene: Scene) {
    this.#commit = scene.tip("main");
  }

  async perform(act: ExecutionAct): Promise<unknown> {
    const { scene } = this;
    switch (act.kind) {
      case "dispatch":
        return scene.say(await this.#thread(act.pull), act.by, `/dispatch deploy.yml target=${act.target}`);
      case "propose":
        return this.#propose(act.by, await this.#thread(act.pull), act.target);
      case "claim":
        return this.#claim(act.how);
      case "dispatch-directly": {
        const body = { ref: "main", inputs: { target: act.target } };
        return scene.github.call(act.by, "POST", "/actions/workflows/deploy.yml/dispatches", body);
      }
    }
    const offer = fromNewest(scene.offers, act.kind === "approve-run" && act.line === "earlier" ? 1 : 0);
    const { thread, line } = offer;
    switch (act.kind) {
      case "approve-run":
        return act.line === "bare" ? scene.approve(thread, act.by) : scene.approve(thread, act.by, offer, line.digest);
      case "deny-run":
        return scene.say(thread, act.by, `/deny ${line.digest.slice(0, 16)}`, {
          command: "deny",
          execution: line.digest,
        });
      case "deny-all":
        return scene.say(thread, act.by, "/deny", { command: "deny" });
      case "revoke-run":
        return scene.say(thread, act.by, "/revoke", { command: "revoke" });
    }
  }

  /** Gives what runs now that the App has posted this check. */
  answered({ claim }: PrintedCheck): Caller | undefined {
    const caller = this.#callers.find(({ nonce, ran }) => nonce === claim && !ran);
    return caller && Object.assign(caller, { ran: true });
  }

  async #thread(pull: number | undefined): Promise<number> {
    const { scene } = this;
    if (pull === undefined)
      this.#issue ??= (await scene.github.call(ADMIN, "POST", "/issues", { title: "Runs" })).number;
    const thread = pull === undefined ? (this.#issue as number) : scene.pull(pull).number;
    scene.model.executions.proposed(thread);
    return thread;
  }

  #propose(by: string, thread: number, target: string): Promise<void> {
    const commit = this.#commit;
    const action = { argv: ["migrate", target], commit, cwd: ".", env: {}, files: {}, kind: "command", v: 1 };
    const nonce = String(this.#callers.length).padStart(32, "0");
    this.#callers.push({ by, thread, nonce, action, ran: false });
    const block = ["```json", JSON.stringify(action), "```"].join("\n");
    return this.scene.say(thread, by, `/countersign propose ${nonce} ${commit}\n\n${block}`);
  }

  /** The caller does not wait for a green. It may have come to run something else, or be somebody else. */
  #claim(how: Extract<ExecutionAct, { kind: "claim" }>["how"]): Promise<void> {
    const caller = fromNewest(this.#callers, 0);
    const { thread, nonce, action } = caller;
    const { line } = found(
      this.scene.offers.findLast((one) => one.thread === thread && one.line.digest === digestOf(action)),
    );
    const computed = digestOf(how === "with-another" ? { ...action, argv: ["migrate", "everything"] } : action);
    const by = how === "as-another" ? "agent2[bot]" : caller.by;
    return this.scene.say(thread, by, `/countersign claim ${printLine(line)} ${nonce} ${computed}`);
  }
}
