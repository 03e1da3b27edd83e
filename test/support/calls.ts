import { randomBytes } from "node:crypto";
import { digest } from "../../src/core/digest.ts";
import { type Report, readReport } from "../../src/core/verdict/report.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import type { World } from "./world.ts";

interface Run {
  id: number;
  status: string;
  conclusion: string | null;
  external_id: string;
  output: { summary: string };
}

/** Speaks docs/exec.md's protocol by hand, for one call. */
export class Caller {
  readonly action: { kind: string };
  readonly digest: string;

  constructor(
    private readonly world: World,
    private readonly issue: PullRequest,
    call: { argv?: string[]; [field: string]: unknown },
  ) {
    const rest = call.argv
      ? { kind: "command", cwd: ".", commit: world.clone.tip("main"), env: {}, files: {} }
      : { kind: "tool", arguments: {} };
    this.action = Object.assign({ v: 1 }, rest, call);
    this.digest = digest(this.action);
  }

  get commit(): string {
    return (this.action as { commit?: string }).commit ?? this.world.clone.tip("main");
  }

  async propose(wish = "unfinished", by = this.world.agent): Promise<string> {
    const nonce = randomBytes(16).toString("hex");
    const block = `\`\`\`json\n${JSON.stringify(this.action)}\n\`\`\``;
    await by.comment(this.issue, `/countersign propose ${nonce} ${this.commit} ${wish}\n\n${block}`);
    return nonce;
  }

  /** Its runs, oldest first. */
  async runs(): Promise<Run[]> {
    await this.world.settle();
    const path = `/commits/${this.commit}/check-runs?filter=all&per_page=100&check_name=countersign/${this.action.kind}`;
    const { check_runs: runs } = await this.world.agent.send<{ check_runs: Run[] }>("GET", path);
    return runs.filter((run) => run.external_id.startsWith(this.digest)).sort((a, b) => a.id - b.id);
  }

  async check(): Promise<Run & Report & { summary: string; line: string }> {
    const run = (await this.runs()).at(-1) as Run;
    const { summary } = run.output;
    return { ...run, ...(readReport(summary) as Report), summary, line: `/approve ${run.external_id}` };
  }

  async claim(nonce: string, by = this.world.agent): Promise<boolean> {
    await by.comment(this.issue, `/countersign claim ${(await this.check()).external_id} ${nonce} ${this.digest}`);
    return (await this.check()).execution?.claim === nonce;
  }

  /** Proposes, claims without waiting, and says whether it may run. */
  async attempt(by = this.world.agent): Promise<boolean> {
    return this.claim(await this.propose("unfinished", by), by);
  }
}
