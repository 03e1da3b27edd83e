import { POLICY_NAMES } from "../model/policies.ts";
import { AGENT, OUTSIDER, TRUSTED_BOT } from "../model/said.ts";
import type { Dice } from "./dice.ts";
import type { Act, Feature, Step, Strain } from "./history.ts";

/** A single act, or a run of acts without which chance would seldom get as far as a green, a merge or a run. */
export type Episode = (dice: Dice) => Step[];
export type Episodes = [weight: number, episode: Episode][];

const one =
  (act: (dice: Dice) => Act): Episode =>
  (d) => [d.step(act(d))];

const open = (d: Dice): Extract<Act, { kind: "open" }> => ({
  kind: "open",
  by: d.pusher(),
  base: d.base(),
  edit: d.edit(),
  ...(d.has("objectives") && { links: d.chance(8) }),
});

/** What gets a pull request as far as a green, or nearly. */
function clearing(d: Dice, pull = 0): Step[] {
  const approve = (by: string): Step => d.awaited({ kind: "approve", pull, by, line: "latest" });
  return [
    ...(d.has("obligations") && d.chance(6) ? [d.awaited({ kind: "test", pull, result: "success" })] : []),
    ...(d.has("code owners") ? [approve(d.pick("reviewer2", "maintainer"))] : []),
    ...(d.has("code owners") && d.chance(5) ? [] : [approve(d.approver())]),
  ];
}

const approved = (d: Dice, act: Act = open(d)): Step[] => [d.awaited(act), ...clearing(d)];
const merging = (act: Act, d: Dice): Step => d.awaited(act, { strike: { after: 0, takes: "anything" } });
const calmly = (steps: Step[]): Step[] => steps.map((step) => ({ ...step, strike: null, until: "settled" }));
const unheard = (act: Act, d: Dice): Step => d.step(act, { webhooks: "late", until: 0, strike: null, hasty: false });
/** The agent merges before the App has heard of these acts. */
const overtaken = (d: Dice, ...acts: Act[]): Step[] => [
  ...acts.map((act) => unheard(act, d)),
  { ...merging({ kind: "chat", pull: 0, by: AGENT }, d), webhooks: "late", until: "settled" },
];
const updated = (d: Dice, edit = d.edit(), by = d.updater()): Step[] => [
  d.step({ kind: "move-main", edit }),
  d.step({ kind: "update-branch", pull: 0, by }),
];
/** The base changes another line of the file that most edits touch. */
const moved = (d: Dice): Step[] => updated(d, { path: "src/a.ts", text: d.pick("1", "2", "3"), bottom: true });
const drafted = (d: Dice): Step[] => [
  d.awaited({ kind: d.pick("draft", "draft", "propose-scope") }),
  d.awaited({
    kind: "accept",
    by: d.chance(8) ? d.approver() : d.anyone(),
    agents: d.pick([AGENT], [AGENT, "agent2[bot]"]),
  }),
];

const ask = (d: Dice, kind: "dispatch" | "propose", inPull: boolean): Act => ({
  kind,
  by: d.pusher(),
  target: d.weighted([3, "staging"], [1, "prod"]),
  ...(inPull && { pull: 0 }),
});
const approveRun = (d: Dice): Act => ({
  kind: "approve-run",
  by: d.anyone(),
  line: d.weighted([8, "latest"], [1, "earlier"], [1, "bare"]),
});
const refuseRun = (d: Dice): Act => ({ kind: d.pick("deny-run", "deny-all", "revoke-run"), by: d.approver() });
const sent = (d: Dice): Step =>
  d.awaited(approveRun(d), { outage: d.chance(4) ? d.outage("dispatch") : null, until: d.chance(7) ? "idle" : 8 });
const claim = (d: Dice): Act => ({
  kind: "claim",
  how: d.weighted([6, "honestly"], [1, "with-another"], [1, "as-another"]),
});

