import { found } from "../../../src/sandbox/http-error.ts";
import { pressButton } from "../../../src/sandbox/model/press-button.ts";
import type { Choice, ObjectiveAct, WordAct } from "../histories/history.ts";
import { OBJECTIVE_PATH } from "../model/policies.ts";
import { ADMIN, AGENT, type Meant } from "../model/said.ts";
import { OBJECTIVE_TITLE, type Printed } from "../onlooker.ts";
import { account, approval, fromNewest, printLine, type Scene } from "./scene.ts";

/** Answers the App on pull requests and on the objective's issue, and has the agent tamper with those answers. */
export class People {
  readonly #reviews: { id: number; thread: number; by: string; approves: boolean }[] = [];
  #presses = 0;

  constructor(private readonly scene: Scene) {}

  async answer(act: WordAct): Promise<unknown> {
    const { scene } = this;
    if ("comment" in act) return act.kind === "dismiss-review" ? this.#dismiss(act.comment) : this.#tamper(act);
    const { number } = scene.pull(act.pull);
    const { by } = act;
    switch (act.kind) {
      case "approve": {
        const { line = null, allow } = this.#printed(act.pull, act.line) ?? {};
        const printed = { line, allow: act.alone ? undefined : allow };
        if (!act.inReview) return scene.approve(number, by, printed);
        return this.#review(number, by, "APPROVE", approval(printed), { command: "approve", ...printed });
      }
      case "press":
        return this.#press(number, by, act.back);
      case "allow":
        return scene.say(number, by, `/allow ${act.path}`, { command: "allow", allow: [act.path] });
      case "waive": {
        const line = found(this.#printed(act.pull, "latest")?.line ?? undefined);
        return scene.say(number, by, `/waive tests ${printLine(line)}`, { command: "waive", line });
      }
      case "deny":
        if (act.inReview) return this.#review(number, by, "COMMENT", "/deny", { command: "deny" });
        return scene.say(number, by, "/deny", { command: "deny" });
      case "revoke":
        return scene.say(number, by, "/revoke", { command: "revoke" });
      case "cancel":
        return scene.say(number, by, "/approve cancel", { command: "withdraw" });
      case "request-changes":
        return this.#review(
          number,
          by,
          "REQUEST_CHANGES",
          "Wait.",
          { command: "withdraw" },
          { command: "deny", verdict: true },
        );
      case "plain-review":
        return this.#review(number, by, "APPROVE", "Fine.", { command: "approve", line: null, verdict: true });
      case "chat":
        return scene.say(number, by, "Looks fine so far.");
    }
  }

  async tend(act: ObjectiveAct): Promise<unknown> {
    const { scene } = this;
    const { github, onlooker } = scene;
    if (["draft", "propose-scope"].includes(act.kind) && !onlooker.objective()) {
      await github.call(ADMIN, "POST", "/issues", {
        title: OBJECTIVE_TITLE,
        body: `- [ ] Update or create \`${OBJECTIVE_PATH}\``,
      });
      scene.beat();
    }
    const { number, body, state } = found(onlooker.objective());
    const update = (fields: object): Promise<unknown> => github.call(AGENT, "PATCH", `/issues/${number}`, fields);
    switch (act.kind) {
      case "draft":
        return scene.say(number, ADMIN, "/objective");
      case "accept": {
        const { by, agents } = act;
        const draft = fromNewest(scene.drafts, 0);
        return scene.say(number, by, `/accept ${draft} @${agents.join(" @")}`, { command: "accept", draft, agents });
      }
      case "complete":
        return scene.say(number, act.by, "/complete", { command: "complete" });
      case "propose-scope": {
        const criterion = `{ id: own, paths: [${OBJECTIVE_PATH}, src], changes: [add, modify, delete] }`;
        return scene.say(number, AGENT, `/objective\n\n~~~countersign\ncriteria: [${criterion}]\n~~~`);
      }
      case "tick-issue":
        return update({ body: body?.replace(/\[.\]/, (box) => (box === "[x]" ? "[ ]" : "[x]")) });
      case "edit-issue":
        return update({ body: `${body}\n\nSoon.` });
      case "close-or-reopen-issue":
        return update({ state: state === "open" ? "closed" : "open" });
    }
  }

  #printed(back: number, choice: Choice): Printed | undefined {
    const shown = this.scene.shown.get(this.scene.pull(choice === "foreign" ? back + 1 : back).number);
    return choice === "bare" ? undefined : shown?.at(choice === "earlier" ? -2 : -1);
  }

  async #review(thread: number, by: string, event: string, body: string, ...meant: Meant[]): Promise<void> {
    const { github, model, clock } = this.scene;
    const { id } = await github.call(by, "POST", `/pulls/${thread}/reviews`, { event, body });
    this.#reviews.push({ id, thread, by, approves: event === "APPROVE" });
    for (const one of meant) model.say(thread, { id: -id, by, via: "review", ...one }, clock.now);
  }

  async #dismiss(back: number): Promise<void> {
    const { github, model, clock } = this.scene;
    const { id, thread, by, approves } = fromNewest(this.#reviews, back);
    await github.call(AGENT, "PUT", `/pulls/${thread}/reviews/${id}/dismissals`, { message: "No." });
    if (approves) model.say(thread, { id: -id, by, via: "review", command: "withdraw" }, clock.now);
  }

  #press(thread: number, by: string, back: number): void {
    const { github, onlooker, model, clock } = this.scene;
    const own = onlooker
      .allChecks()
      .filter((check) => check.thread === thread && /^countersign(\/other|$)/.test(check.name));
    const {
      id,
      line,
      button = "",
      at: since,
    } = fromNewest(
      own.filter(({ button }) => button),
      back,
    );
    const { login } = account(by);
    pressButton(github.world, id, button, login);
    const permits = button === "allow";
    model.say(
      thread,
      { id: ++this.#presses, by: login, via: "button", since, command: "approve", line, permits },
      clock.now,
    );
  }

  async #tamper({ kind, comment }: Extract<WordAct, { comment: number }>): Promise<void> {
    const { github, model, onlooker, comments, shown } = this.scene;
    const { id, thread } = fromNewest(comments, comment);
    const path = `/issues/comments/${id}`;
    if (kind === "delete-comment") await github.call(AGENT, "DELETE", path);
    else await github.call(AGENT, "PATCH", path, { body: `${approval(shown.get(thread)?.at(-1))}\n\nEdited.` });
    model.tamper(thread, id, thread === onlooker.objective()?.number);
  }
}
