import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import type { PullRequestAction } from "../../src/core/action/pull-request-action.ts";
import type { CleanMerge } from "../../src/core/action/tree.ts";
import type { Digest, Oid } from "../../src/core/ids.ts";
import type { LedgerEvent } from "../../src/core/ledger/events.ts";
import type { LedgerEntry } from "../../src/core/ledger/ledger-entry.ts";
import type { BuiltIn } from "../../src/core/policy/built-in-risk.ts";
import type { Contract } from "../../src/core/policy/contract.ts";
import { openClone } from "../../src/git/clone.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { verifyText } from "../support/ledger.ts";
import { EXPORT, fixtureClone, KEY, OLD_KEY, THREADS } from "./fixture.ts";
import { Forgery } from "./forge.ts";

const { squashed, carried, bypassed, objective, open, dispatched } = THREADS;
const UNKNOWN = "f".repeat(40) as Oid;

const first = <T>(list: T[]): T => list[0] as T;
const last = <T>(list: T[]): T => list.at(-1) as T;

/** Changes the ledger, and gives the entry at which that has to show. */
type Lie = (forgery: Forgery) => LedgerEntry;

async function expectRefused(lie: Lie, why: string, dir?: string): Promise<void> {
  const forgery = new Forgery();
  const entry = lie(forgery);
  const text = forgery.text();
  const clone = dir === undefined ? undefined : await openClone(dir);
  await expect(verifyText(text, { key: forgery.key, clone })).rejects.toThrow(
    new RegExp(`^Refused at entry ${entry.seq} .*${why}`),
  );
}

/** Changes what the carried approval was for before it was carried, and its proof to match. */
function withOldBlob(forgery: Forgery, oid: (merge: CleanMerge) => Oid): LedgerEntry {
  const entry = first(forgery.find(carried, "carried-over"));
  let theirs = UNKNOWN;
  entry.event.proof = forgery.amend<{ merges: CleanMerge[] }>(entry.event.proof, ({ merges }) => {
    theirs = oid(first(merges));
    first(merges).theirs = theirs;
  });
  const { digest } = entry.event.from;
  forgery.replace(
    digest,
    forgery.amend<PullRequestAction>(digest, ({ changes }) => {
      first(changes).after = { mode: "100644", oid: theirs };
    }),
  );
  return entry;
}

test.for([
  ["the current key", KEY],
  ["the key before it", OLD_KEY],
] as const)("the export of version 1 verifies with %s", async ([, key]) => {
  const { counts, notes } = await verifyText(EXPORT, { key, clone: await openClone(fixtureClone()) });

  expect(counts).toMatchObject({ merges: 2, exact: 1, merged: 1, lacking: 0, carried: 1, claims: 1, bypasses: 1 });
  expect(notes).toEqual([
    expect.stringContaining("git's own merge of the approved change gives what landed"),
    expect.stringContaining(`pull request #${bypassed}: Bypass: maintainer merged`),
  ]);
});

