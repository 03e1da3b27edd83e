import { describe, expect, it } from "vitest";
import type { DispatchAction } from "../../src/core/action/action.ts";
import { digest } from "../../src/core/digest.ts";
import { GitHubError } from "../../src/core/errors.ts";
import type { Digest, Oid, SessionId } from "../../src/core/ids.ts";
import { type BypassContext, detectBypass, recordBypass } from "../../src/core/run/bypass.ts";
import {
  Dispatch,
  type DispatchIn,
  stepFromClaimed,
  stepFromListing,
  stepFromReply,
  stepFromRun,
} from "../../src/core/run/dispatch.ts";
import { answerStep, type GateContext, inheritApproval, reviewEnvironments } from "../../src/core/run/gate.ts";
import { beginRunPass, type LiveRun, type RunFacts, type RunPass, RunState } from "../../src/core/run/run.ts";
import { policyOf } from "./examples.ts";

const [commit, other] = ["a", "b"].map((letter) => letter.repeat(40) as Oid) as [Oid, Oid];
const workflow = ".github/workflows/deploy.yml";
const ref = "refs/heads/main";
const action: DispatchAction = {
  v: 1,
  kind: "workflow_dispatch",
  workflow,
  ref,
  commit,
  inputs: { target: "staging" },
};
const agent = { id: 1, login: "copilot-swe-agent[bot]", bot: true };
const bot = { id: 2, login: "nightly[bot]", bot: true };
const person = { id: 3, login: "reviewer", bot: false };
const granted = { status: "granted", message: "Approved.", digest: digest(action) } as const;

function liveRun(change: Partial<LiveRun> = {}): LiveRun {
  const times = { createdAt: 0, startedAt: 0, updatedAt: 0 };
  const where = { run: 7, attempt: 1, event: "workflow_dispatch", workflow, branch: "main", commit };
  const who = { actor: agent, trigger: agent, unattributed: false };
  return { ...times, ...where, ...who, status: "in_progress", conclusion: null, ...change };
}

function passOver(live: Partial<LiveRun> = {}, facts: Partial<RunFacts> = {}) {
  const known = { stored: null, answer: null, sent: null, delivered: true, appLogin: "countersign[bot]" };
  return beginRunPass({
    ...known,
    policy: policyOf("govern: agents"),
    observing: false,
    gated: true,
    live: liveRun(live),
    ...facts,
  });
}

const review = (pass: RunPass, asking: string[]) =>
  reviewEnvironments(pass, asking, 0, { merged: () => null, movements: () => [], workflowText: () => "" });

describe("a dispatch", () => {
  const claimed: DispatchIn<"claimed"> = {
    state: "claimed",
    session: "s" as SessionId,
    proposal: "p",
    thread: { kind: "issue", repository: 1, number: 1 },
    action,
    digest: digest(action),
    claimedAt: 0,
  };
  const sending = { ...claimed, state: "sending", sent: { at: 0, floor: 5 } } as const;
  const started = { ...sending, state: "started", run: 7 } as const;

  it("is sent only while its ref is in place, nobody has said no, and its claim is fresh", () => {
    const ready = { runs: [3, 5], commit, cleared: true };
    expect(stepFromClaimed(claimed, ready, 0)).toEqual(sending);
    expect(stepFromClaimed(claimed, { ...ready, commit: other }, 0)).toEqual({ ending: "moved" });
    expect(stepFromClaimed(claimed, { ...ready, commit: undefined }, 0)).toEqual({ ending: "moved" });
    expect(stepFromClaimed(claimed, { ...ready, cleared: false }, 0)).toEqual({ ending: "stale" });
    expect(stepFromClaimed(claimed, ready, 30_001)).toEqual({ ending: "stale" });
  });

  it("gets its claim back only from an answer which says that nothing started", () => {
    const failure = (status: number, pause: number | null = null) =>
      stepFromReply(sending, new GitHubError("failed", status, pause, new Error("No such value 'staging'")));
    for (const status of [0, 408, 500, 502]) expect(failure(status)).toBe(sending);
    expect(failure(403, 1000)).toEqual({ ending: "stale" });
    expect(failure(422)).toEqual({ ending: { kind: "rejected", message: "No such value '…'" } });
  });

  it("takes the oldest new run that no other dispatch has, and gives up after two minutes", () => {
    expect(stepFromListing(sending, [8, 7, 6, 5], 0, (run) => run === 6)).toEqual(started);
    expect(stepFromListing(sending, [5], 120_000, () => false)).toBe(sending);
    expect(stepFromListing(sending, [5], 120_001, () => false)).toEqual({ ending: { kind: "not-started" } });
  });

  it("has drifted if its run got another commit", () => {
    expect(stepFromRun(started, liveRun({ createdAt: 3000 }), 0)).toEqual({
      ending: { kind: "started", run: 7 },
      at: 3000,
    });
    expect(stepFromRun(started, liveRun({ commit: other }), 0)).toEqual({
      ending: { kind: "drifted", run: 7, commit: other },
    });
  });

  it("is not read back as sent without the record of when", () => {
    expect(Dispatch.parse(sending)).toEqual(sending);
    expect(Dispatch.safeParse({ ...claimed, state: "sending" }).success).toBe(false);
  });
});

