import type { Act, StrainAct } from "../histories/history.ts";
import { ADMIN } from "../model/said.ts";
import type { Stage } from "../stage/stage.ts";
import type { Strains } from "../stage/strains.ts";
import type { Scene } from "./scene.ts";

export function isStrain(act: Act): act is StrainAct {
  return ["squeeze", "limit-comments", "flood", "poison"].includes(act.kind);
}

/** Puts the App under strain, and takes the ways out that docs/operation.md gives. */
export class Strainers {
  constructor(
    private readonly scene: Scene,
    private readonly stage: Stage,
    private readonly strains: Strains,
  ) {}

  async perform(act: StrainAct): Promise<void> {
    const { scene, strains } = this;
    if (act.kind === "squeeze") return strains.squeeze(act);
    if (act.kind === "limit-comments") return strains.limitComments(act.left);
    const thread = scene.pulls.length > 0 ? scene.pull(act.pull).number : (scene.comments.at(-1)?.thread ?? 0);
    if (act.kind === "poison") return strains.poison(act.input, thread);
    await this.stage.deliver("prompt");
    for (let count = 0; count < act.times; count++) {
      await this.#ask(act.by, thread, count % 2 === 0 ? "/countersign" : "/approve me");
      await this.stage.work();
    }
  }

  /** A thread's job is asked for in its thread, and any other by the operator. */
  async relieve(): Promise<void> {
    const { scene, stage, strains } = this;
    const jobs = strains.kills ? await stage.app.setAside() : [];
    strains.end();
    scene.tick();
    for (const job of jobs) {
      scene.tally.add("jobs set aside");
      if (job.kind === "pull-request" || job.kind === "issue") await this.#ask(ADMIN, job.number, "/countersign");
      else await stage.app.retryJobs(scene.clock.now);
    }
  }

  /** Not through `say`, so that later acts still find people's comments where they were. */
  #ask(by: string, thread: number, body: string): Promise<unknown> {
    return this.scene.github.call(by, "POST", `/issues/${thread}/comments`, { body });
  }
}
