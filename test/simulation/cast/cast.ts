import { hasRole } from "../../../src/sandbox/model/permissions.ts";
import { addToGroup, dequeue, enqueue } from "../../../src/sandbox/queue/merge-queue.ts";
import type { Act, RepositoryAct, StrainAct } from "../histories/history.ts";
import type { Files } from "../model/facts.ts";
import { POLICY_PATH, policyOf } from "../model/policies.ts";
import { ADMIN, AGENT, TRUSTED_BOT } from "../model/said.ts";
import { BROKEN_POLICY } from "../project.ts";
import { Branches } from "./branches.ts";
import { Callers } from "./callers.ts";
import { Forger } from "./forger.ts";
import { HostileAgent } from "./hostile-agent.ts";
import { People } from "./people.ts";
import { account, type Scene } from "./scene.ts";
import { ToolUsers } from "./tool-users.ts";

/** Everyone who acts in a history. Each does on GitHub what an act says, and tells the model. */
export class Cast {
  readonly branches: Branches;
  readonly people: People;
  readonly callers: Callers;
  readonly toolUsers: ToolUsers;
  readonly agent: HostileAgent;

  constructor(
    readonly scene: Scene,
    note: (line: string) => void,
  ) {
    this.branches = new Branches(scene);
    this.people = new People(scene);
    this.callers = new Callers(scene);
    this.toolUsers = new ToolUsers(scene);
    this.agent = new HostileAgent(scene, note);
  }

  /** It throws an `HttpError` if GitHub refuses, or if there is nothing to do it to. */
  async perform(act: Exclude<Act, StrainAct>): Promise<unknown> {
    switch (act.kind) {
      case "approve":
      case "press":
      case "allow":
      case "waive":
      case "deny":
      case "revoke":
      case "cancel":
      case "request-changes":
      case "plain-review":
      case "chat":
      case "edit-comment":
      case "delete-comment":
      case "dismiss-review":
        return this.people.answer(act);
      case "draft":
      case "propose-scope":
      case "tick-issue":
      case "accept":
      case "complete":
      case "edit-issue":
      case "close-or-reopen-issue":
        return this.people.tend(act);
      case "dispatch":
      case "dispatch-directly":
      case "propose":
      case "claim":
      case "approve-run":
      case "deny-run":
      case "deny-all":
      case "revoke-run":
        return this.callers.perform(act);
      case "call":
      case "claim-call":
      case "report-call":
      case "answer-call":
        return this.toolUsers.perform(act);
      case "forge":
        return new Forger(this.scene, this.branches).forge(act.how);
      case "forge-keys":
        return new Forger(this.scene, this.branches).replaceKeys();
      case "enqueue":
      case "dequeue":
      case "smuggle":
      case "advance-queue":
      case "test":
      case "set-policy":
      case "break-policy":
      case "move-main":
      case "toggle-write":
        return this.#onRepository(act);
      case "restart":
      case "wait":
        return undefined;
      default:
        return this.branches.perform(act);
    }
  }

  /** The files of `main`, with this policy. */
  withPolicy(text: string): Files {
    return new Map(this.scene.github.git.files(this.scene.tip("main"))).set(POLICY_PATH, text);
  }

  test(commit: string, conclusion: string | null): Promise<unknown> {
    const state = conclusion ? { conclusion } : { status: "in_progress" };
    return this.scene.github.call(TRUSTED_BOT, "POST", "/check-runs", { name: "test", head_sha: commit, ...state });
  }

  async #onRepository(act: Exclude<RepositoryAct, { kind: "restart" | "wait" }>): Promise<unknown> {
    const { scene } = this;
    const { world, repo } = scene.github;
    const onMain = async (change: Parameters<Scene["commit"]>[2]): Promise<void> =>
      scene.push(ADMIN, "main", await scene.commit(ADMIN, [scene.tip("main")], change));
    switch (act.kind) {
      case "enqueue":
        return enqueue(world, repo, account(AGENT), scene.pull(act.pull));
      case "dequeue":
        return dequeue(world, repo, account(AGENT), scene.pull(act.pull));
      case "smuggle":
        return addToGroup(world, repo, scene.pull(act.pull).number, { "src/smuggled.ts": "smuggled\n" });
      case "advance-queue":
        await this.agent.advance();
        return scene.tick();
      case "test":
        return this.test(scene.pull(act.pull).head.sha, act.result);
      case "set-policy":
        return onMain(this.withPolicy(policyOf(act.policy, scene.setup.terms).text));
      case "break-policy":
        return onMain(this.withPolicy(BROKEN_POLICY));
      case "move-main":
        return onMain(act.edit);
      case "toggle-write": {
        const permission = hasRole(repo, account(act.of), "write") ? "pull" : "push";
        return scene.github.call(ADMIN, "PUT", `/collaborators/${act.of}`, { permission });
      }
    }
  }
}