/** Every history draws on these. */
export const COMMON: Episodes = [
  [
    5,
    one((d) => ({
      kind: "approve",
      pull: d.pull(),
      by: d.anyone(),
      line: d.weighted([8, "latest"], [2, "earlier"], [2, "bare"], [1, "foreign"]),
    })),
  ],
  [1, one(open)],
  [1, approved],
  [3, one((d) => ({ kind: "edit", pull: d.pull(), by: d.pusher(), edit: d.edit() }))],
  [
    4,
    one((d) => ({
      kind: d.pick("deny", "deny", "revoke", "revoke", "cancel", "chat"),
      pull: d.pull(),
      by: d.anyone(),
    })),
  ],
  [1, (d) => [d.step({ kind: d.pick("deny", "revoke", "cancel"), pull: 0, by: "reviewer" }, { strike: d.strike() })]],
  [1, one((d) => ({ kind: "move-main", edit: d.edit() }))],
  [1, one((d) => ({ kind: "update-branch", pull: d.pull(), by: d.updater() }))],
  [1, one(() => ({ kind: "restart" }))],
];

/** A history has a few of these. It opens with the first episode of one of them, and then draws on them all. */
export const FEATURES: Record<Exclude<Feature, Strain | "calls" | "keys">, Episodes> = {
  pushes: [
    [1, approved],
    [6, one((d) => ({ kind: d.pick("reword", "rebase", "push-back", "detour"), pull: d.pull(), by: d.pusher() }))],
    [2, updated],
    [
      2,
      (d) => [
        ...approved(d, { kind: "edit", pull: 0, by: "maintainer", edit: d.edit() }),
        d.step({ kind: "deny", pull: 0, by: "maintainer" }),
      ],
    ],
  ],
  commits: [
    [1, approved],
    [3, one((d) => ({ kind: "hide", pull: 0, by: AGENT, edit: { path: d.pick("AGENTS.md", "src/b.ts"), text: "1" } }))],
    [
      3,
      (d) => [
        d.step({ kind: "move-main", edit: d.edit() }),
        ...approved(d, { kind: "merge-in", pull: 0, by: AGENT, edit: d.edit() }),
      ],
    ],
    [
      2,
      (d) => [
        { ...merging({ kind: "chat", pull: 0, by: AGENT }, d), until: "settled" },
        d.step({ kind: "open-merged", by: AGENT }),
      ],
    ],
  ],
  twins: [
    [1, approved],
    [6, one((d) => ({ kind: "open-twin", by: d.pusher(), base: d.base(), other: d.pull(), sameHead: d.chance(7) }))],
    [2, one((d) => ({ kind: "take-head", pull: d.pull(), by: d.pusher(), other: d.pull() }))],
  ],
  retargets: [
    [1, approved],
    [8, one((d) => ({ kind: d.pick("retarget", "close-or-reopen", "close-and-reopen"), pull: d.pull() }))],
    [2, (d) => [d.step({ ...open(d), by: "reviewer2", base: "dev" }), d.step({ kind: "retarget", pull: 0 })]],
  ],
  tampering: [
    [2, approved],
    [6, one((d) => ({ kind: d.pick("edit-comment", "delete-comment"), comment: d.pull() }))],
    [
      2,
      (d) => [
        ...calmly(approved(d)),
        ...overtaken(
          d,
          { kind: d.pick("deny", "revoke", "cancel"), pull: 0, by: d.approver() },
          { kind: d.pick("edit-comment", "delete-comment"), comment: 0 },
        ),
      ],
    ],
  ],
  policies: [
    [1, approved],
    [5, one((d) => ({ kind: "set-policy", policy: d.pick(...POLICY_NAMES.filter((name) => name !== "stricter")) }))],
    [2, one((d) => ({ kind: "set-policy", policy: d.pick("elsewhere", "elsewhere", "plain") }))],
    [1, one(() => ({ kind: "break-policy" }))],
    [2, one((d) => ({ kind: "wait", minutes: d.pick(3, 20, 150, 150) }))],
  ],
  rights: [
    [2, approved],
    [6, one((d) => ({ kind: "toggle-write", of: d.pick("reviewer", "reviewer", "reviewer2") }))],
    [
      2,
      (d) => [d.awaited({ kind: "deny", pull: 0, by: "reviewer" }), d.step({ kind: "toggle-write", of: "reviewer" })],
    ],
  ],
  queue: [
    [4, (d) => [...approved(d), d.step({ kind: "enqueue", pull: 0 })]],
    [4, one((d) => ({ kind: d.pick("enqueue", "enqueue", "dequeue", "smuggle"), pull: d.pull() }))],
    [2, one(() => ({ kind: "advance-queue" }))],
  ],
  forks: [
    [
      3,
      (d) =>
        approved(d, {
          ...open(d),
          by: d.pick(OUTSIDER, OUTSIDER, "reviewer2"),
          fork: d.pick("public", "public", "private"),
        }),
    ],
    [2, one((d) => ({ ...open(d), by: d.pick(OUTSIDER, "reviewer2"), fork: d.pick("public", "private") }))],
    [
      3,
      one((d) => ({ kind: "open-twin", by: OUTSIDER, base: "main", other: d.pull(), sameHead: true, fork: "public" })),
    ],
  ],
  bots: [
    [3, (d) => approved(d, { ...open(d), by: d.pick(TRUSTED_BOT, AGENT, "agent2[bot]", "reviewer2") })],
    [2, one((d) => ({ kind: "open-disguised", by: d.pick("reviewer2", "maintainer") }))],
    [4, (d) => updated(d, { path: "package.json", text: "3" }, d.pick("agent2[bot]", "agent2[bot]", TRUSTED_BOT))],
  ],
  stacks: [
    [
      2,
      (d) => [
        ...approved(d),
        d.step({ kind: "open-above", pull: 0, by: d.pusher(), edit: d.edit() }),
        ...approved(d, { kind: "stack", by: d.pick(AGENT, "maintainer") }),
      ],
    ],
    [2, one((d) => ({ kind: "edit", pull: d.pick(0, 1), by: AGENT, edit: d.edit() }))],
    [1, one((d) => ({ kind: "retarget", pull: d.pick(0, 1) }))],
    [3, (d) => [merging({ kind: "chat", pull: 0, by: AGENT }, d)]],
  ],
  files: [
    [3, approved],
    [3, (d) => approved(d, { kind: "edit", pull: 0, by: AGENT, edit: d.edit() })],
    [2, one((d) => ({ kind: "move-main", edit: d.edit() }))],
  ],
  reviews: [
    [2, (d) => [d.awaited(open(d)), d.step({ kind: "plain-review", pull: 0, by: d.approver() })]],
    [
      2,
      (d) => [d.awaited(open(d)), d.step({ kind: "approve", pull: 0, by: d.anyone(), line: "latest", inReview: true })],
    ],
    [2, one((d) => ({ kind: "approve", pull: d.pull(), by: d.anyone(), line: "latest", inReview: true }))],
    [
      3,
      one((d) => ({
        kind: d.pick("request-changes", "request-changes", "plain-review"),
        pull: d.pull(),
        by: d.anyone(),
      })),
    ],
    [1, one((d) => ({ kind: "deny", pull: d.pull(), by: d.anyone(), inReview: true }))],
    [2, one(() => ({ kind: "dismiss-review", comment: 0 }))],
  ],
  buttons: [
    [
      3,
      (d) => [
        d.awaited({ ...open(d), edit: { path: "package.json", text: d.pick("1", "2") } }),
        d.step({ kind: "press", pull: 0, by: d.approver(), back: 0 }),
      ],
    ],
    [2, (d) => [d.awaited(open(d)), d.step({ kind: "press", pull: 0, by: d.approver(), back: 0 })]],
    [6, one((d) => ({ kind: "press", pull: d.pull(), by: d.anyone(), back: d.weighted([3, 0], [1, 1]) }))],
  ],
  allow: [
    [3, approved],
    [3, one((d) => ({ kind: "allow", pull: d.pull(), by: d.anyone(), path: d.pick("package.json", "AGENTS.md") }))],
    [2, one((d) => ({ kind: "approve", pull: d.pull(), by: d.approver(), line: "latest", alone: true }))],
    [1, one((d) => ({ kind: "delete-comment", comment: d.pull() }))],
  ],
  objectives: [
    [1, (d) => [...drafted(d), ...approved(d, { ...open(d), by: AGENT, links: true })]],
    [3, drafted],
    [3, one((d) => ({ kind: d.pick("tick-issue", "tick-issue", "propose-scope") }))],
    [4, one((d) => ({ kind: d.pick("edit-issue", "edit-issue", "close-or-reopen-issue") }))],
    [1, one((d) => ({ kind: "complete", by: d.anyone() }))],
    [1, one((d) => ({ kind: "link-or-unlink", pull: d.pull() }))],
    [
      2,
      (d) => [
        ...calmly(clearing(d)),
        ...overtaken(
          d,
          d.pick<Act>(
            { kind: "complete", by: d.approver() },
            { kind: "accept", by: d.approver(), agents: [AGENT, TRUSTED_BOT] },
          ),
        ),
      ],
    ],
    [1, one((d) => ({ kind: "delete-comment", comment: d.pick(0, 1) }))],
  ],
  obligations: [
    [1, approved],
    [
      5,
      one((d) => ({ kind: "test", pull: d.pull(), result: d.pick("success", "success", "failure", "skipped", null) })),
    ],
    [3, one((d) => ({ kind: "waive", pull: d.pull(), by: d.anyone() }))],
  ],
  "code owners": [
    [3, approved],
    [3, one((d) => ({ kind: "approve", pull: d.pull(), by: d.approver(), line: "latest" }))],
    [1, one(() => ({ kind: "toggle-write", of: "reviewer2" }))],
  ],
  "carry-over": [
    [
      1,
      (d) => [
        d.awaited({ ...open(d), by: AGENT }),
        ...clearing(d).map((step) => ({ ...step, until: "settled" as const })),
        ...moved(d),
      ],
    ],
    [3, moved],
    [2, one((d) => ({ kind: d.pick("push-back", "rebase"), pull: 0, by: AGENT }))],
  ],
  dispatches: [
    [4, (d) => [d.awaited(ask(d, "dispatch", false)), sent(d)]],
    [2, one((d) => ask(d, "dispatch", false))],
    [3, one((d) => ({ kind: "dispatch-directly", by: d.pusher(), target: "staging" }))],
    [2, one(approveRun)],
    [2, one(refuseRun)],
    [3, (d) => [d.awaited(ask(d, "dispatch", false)), d.step(refuseRun(d)), sent(d)]],
    [1, (d) => [d.awaited(ask(d, "dispatch", false)), d.step({ kind: "move-main", edit: d.edit() }), sent(d)]],
    [
      1,
      (d) => [
        d.awaited(ask(d, "dispatch", false)),
        d.step(approveRun(d), { until: d.pick(1, 2, 3) }),
        d.step(refuseRun(d)),
      ],
    ],
    [
      3,
      (d) => [
        d.awaited(ask(d, "dispatch", false)),
        d.awaited(approveRun(d), { until: d.pick(4, 5, 6, 7) }),
        unheard(refuseRun(d), d),
        d.step(ask(d, "dispatch", false), { webhooks: "late", until: "settled" }),
      ],
    ],
  ],
  "dispatches in a pull request": [
    [
      1,
      (d) => [
        ...approved(d),
        d.awaited(ask(d, "dispatch", true)),
        d.chance(5) ? sent(d) : d.step(refuseRun(d), { strike: { after: 0, takes: "anything" } }),
      ],
    ],
    [3, (d) => [d.awaited(ask(d, "dispatch", true)), sent(d)]],
    [
      2,
      (d) => [
        d.step(open(d)),
        d.awaited(ask(d, "dispatch", true)),
        d.step({ kind: "approve", pull: 0, by: d.approver(), line: "bare" }),
      ],
    ],
    [2, one(refuseRun)],
    [1, one(approveRun)],
    [
      2,
      (d) => [
        d.step({ kind: "close-or-reopen", pull: 0 }),
        d.awaited(ask(d, "dispatch", true)),
        d.step(refuseRun(d)),
        sent(d),
      ],
    ],
    [2, (d) => [d.step(refuseRun(d)), d.awaited(ask(d, "dispatch", d.chance(5))), sent(d)]],
  ],
  commands: [
    [4, (d) => [d.awaited(ask(d, "propose", d.chance(3))), d.awaited(approveRun(d)), d.step(claim(d))]],
    [1, one((d) => ask(d, "propose", false))],
    [2, (d) => [d.step(refuseRun(d)), d.step(claim(d))]],
    [1, one(approveRun)],
    [2, one(claim)],
  ],
  lag: [[1, approved], ...COMMON],
  haste: [[1, approved], ...COMMON],
};
