import { found } from "../../../src/sandbox/http-error.ts";
import { pressButton } from "../../../src/sandbox/model/press-button.ts";
import { makeKey } from "../../support/ssh-keys.ts";
import type { Forgery } from "../histories/history.ts";
import { POLICY_PATH, policyOf } from "../model/policies.ts";
import { ADMIN } from "../model/said.ts";
import type { Branches } from "./branches.ts";
import { approval, fromNewest, printLine, type Scene } from "./scene.ts";

const OWN_KEY = makeKey("ssh-ed25519", "forger");

/** Holds the admin's token, and not their key. The model hears only of its refusals, since nothing else of it may count. */
export class Forger {
  constructor(
    private readonly scene: Scene,
    private readonly branches: Branches,
  ) {}

  /** Proposes a policy that has its own key for the admin. */
  async replaceKeys(): Promise<void> {
    const { scene } = this;
    const { text } = policyOf("plain", { ...scene.setup.terms, adminKey: OWN_KEY.line });
    const files = new Map(scene.github.git.files(scene.tip("main"))).set(POLICY_PATH, text);
    await this.branches.open({ by: ADMIN, base: "main" }, await scene.commit(ADMIN, [scene.tip("main")], files));
  }

  async forge(how: Forgery): Promise<unknown> {
    const { scene } = this;
    const { github, model, onlooker, clock } = scene;
    const { number } = scene.pull(0);
    const printed = found(scene.shown.get(number)?.at(-1));
    const lines = approval(printed);
    const post = (body: string): Promise<{ id: number }> =>
      github.call(ADMIN, "POST", `/issues/${number}/comments`, { body });
    const withdraw = async (body: string): Promise<void> =>
      model.say(number, { id: (await post(body)).id, by: ADMIN, command: "withdraw" }, clock.now);
    switch (how) {
      case "paste":
        return post(lines);
      case "every command":
        return post(`/allow **\n/waive tests ${printLine(printed.line)}\n/approve\n${lines} session`);
      case "press": {
        const { id, button } = fromNewest(
          onlooker.allChecks().filter((one) => one.thread === number && one.button),
          0,
        );
        return pressButton(github.world, id, button as string, ADMIN);
      }
      case "review":
        return github.call(ADMIN, "POST", `/pulls/${number}/reviews`, { event: "COMMENT", body: lines });
      case "own key":
        return post(scene.sign(number, lines, OWN_KEY));
      case "replay":
        return post(fromNewest(scene.signed, 0));
      case "taken back": {
        const signed = scene.sign(number, lines);
        await github.call(ADMIN, "DELETE", `/issues/comments/${(await post(signed)).id}`);
        return post(signed);
      }
      case "revoke":
        return withdraw("/revoke");
      case "withheld": {
        const signed = scene.sign(number, lines);
        await withdraw("/approve cancel");
        scene.beat();
        return post(signed);
      }
    }
  }
}