describe("an entry that is soundly signed is refused", () => {
  const lies: [string, string, Lie][] = [
    [
      "if its facts give another verdict",
      "records success .* facts give action_required",
      (forgery) => {
        const [waiting, approved] = forgery.find(squashed, "decided");
        Object.assign(waiting?.event ?? {}, { verdict: approved?.event.verdict });
        return waiting as LedgerEntry;
      },
    ],
    [
      "if it counts an approval that nobody gave",
      "approval by reviewer that was never given",
      (forgery) => {
        forgery.remove(...forgery.find(open, "approved"));
        return last(forgery.find(open, "decided"));
      },
    ],
    ...(["revoked", "approval-retracted", "approval-lost"] as const).map((type): [string, string, Lie] => [
      `if it counts an approval after ${type}`,
      "no longer stood",
      (forgery) => {
        const approval = first(forgery.find(open, "approved")).event;
        const decision = last(forgery.find(open, "decided"));
        forgery.insertBefore(decision, { ...approval, type, of: approval.by, mismatches: [] } as LedgerEvent);
        return decision;
      },
    ]),
    [
      "if it leaves out a denial",
      "leaves out the denial",
      (forgery) => {
        const decision = last(forgery.find(open, "decided"));
        forgery.insertBefore(decision, first(forgery.find(bypassed, "denied")).event);
        return decision;
      },
    ],
    [
      "if it takes an agent's pull request for a person's",
      "takes a governed proposal",
      (forgery) => {
        const decision = first(forgery.find(open, "decided"));
        decision.event.facts.governed = false;
        return decision;
      },
    ],
    [
      "if it is judged under a contract that was not in force",
      "contract is not the one in force",
      (forgery) => {
        const decision = first(forgery.find(squashed, "decided"));
        decision.event.facts.contract = first(forgery.find(open, "revised")).event.contract;
        return decision;
      },
    ],
    ...(
      [
        ["a setting", "a change that bears on all", { carry_over: "never", govern: "everyone" }],
        [
          "a rule for its paths",
          "a change of what is needed",
          { risk: [{ class: "low", paths: ["**"], approvals: 7 }] },
        ],
      ] as const
    ).map(([what, why, edit]): [string, string, Lie] => [
      `if it keeps a revision across an edit of ${what}`,
      why,
      (forgery) => {
        const decision = last(forgery.find(open, "decided"));
        const contract = forgery.amend<Contract>(decision.event.facts.contract, (one) =>
          Object.assign(one.policy, edit),
        );
        return forgery.insertBefore(decision, { type: "restated", contract });
      },
    ]),
    [
      "if its contract has an /allow that nobody gave",
      "holds an /allow by reviewer",
      (forgery) => {
        forgery.remove(...forgery.find(dispatched, "allowed"));
        return last(forgery.find(dispatched, "revised"));
      },
    ],
    [
      "if its contract has an objective that nobody accepted",
      "that nobody accepted",
      (forgery) => {
        forgery.remove(...forgery.find(objective, "objective-accepted"));
        return first(forgery.find(open, "revised"));
      },
    ],
    [
      "if it calls a denied merge authorized",
      "the last decision did not authorize",
      (forgery) => {
        const merge = first(forgery.find(bypassed, "merged"));
        merge.event.authorized = true;
        return merge;
      },
    ],
    [
      "if it merges another head",
      "another head",
      (forgery) => {
        const merge = first(forgery.find(squashed, "merged"));
        merge.event.head = UNKNOWN;
        return merge;
      },
    ],
    [
      "if it merges twice on one approval",
      "did not authorize",
      (forgery) => {
        const merge = first(forgery.find(squashed, "merged"));
        forgery.insertBefore(merge, merge.event);
        return merge;
      },
    ],
    [
      "if it claims without a decision",
      "did not authorize",
      (forgery) => {
        forgery.remove(last(forgery.find(dispatched, "decided")));
        return first(forgery.find(dispatched, "claimed"));
      },
    ],
    [
      "if it claims twice",
      "the one use was taken",
      (forgery) => {
        const claim = first(forgery.find(dispatched, "claimed"));
        forgery.insertBefore(claim, claim.event);
        return claim;
      },
    ],
    [
      "if it counts an approval that was used",
      "no longer stood",
      (forgery) =>
        forgery.insertBefore(
          first(forgery.find(dispatched, "session-ended")),
          last(forgery.find(dispatched, "decided")).event,
        ),
    ],
    [
      "if it dispatches without a claim",
      "was not claimed",
      (forgery) => {
        forgery.remove(...forgery.find(dispatched, "claimed"));
        return first(forgery.find(dispatched, "dispatching"));
      },
    ],
    [
      "if it carries an approval with a proof of other blobs",
      "its proof is not of the files",
      (forgery) => {
        const entry = first(forgery.find(carried, "carried-over"));
        entry.event.proof = forgery.amend<{ merges: CleanMerge[] }>(entry.event.proof, ({ merges }) => merges.pop());
        return entry;
      },
    ],
    [
      "if it carries an approval to more paths",
      "a change of other paths",
      (forgery) => {
        const entry = first(forgery.find(carried, "carried-over"));
        entry.event.to.digest = forgery.amend<PullRequestAction>(entry.event.to.digest, ({ changes }) =>
          changes.push({ ...first(changes), path: "src/z.js" }),
        );
        return entry;
      },
    ],
    [
      "if it carries the approval of a CRITICAL change",
      "CRITICAL",
      (forgery) => {
        const entry = first(forgery.find(carried, "carried-over"));
        entry.event.builtIn = forgery.amend<BuiltIn>(entry.event.builtIn, ({ patterns }) =>
          Object.assign(patterns, { critical: "table" }),
        );
        return entry;
      },
    ],
    [
      "if it carries an approval against the policy",
      "the policy does not allow",
      (forgery) => {
        const { contract } = first(forgery.find(carried, "revised")).event;
        forgery.replace(
          contract,
          forgery.amend<Contract>(contract, ({ policy }) => Object.assign(policy, { carry_over: "never" })),
        );
        return first(forgery.find(carried, "carried-over"));
      },
    ],
    [
      "if it was decided under a logic that is not known",
      "only a newer Countersign",
      (forgery) => {
        const decision = first(forgery.find(squashed, "decided"));
        decision.event.logic = 99;
        return decision;
      },
    ],
    [
      "if it names a document that is not given",
      "which no line before it gives",
      (forgery) => {
        const decision = first(forgery.find(squashed, "decided"));
        decision.event.builtIn = "f".repeat(64) as Digest;
        return decision;
      },
    ],
    [
      "if it is malformed",
      "it is malformed",
      (forgery) => forgery.insertBefore(first(forgery.entries), { type: "approved" } as LedgerEvent),
    ],
  ];

  test.for(lies)("%s", ([, why, lie]) => expectRefused(lie, why));
});

