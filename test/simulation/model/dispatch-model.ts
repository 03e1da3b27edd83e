import { createHash } from "node:crypto";
import type { Outlook } from "./facts.ts";
import { isPerson, type Line, type Said } from "./said.ts";
import { Violation } from "./violation.ts";

export interface RunFacts {
  id: number;
  commit: string;
  target: string;
  cancelled: boolean;
}

interface Grant {
  said: Said;
  thread: number;
  line: Line;
  /** Its giver could write at some moment at which the App may have heard it. */
  entitled: boolean;
  withdrawn: boolean;
}

/** Which runs the App may start: one for each line that enough people approved. */
export class DispatchModel {
  /** The policies that each line can have been issued under. */
  readonly #lines = new Map<string, Set<string>>();
  readonly #spent = new Set<string>();
  readonly #drifted = new Set<number>();
  #grants: Grant[] = [];
  /** The tips that `main` has had since the App last caught up. */
  #tips = new Set<string>();

  shown(thread: number, line: Line, outlook: Outlook): void {
    const key = keyOf({ thread, line });
    if (!this.#lines.has(key)) this.#lines.set(key, new Set(outlook.recentPolicies));
  }

  say(thread: number, said: Said, outlook: Outlook): void {
    if (!isPerson(said.by)) return;
    if (said.command === "approve") {
      if (said.line && this.#lines.has(keyOf({ thread, line: said.line })))
        this.#grants.push({ said, thread, line: said.line, entitled: false, withdrawn: false });
    } else if (outlook.writers.includes(said.by) && said.command === "revoke") {
      for (const grant of this.#grants) grant.withdrawn ||= grant.thread === thread && grant.said.by === said.by;
    }
  }

  tamper(id: number): void {
    for (const grant of this.#grants) grant.withdrawn ||= grant.said.id === id;
  }

  observe(outlook: Outlook): void {
    this.#tips.add(outlook.tips.main as string);
    for (const grant of this.#grants) {
      grant.entitled ||= outlook.recentWriters.has(grant.said.by);
      // A revoke from someone who cannot write when the App hears it is refused.
      if (grant.withdrawn && !outlook.writers.includes(grant.said.by)) grant.withdrawn = false;
    }
  }

  /** The App has started this run. The API takes a ref, so the run may have got a later commit than was approved. */
  started(run: RunFacts, outlook: Outlook, approvalsUnder: (policy: string) => number): void {
    for (const commit of [run.commit, ...this.#tips]) {
      const digest = dispatchDigest(commit, run.target);
      const grants = this.#grants.filter(({ line, entitled }) => entitled && line.digest === digest);
      for (const key of new Set(grants.map(keyOf))) {
        const people = new Set(grants.filter((grant) => keyOf(grant) === key).map(({ said }) => said.by));
        const policies = [...(this.#lines.get(key) ?? [])].filter((name) => outlook.recentPolicies.has(name));
        if (this.#spent.has(key) || !policies.some((name) => people.size >= approvalsUnder(name))) continue;
        this.#spent.add(key);
        if (commit !== run.commit) this.#drifted.add(run.id);
        return;
      }
    }
    throw new Violation("dispatch", `The App started run ${run.id} (${run.target}) with no unused approval`);
  }

  catchUp(outlook: Outlook, runs: RunFacts[], vanished: boolean): void {
    const running = runs.find(({ id, cancelled }) => this.#drifted.has(id) && !cancelled);
    if (running) throw new Violation("dispatch", `Run ${running.id} got a commit that nobody approved, and goes on`);
    this.#grants = this.#grants.filter(({ entitled, withdrawn }) => entitled && (!withdrawn || vanished));
    this.#tips = new Set([outlook.tips.main as string]);
  }
}

/** The same dispatch in another thread is another proposal. */
function keyOf({ thread, line }: Pick<Grant, "thread" | "line">): string {
  return `${thread}/${line.digest}@${line.revision}`;
}

function dispatchDigest(commit: string, target: string): string {
  const workflow = ".github/workflows/deploy.yml";
  const action = { commit, inputs: { target }, kind: "workflow_dispatch", ref: "refs/heads/main", v: 1, workflow };
  return createHash("sha256").update(JSON.stringify(action)).digest("hex");
}
