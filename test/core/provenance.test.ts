import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Account, Oid } from "../../src/core/ids.ts";
import { isTrustable, NO_ID } from "../../src/core/policy/agents.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { Provenance } from "../../src/core/provenance/provenance.ts";
import { AGENT, COLLEAGUE, type Learnt, OUTSIDER, openPull, PERSON, PushedRepository } from "./pushed-repository.ts";

const RUNS = { seed: 1, numRuns: 1000 };
const TRUSTING = { ...DEFAULT_POLICY, trusted: [AGENT.id] };

function personsPull() {
  const repository = new PushedRepository();
  const first = repository.add(PERSON, "work");
  return { repository, first, pass: openPull(repository, PERSON, "work") };
}

describe("in any history of pushes", () => {
  const branch = fc.constantFrom("work", "side", "other");
  const steps = (...accounts: Account[]) =>
    fc.array(
      fc.record({
        act: fc.constantFrom("add", "add", "move", "build", "merge", "rebase", "pass"),
        by: fc.constantFrom(...accounts),
        branch,
        pick: fc.nat(20),
        learnt: fc.constantFrom<Learnt>("both", "delivered", "listed"),
      }),
      { maxLength: 25, size: "max" },
    );
  type Step = ReturnType<typeof steps> extends fc.Arbitrary<(infer One)[]> ? One : never;

  /** For each pass over a person's pull request from `work`, whether it had an agent's bytes and whether it was governed. */
  function play(history: Step[]): { agents: boolean; governed: boolean }[] {
    const repository = new PushedRepository();
    const agents = new Set<Oid>();
    const passes: ReturnType<typeof play> = [];
    let pass: ReturnType<typeof openPull> | undefined;
    repository.add(PERSON, "work");
    for (const { act, by, branch, pick, learnt } of [...history, { act: "pass" } as Step]) {
      const tip = repository.branches.get(branch);
      const any = [...repository.commits.keys()].at(pick % repository.commits.size) as Oid;
      if (act === "pass") {
        pass ??= openPull(repository, PERSON, "work");
        const commits = repository.history(repository.branches.get("work") as Oid);
        passes.push({ agents: commits.some(({ id }) => agents.has(id)), governed: pass().because !== null });
      } else if (act === "move") {
        if (any !== tip) repository.push(by, branch, any, learnt);
      } else if (act === "rebase" && tip) {
        // What a person's push brought is not looked up if its delivery is lost, so its copies can be that person's.
        const copies = repository.rebase(by, branch, learnt === "listed" && branch !== "work" ? "both" : learnt);
        for (const [id, copy] of copies) if (agents.has(id)) agents.add(copy);
      } else {
        const parents = act === "build" ? [any] : act === "merge" && tip ? [tip, any] : [tip ?? repository.base];
        const { after } = repository.push(by, branch, repository.commit(parents), learnt);
        if (by === AGENT && parents.length === 1) agents.add(after);
      }
    }
    return passes;
  }

  test("bytes that an agent pushed first stay an agent's", () => {
    let held = 0;
    fc.assert(
      fc.property(steps(AGENT, PERSON, PERSON, COLLEAGUE), (history) => {
        const withAgents = play(history).filter(({ agents }) => agents);
        held += withAgents.length;
        return withAgents.every(({ governed }) => governed);
      }),
      RUNS,
    );
    expect(held).toBeGreaterThan(RUNS.numRuns / 4);
  });

  test("people's work passes, however often an agent rebases it once it is open", () => {
    fc.assert(
      fc.property(steps(PERSON, COLLEAGUE), (history) => {
        const opened = history.findIndex(({ act }) => act === "pass");
        const updated = history.map((step, index) =>
          step.act === "rebase" && step.branch === "work" && opened >= 0 && index > opened
            ? { ...step, by: AGENT }
            : step,
        );
        return play(updated).every(({ governed }) => !governed);
      }),
      RUNS,
    );
  });
});