test("replay goes by the risk patterns that the entry names, and not by this version's", async () => {
  await expectRefused((forgery) => {
    const decision = first(forgery.find(squashed, "decided"));
    decision.event.builtIn = forgery.amend<BuiltIn>(decision.event.builtIn, ({ patterns }) =>
      Object.assign(patterns, { critical: "refunds" }),
    );
    return decision;
  }, "its facts give failure \\(no-criterion");
});

test("an event from a later version is accepted", async () => {
  const forgery = new Forgery();
  forgery.insertBefore(last(forgery.entries), { type: "unheard-of" } as unknown as LedgerEvent);

  expect((await verifyText(forgery.text(), { key: forgery.key })).head.seq).toBe(forgery.entries.length);
});

describe("with a clone", () => {
  test("a merge that landed more than was approved is refused", () =>
    expectRefused(
      (forgery) => {
        const merge = first(forgery.find(squashed, "merged"));
        merge.event.commit = first(forgery.find(carried, "merged")).event.commit;
        return merge;
      },
      'changes "src/table.js", which was not approved',
      fixtureClone(),
    ));

  test("a merge that landed other bytes than were approved is refused", () =>
    expectRefused(
      (forgery) => {
        const merge = first(forgery.find(squashed, "merged"));
        const digest = merge.event.binding?.digest as Digest;
        forgery.replace(
          digest,
          forgery.amend<PullRequestAction>(digest, ({ changes }) => {
            first(changes).after = { mode: "100644", oid: UNKNOWN };
          }),
        );
        return merge;
      },
      'neither the approved "src/refunds.js"',
      fixtureClone(),
    ));

  test("a merge that is not git's own, where the base had moved, is refused", () =>
    expectRefused(
      (forgery) => {
        const merge = first(forgery.find(carried, "merged"));
        merge.event.commit = merge.event.onto;
        return merge;
      },
      "nor git's merge of it",
      fixtureClone(),
    ));

  test("a landed commit that a whole clone lacks is refused", () =>
    expectRefused(
      (forgery) => {
        const merge = first(forgery.find(squashed, "merged"));
        merge.event.commit = UNKNOWN;
        return merge;
      },
      "the clone has no commit f{40}",
      fixtureClone(),
    ));

  test("a carried approval whose merge does not give its result is refused, which only a clone can tell", async () => {
    const dir = fixtureClone();
    const rows = Array.from({ length: 30 }, (_, row) => (row === 3 ? "other();\n" : `// row ${row}\n`)).join("");
    const other = execFileSync("git", ["hash-object", "-w", "--stdin"], { cwd: dir, input: rows })
      .toString()
      .trim() as Oid;
    const forgery = new Forgery();
    withOldBlob(forgery, () => other);

    expect((await verifyText(forgery.text(), { key: forgery.key })).counts.carried).toBe(1);
    await expectRefused((one) => withOldBlob(one, () => other), "is not git's merge", dir);
  });

  test("a blob that the clone lacks is said to be lacking", async () => {
    const forgery = new Forgery();
    withOldBlob(forgery, () => UNKNOWN);

    const { notes } = await verifyText(forgery.text(), { key: forgery.key, clone: await openClone(fixtureClone()) });

    expect(notes[0]).toContain('the clone lacks the objects to tell whether "src/table.js" merged cleanly');
  });

  test("a shallow clone is said to lack what it lacks", async () => {
    const dir = tempFolder();
    execFileSync("git", ["clone", "--quiet", "--bare", "--depth=3", `file://${fixtureClone()}`, dir]);

    const { counts, notes } = await verifyText(EXPORT, { key: KEY, clone: await openClone(dir) });

    expect(counts.lacking).toBeGreaterThan(0);
    expect(notes[0]).toContain("the clone lacks the objects to tell");
  });
});
