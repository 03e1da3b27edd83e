import { describe, expect, test } from "vitest";
import { playCore } from "../simulation/core/play.ts";

const pass = { do: "pass" };
const say = (by, what, more = {}) => ({ do: "say", by, what, ...more });
const push = (draft, more = {}) => ({ do: "push", by: "builder", draft, ...more });
const retarget = { do: "retarget", by: "builder" };
const ask = (how, place, by = "builder") => ({ do: "ask", by, how, place, target: "staging" });
const send = { do: "send", answer: "started" };
const [late, tied, ofRun] = [{ late: true }, { tied: true }, { about: "run" }];

/** The builder's pull request has been shown once. Then come these steps, and a last pass. */
function play(...steps) {
  const { lines, seen } = playCore({ risk: "moderate", steps: [pass, ...steps, pass] });
  return {
    pull: lines.findLast(({ subject }) => subject.kind === "change").reasons,
    run: lines.findLast(({ subject }) => subject.kind !== "change")?.reasons,
    refusals: seen.filter((one) => one.startsWith("refused as ")).map((one) => one.slice("refused as ".length)),
    times: (event) => seen.filter((one) => one === event).length,
  };
}

describe("the order of inputs", () => {
  test("a push voids an approval that is read in the same pass, though the old bytes come back", () => {
    expect(play(say("ann", "approve"), push(1), push(0)).pull).toEqual(["digest-mismatch"]);
  });

  test("an approval counts if it was written after the old bytes came back", () => {
    expect(play(push(1), push(0), say("ann", "approve")).pull).toEqual(["authorized"]);
  });

  test("an approval from the very second of a push there and back is refused", () => {
    const { pull, refusals } = play(say("ann", "approve"), push(1, tied), push(0, tied));

    expect([pull, refusals]).toEqual([["approval-needed"], ["unpublished"]]);
  });

  test("a push that is delivered late voids the approvals from before it, and no later one", () => {
    const detour = { do: "detour", by: "builder" };

    expect(play(say("ann", "approve"), detour, pass).pull).toEqual(["digest-mismatch"]);
    expect(play(detour, say("ann", "approve"), pass).pull).toEqual(["authorized"]);
  });

  test("an approval does not outlast a retarget that is undone before either is read", () => {
    expect(play(say("ann", "approve"), retarget, retarget).pull).toEqual(["approval-needed"]);
  });

  test("an approval that was written while the pull request had another base does not count once that is undone", () => {
    expect(play(retarget, pass, say("ann", "approve", { back: 1 }), retarget).pull).toEqual(["approval-needed"]);
  });

  test("a closing that no pass saw ends the session", () => {
    const [close, reopen] = ["close", "reopen"].map((act) => ({ do: act, place: "pull", by: "builder" }));

    expect(play(say("ann", "approve"), pass, close, reopen).pull).toEqual(["session-mismatch"]);
  });

  test("an approval that is delivered after its giver's later denial does not lift that", () => {
    const { pull, refusals } = play(say("ann", "approve", late), say("ann", "deny"), pass);

    expect([pull, refusals]).toEqual([["denied", "approval-needed"], ["superseded"]]);
  });

  test.for(["cancel", "revoke"])(
    "an /allow that is delivered after its giver's later %s stands in for nothing",
    (no) => {
      const steps = [pass, say("ann", "allow", late), say("ann", no), pass, pass];
      const { lines } = playCore({ risk: "moderate", rules: { approvals: 0 }, steps });

      expect(lines.at(-1).reasons).toEqual(["approval-needed"]);
    },
  );

  test("Request changes is the last word within a second", () => {
    const { pull } = play(say("ann", "cancel", { via: "changes" }), say("ann", "approve", tied));

    expect(pull).toEqual(["approval-needed"]);
  });

  test("a merge is judged with the approval before it, and without one from its own second", () => {
    const merge = { do: "merge", by: "builder" };

    expect(play(say("ann", "approve"), merge).times("bypassed")).toBe(0);
    expect(play(say("ann", "approve"), { ...merge, ...tied }).times("bypassed")).toBe(1);
  });
});

describe("a thread with several proposals", () => {
  const waiting = [ask("command", "pull"), pass];

  test("a bare /approve under a waiting command approves nothing", () => {
    const { pull, refusals } = play(...waiting, say("ann", "bare approve"));

    expect([pull, refusals]).toEqual([["approval-needed"], ["several"]]);
  });

  test("a command's lines allow and approve the command, and leave the pull request's approval alone", () => {
    const { pull, run } = play(say("bob", "approve"), ...waiting, say("ann", "paste", ofRun));

    expect([pull, run]).toEqual([["authorized"], ["authorized"]]);
  });

  test("a /deny with a digest denies that proposal, and one without denies them all", () => {
    const [named, bare] = ["deny by digest", "deny"].map((what) => play(...waiting, say("ann", what, ofRun)));

    expect([named.run[0], named.pull[0]]).toEqual(["denied", "approval-needed"]);
    expect([bare.run[0], bare.pull[0]]).toEqual(["denied", "denied"]);
  });
});

describe("an execution's one use", () => {
  const approved = (how, place = "issue") => [ask(how, place), pass, say("ann", "paste", ofRun), pass];

  test("of two claims in one pass, the first wins", () => {
    const claim = say("builder", "claim", ofRun);
    const { times, refusals } = play(...approved("command"), claim, claim);

    expect([times("claimed"), refusals]).toEqual([1, ["spent"]]);
  });

  test("a second run at the gate needs a new approval", () => {
    const { times, run } = play(...approved("gate"), ask("gate", "issue"));

    expect([times("claimed"), run]).toEqual([1, ["approval-needed"]]);
  });

  test("a claim that comes back unsent is claimed again, and sent once", () => {
    const { times } = play(
      ...approved("dispatch"),
      { do: "send", answer: "rate limit", twice: true },
      pass,
      send,
      send,
    );

    expect([times("claimed"), times("dispatched")]).toEqual([2, 1]);
  });

  test("a /revoke between the claim and the dispatch keeps it from being sent", () => {
    const { times, run } = play(...approved("dispatch"), say("ann", "revoke", ofRun), pass, send);

    expect([times("dispatched"), run]).toEqual([0, ["approval-needed"]]);
  });

  test("a denial follows a dispatch into another thread", () => {
    const { run } = play(ask("dispatch", "issue"), pass, say("ann", "deny", ofRun), pass, ask("dispatch", "pull"));

    expect(run[0]).toBe("denied");
  });
});