describe("a person's pull request", () => {
  test("asks only for the records of its commits while nothing has changed", () => {
    const { pass } = personsPull();
    expect(pass().because).toBeNull();
    expect(pass()).toMatchObject({ because: null, asked: ["passedRecords"] });
  });

  test("is governed once a late record gives one of its commits to an agent", () => {
    const { repository, first, pass } = personsPull();
    expect(pass().provenance.passedWith).toEqual([first]);
    repository.record({ before: repository.base, after: first, by: AGENT, at: 1 }, [first]);
    expect(pass().because).toEqual({ kind: "pushed-elsewhere", agent: AGENT, commit: first });
  });

  test("stays governed when a force-push takes the agent's commit away before any pass", () => {
    const { repository, pass } = personsPull();
    repository.push(PERSON, "work", repository.add(AGENT, "side"));
    repository.push(PERSON, "work", repository.commit());
    expect(pass().because).toMatchObject({ kind: "pushed-elsewhere", agent: AGENT });
  });

  test("stays a person's after an agent's update, which goes on record for the next pull request", () => {
    const { repository, first, pass } = personsPull();
    pass();
    const copy = repository.rebase(AGENT, "work").get(first);
    expect(pass()).toMatchObject({
      because: null,
      pushes: { chain: [{ update: true }] },
      toRecord: [{ push: { by: AGENT, update: true }, commits: [copy] }],
    });
  });

  test("is governed by an agent's push that is not proved to be an update", () => {
    const { repository, pass } = personsPull();
    repository.rebase(AGENT, "work");
    expect(pass({ ask: { isUpdate: () => false } }).because).toEqual({ kind: "push", agent: AGENT });
  });

  test("owes nothing to an agent whose pushes to the branch had landed before it was opened", () => {
    const repository = new PushedRepository();
    const landed = repository.add(AGENT, "work");
    repository.push(PERSON, "work", repository.commit());
    expect(openPull(repository, PERSON, "work")({ ask: { mergedHeads: () => [landed] } }).because).toBeNull();
    expect(openPull(repository, PERSON, "work")().because).toEqual({ kind: "push", agent: AGENT });
  });

  test("is freed when the policy trusts a bot that a commit names only by its login", () => {
    const repository = new PushedRepository();
    const named = { kind: "commit", commit: repository.base, agent: { ...AGENT, id: NO_ID } } as const;
    repository.push(PERSON, "work", repository.commit(undefined, [named]));
    const pass = openPull(repository, PERSON, "work");
    expect(pass().because).toEqual(named);
    expect(pass({ policy: TRUSTING, ask: { pins: () => new Map([[AGENT.login, AGENT.id]]) } }).because).toBeNull();
  });

  test("is an outsider's when its author has lost access, or a stranger pushes to its fork", () => {
    const lost = personsPull();
    lost.pass();
    const ask = { canWrite: () => false };
    expect(lost.pass({ ask }).because).toBeNull();
    expect(lost.pass({ ask, authorInDoubt: true }).because).toEqual({ kind: "outsider", account: PERSON });

    const { repository, pass } = personsPull();
    repository.add(OUTSIDER, "work");
    expect(pass({ fork: true }).because).toEqual({ kind: "outsider", account: OUTSIDER });
  });

  test("is governed if the pushes to its fork cannot be read", () => {
    const ask = { elsewhere: () => ({ app: null, here: [], fork: null }) };
    expect(personsPull().pass({ fork: true, ask })).toMatchObject({
      because: { kind: "unattributed-push" },
      unattributed: true,
    });
  });

  test.for([
    ["an agent", AGENT, { kind: "retarget", agent: AGENT }, [{ by: AGENT }]],
    ["a person", COLLEAGUE, null, [null]],
  ] as const)("tells the layers above it of a retarget by %s", ([, actor, because, layersAbove]) => {
    const { pass } = personsPull();
    expect(pass().layersAbove).toEqual([]);
    expect(pass({ live: { base: "release", lastRetargeted: { actor } } })).toMatchObject({ because, layersAbove });
  });
});

test("an agent's own pull request costs no search, and no proof of its pushes", () => {
  const repository = new PushedRepository();
  repository.add(AGENT, "work");
  const pass = openPull(repository, AGENT, "work");
  repository.rebase(AGENT, "work");
  const { because, asked } = pass();
  expect(because).toEqual({ kind: "author", agent: AGENT });
  expect(new Set(asked)).toEqual(new Set(["comparison", "history", "mergedHeads", "isAncestor"]));
});

test("a provenance that an earlier version stored keeps the commits with which it passed", () => {
  const { passedWith, ...rest } = personsPull().pass().provenance;
  expect(passedWith).toHaveLength(1);
  expect(Provenance.parse({ ...rest, unclaimed: passedWith })).toEqual({ ...rest, passedWith });
});

test("a bot that commits the work of others is never suggested for `trusted`", () => {
  const logins = ["pre-commit-ci[bot]", "github-actions[bot]", "Mergify[bot]", "trunk-io[bot]"];

  expect(logins.filter((login) => isTrustable({ id: 7, login, bot: true }, DEFAULT_POLICY))).toEqual([logins[0]]);
});