describe("the gate", () => {
  const context: GateContext = {
    answerOf: (attempt) => (attempt === 1 ? granted : null),
    conclusionOf: () => "failure",
    actionOf: ({ inputs }) => ({ action: { ...action, inputs: Object.fromEntries(inputs) }, stated: inputs }),
  };
  const ask = "c".repeat(64) as Digest;
  const question = (target: string) => ({
    kind: "gate-asked" as const,
    ask,
    attempt: 1,
    workflow,
    ref,
    commit,
    inputs: [["target", target]] as [string, string][],
    until: 9,
  });

  it("lets only a person's re-run of an attempt that failed use its approval", () => {
    const rerun = { attempt: 2, trigger: person };
    expect(inheritApproval(passOver(rerun), context).answer).toMatchObject({
      status: "granted",
      digest: granted.digest,
    });
    for (const refused of [
      inheritApproval(passOver({ ...rerun, trigger: agent }), context),
      inheritApproval(passOver({ ...rerun, unattributed: true }), context),
      inheritApproval(passOver(rerun, { policy: policyOf("govern: everyone") }), context),
      inheritApproval(passOver(rerun), { ...context, conclusionOf: () => "success" }),
      inheritApproval(passOver({ ...rerun, commit: other }), { ...context, answerOf: () => ({ ...granted, action }) }),
    ])
      expect(refused.answer).toBeNull();
  });

  it("holds an environment while the step waits, and rejects it once a step has come with other inputs", () => {
    const waiting = review(answerStep(passOver(), question("staging"), context), ["prod"]);
    expect(waiting).toMatchObject({ environments: [], pass: { state: { environments: ["prod"] } } });

    const approved = passOver({}, { answer: granted, stored: RunState.parse(waiting.pass.state) });
    expect(review(approved, [])).toMatchObject({ environments: ["prod"], refusal: null });
    expect(review(answerStep(approved, question("prod"), context), []).refusal).toMatch("no approval");
  });

  it("names the way out when it rejects the deployment that follows a governed account's merge", () => {
    const push = { event: "push", actor: person, trigger: person };
    expect(review(passOver(push), ["prod"]).refusal).toBeNull();
    const governed = passOver(push, { policy: policyOf("govern: everyone") });
    expect(review(governed, ["prod"]).refusal).toMatch(/someone with a key.*propose it with \/dispatch/);
  });
});

describe("a run that asks nobody", () => {
  const context: BypassContext = {
    gating: () => ({ required: false, reachable: false, goesOn: false, unheld: false }),
    hint: () => ({ workflow, ref, sender: agent.id, inputs: [] }),
    actionOf: () => ({ action, stated: [] }),
    sealedDigestOf: () => null,
  };

  it("is cancelled and reported once if an agent started it, and forced to end 30 seconds later", () => {
    const found = detectBypass(passOver(), 0, context);
    expect(found.request).toBe("cancel");
    const recorded = recordBypass(found, true, 0, context);
    expect(recorded).toMatchObject({ againAt: 30_000, reports: [{ kind: "unapproved", cancelled: true, action }] });

    const later = detectBypass(passOver({}, { stored: recorded.state }), 30_000, context);
    expect(later.request).toBe("force-cancel");
    expect(recordBypass(later, true, 30_000, context).reports).toEqual([]);
  });

  it("is only noted if another bot started it, and left alone if a person did", () => {
    const found = detectBypass(passOver({ actor: bot, trigger: bot }), 0, context);
    expect(found.request).toBeUndefined();
    expect(recordBypass(found, false, 0, context)).toMatchObject({ reports: [], events: [{ type: "noted", by: bot }] });
    expect(detectBypass(passOver({ actor: person, trigger: person }), 0, context).treatment).toBeUndefined();
  });
});
