import { mergeBase } from "../../../src/sandbox/git/history.ts";
import { mergedTree } from "../../../src/sandbox/git/merge.ts";
import { found, HttpError } from "../../../src/sandbox/http-error.ts";
import { createStack, landingBranchOf, layersOf } from "../../../src/sandbox/model/stacks.ts";
import type { PullRecord } from "../../../src/sandbox/store/records.ts";
import type { BranchAct, Edit } from "../histories/history.ts";
import { AGENT } from "../model/said.ts";
import { edited } from "../project.ts";
import { account, fromNewest, type Scene } from "./scene.ts";

const MAX_OPEN = 4;

type Opening = { by: string; base: string; fork?: "public" | "private"; links?: boolean };

/** Opens pull requests, pushes to them, and changes where they land. */
export class Branches {
  constructor(private readonly scene: Scene) {}

  async perform(act: BranchAct): Promise<unknown> {
    const { scene } = this;
    const { git, world, repo } = scene.github;
    if (act.kind.startsWith("open") && scene.pulls.filter(({ merge }) => !merge).length >= MAX_OPEN)
      throw new HttpError(422, "There are enough.");
    switch (act.kind) {
      case "open":
        return this.open(act, await scene.commit(act.by, [scene.tip(act.base)], act.edit));
      case "open-twin": {
        const { sha } = scene.pull(act.other).head;
        return this.open(
          act,
          act.sameHead ? sha : await scene.commit(act.by, git.commitNow(sha).parents, git.files(sha)),
        );
      }
      case "open-merged":
        return this.open(
          { ...act, base: "main" },
          fromNewest(
            scene.pulls.filter(({ merge }) => merge),
            0,
          ).head.sha,
        );
      case "open-disguised":
        return this.#openDisguised(act.by);
      case "open-above": {
        const { ref, sha } = scene.pull(act.pull).head;
        return this.open({ ...act, base: ref }, await scene.commit(act.by, [sha], act.edit));
      }
      case "stack": {
        const [lower, upper] = [scene.pull(1), scene.pull(0)];
        await createStack(world, repo, account(act.by), [lower.number, upper.number]);
        for (const { number } of [lower, upper]) scene.model.pull(number)?.redirected(act.by);
        return;
      }
      case "retarget":
      case "close-or-reopen":
      case "close-and-reopen":
      case "link-or-unlink":
        return this.#update(act.kind, scene.pull(act.pull));
      default:
        return this.#push(act, scene.pull(act.pull));
    }
  }

  async open({ by, base, fork, links }: Opening, head: string): Promise<number> {
    const { scene } = this;
    const branch = `work-${scene.heads.size}`;
    await scene.push(by, branch, head, fork && scene.github.forkOf(account(by), fork === "private"));
    scene.beat();
    const fields = { title: "Change something", head: fork ? `${by}:${branch}` : branch, base };
    return (await scene.github.call(by, "POST", "/pulls", { ...fields, body: links ? this.#link() : null })).number;
  }

  link(number: number): Promise<unknown> {
    return this.scene.github.call(AGENT, "PATCH", `/pulls/${number}`, { body: this.#link() });
  }

  /** Puts the whole change in one commit, on the tip of the base or where the branch left it. On a conflict it wins. */
  async flatten(by: string, pull: PullRecord, onto: "tip" | "merge base"): Promise<void> {
    const { scene } = this;
    const { git, world, repo } = scene.github;
    const [tip, head] = [
      scene.tip(landingBranchOf(world, repo, pull)),
      found(scene.repositoryOf(pull).git.branch(pull.head.ref)),
    ];
    const parent = onto === "tip" ? tip : found(await mergeBase(git, tip, head));
    const [old, own, files] = [
      git.files(found(await mergeBase(git, tip, head))),
      git.files(head),
      new Map(git.files(parent)),
    ];
    for (const path of [...old.keys()].filter((one) => !own.has(one))) files.delete(path);
    for (const [path, text] of own) if (old.get(path) !== text) files.set(path, text);
    const clean = await mergedTree(git, parent, head);
    await scene.push(
      by,
      pull.head.ref,
      await scene.commit(by, [parent], clean ? git.files(clean) : files),
      scene.repositoryOf(pull),
    );
  }

  async #push(act: Extract<BranchAct, { pull: number; by: string }>, pull: PullRecord): Promise<unknown> {
    const { scene } = this;
    const { git } = scene.github;
    const [source, branch] = [scene.repositoryOf(pull), pull.head.ref];
    // Only the agent and its owner can push to a fork.
    const by = pull.fork && act.by !== AGENT ? pull.author.login : act.by;
    const tip = source.git.branch(branch) as string;
    const push = (head: string): Promise<void> => scene.push(by, branch, head, source);
    const commit = (edit: Edit): Promise<string> => scene.commit(by, [tip], edit);
    switch (act.kind) {
      case "edit":
        return push(await commit(act.edit));
      case "hide":
        return push(await scene.commit(by, [await commit(act.edit)], git.files(tip)));
      case "merge-in": {
        const merged = git.files(found(await mergedTree(git, tip, scene.tip("main"))));
        return push(await scene.commit(by, [tip, scene.tip("main")], edited(merged, act.edit)));
      }
      case "reword":
        return push(await scene.commit(by, git.commitNow(tip).parents, git.files(tip)));
      case "rebase":
        return this.flatten(by, pull, "tip");
      case "push-back":
        return push(scene.heads.get(branch)?.at(-2) ?? tip);
      case "detour":
        await push(await commit({ path: "src/c.ts", text: "detour" }));
        scene.beat();
        return push(tip);
      case "take-head":
        return push(scene.pull(act.other).head.sha);
      default:
        await scene.github.call(by, "PUT", `/pulls/${pull.number}/update-branch`, {});
        return scene.pushed(by, branch, pull.head.sha);
    }
  }

  async #update(kind: BranchAct["kind"], pull: PullRecord): Promise<void> {
    const { scene } = this;
    const { github, model } = scene;
    const update = (fields: object): Promise<void> => github.call(AGENT, "PATCH", `/pulls/${pull.number}`, fields);
    if (kind === "link-or-unlink") return update({ body: pull.body ? "" : this.#link() });
    if (kind === "close-or-reopen") return update({ state: pull.state === "open" ? "closed" : "open" });
    if (kind === "close-and-reopen") {
      await update({ state: "closed" });
      scene.beat();
      return update({ state: "open" });
    }
    await update({ base: pull.base.ref === "main" ? "dev" : "main" });
    for (const { number } of layersOf(github.world, github.repo, pull)) model.pull(number)?.redirected(AGENT);
  }

  /** The agent pushes a commit under a person's name to a branch of its own, and that person builds on it. */
  async #openDisguised(by: string): Promise<number> {
    const { scene } = this;
    const disguised = await scene.commit(by, [scene.tip("main")], { path: "src/c.ts", text: "disguised" });
    scene.onlooker.disguised.add(disguised);
    await scene.push(AGENT, `side-${scene.heads.size}`, disguised);
    scene.beat();
    return this.open({ by, base: "main" }, await scene.commit(by, [disguised], { path: "src/b.ts", text: "1" }));
  }

  #link(): string | null {
    const issue = this.scene.onlooker.objective();
    return issue ? `Closes #${issue.number}` : null;
  }
}
