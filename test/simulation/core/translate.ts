import type { Action, DispatchAction } from "../../../src/core/action/action.ts";
import type { ClientAction } from "../../../src/core/action/client-action.ts";
import { pullRequestAction } from "../../../src/core/action/pull-request-action.ts";
import { digest } from "../../../src/core/digest.ts";
import type { Account, Digest, Oid } from "../../../src/core/ids.ts";
import type { Terms } from "../../../src/core/policy/contract.ts";
import { underFloor } from "../../../src/core/policy/layers.ts";
import { type Policy, policySchema } from "../../../src/core/policy/policy.ts";
import { type Command, type Reference, WITHDRAW } from "../../../src/core/thread/command.ts";
import type { IssueText } from "../../../src/core/thread/input.ts";
import { draftDigest } from "../../../src/core/thread/objective.ts";
import { makeKey } from "../../support/ssh-keys.ts";
import {
  type Actor,
  CALLS,
  type Drafted,
  FILES,
  isBot,
  type Line,
  type Rules,
  type Subject,
  type Word,
} from "./model/record.ts";

// The model's words as the App's own values. Each is made once, since a million histories share a few hundred of them.

export const THREADS = { repository: 7, pull: 1, issue: 2 };
const ACTORS: Actor[] = ["builder", "helper", "ann", "bob", "ada", "max", "rita", "una", "vic"];

export const ACCOUNTS = Object.fromEntries(
  ACTORS.map((actor, index) => [
    actor,
    { id: 101 + index, login: isBot(actor) ? `${actor}[bot]` : actor, bot: isBot(actor) },
  ]),
) as Record<Actor, Account>;

export function actorOf({ id }: Account): Actor {
  return ACTORS[id - 101] as Actor;
}

export function commitOf(number: number): Oid {
  return String(number + 1).padStart(40, "0") as Oid;
}

export function cached<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as V);
}

/** The first is in no policy. */
export const KEYS = [makeKey(), makeKey(), makeKey()] as const;

const DEFAULT_RULES: Rules = {
  ...{ approvals: 1, exclude: "default", reviews: false, carryOver: false, trusted: false, everyone: false },
  ...{ criterion: "none", may: "anything", tests: false, objectiveRequired: false, entries: "none", calls: "none" },
  key: 0,
};
const parseRules = cached((json: string): Rules => JSON.parse(json));

export function rulesOf(set: Partial<Rules>): Rules {
  return parseRules(JSON.stringify({ ...DEFAULT_RULES, ...set }));
}

export const policyOf = cached((rules: Rules): Policy => {
  const policy = written(rules);
  if (!rules.floor) return policy;
  const everything = { id: "all", paths: ["**"], workflows: ["*"], changes: ["add", "modify", "delete"] };
  const lax = policySchema.parse({
    outsiders: "pass",
    trusted: [ACCOUNTS.helper.id, ACCOUNTS.builder.id],
    approvers: {
      exclude: [],
      // It would make Request changes a denial, which is no loosening.
      reviews: rules.reviews,
      ...(rules.key && { keys: { [ACCOUNTS.max.id]: KEYS.map(({ line }) => line) }, self: "signed" }),
    },
    approvals: { low: 0, moderate: 0, high: 0 },
    expires: { pull_request: "99w", dispatch: "99w" },
    risk: [{ class: "low", paths: ["**"], override: true }],
    criteria: [everything],
    carry_over: "clean-merge",
  });
  const calls = policy.calls?.map((entry) =>
    entry.repeat ? entry : { ...entry, deny: false, approvals: 0, approvers: undefined },
  );
  return underFloor({ ...lax, ...(calls && { calls }) }, { ...policy, required: true });
});

function written(rules: Rules): Policy {
  const { approvals, criterion } = rules;
  const may = { anything: undefined, src: { paths: ["src"] }, once: { uses: 1 }, expired: { expires: "2020-01-01" } };
  const exclude = { default: ["author", "pushers"], nobody: [], requester: ["author", "pushers", "requester"] };
  const standing = {
    id: "standing",
    paths: ["**"],
    workflows: ["deploy.yml"],
    ...(criterion === "builder" && { agents: ["builder"] }),
  };
  const risk = {
    none: [],
    elsewhere: [{ class: "critical", paths: ["infra"], approvals: 3 }],
    "docs/guide.md": [{ class: "low", paths: [FILES.low] }],
    "deploy.yml": [{ class: "critical", paths: [".github/workflows/deploy.yml"] }],
  };
  return policySchema.parse({
    govern: rules.everyone ? "everyone" : "agents",
    objective: rules.objectiveRequired ? "required" : "optional",
    trusted: rules.trusted ? [ACCOUNTS.helper.id] : [],
    agents: {
      builder: { users: [ACCOUNTS.builder.id], ...(may[rules.may] && { may: may[rules.may] }) },
      ...(rules.entries === "elsewhere" && { stranger: { users: [999], may: { uses: 0 } } }),
    },
    approvers: {
      exclude: exclude[rules.exclude],
      reviews: rules.reviews,
      ...(rules.key && { keys: { [ACCOUNTS.max.id]: [KEYS[rules.key].line] }, self: "signed" }),
    },
    approvals: { low: approvals, moderate: approvals, high: approvals, critical: Math.max(approvals, 1) },
    risk: [{ class: "moderate", paths: ["test/fixtures", FILES.critical], override: true }, ...risk[rules.entries]],
    criteria: criterion === "none" ? [] : [standing],
    ...(rules.calls !== "none" && {
      calls: [
        {
          id: "call",
          ...(rules.calls === "elsewhere"
            ? { commands: ["make"] }
            : { commands: ["terraform staging"], ...CALLS[rules.calls] }),
        },
      ],
    }),
    obligations: rules.tests ? [{ id: "tests", check: "test" }] : [],
    carry_over: rules.carryOver ? "clean-merge" : "never",
  });
}

export const actionOf = cached((subject: Subject): Action => {
  if (subject.kind === "change") {
    const { base, name, basis, draft } = subject;
    const entry = (blob: number) => ({ mode: "100644", oid: commitOf(blob) });
    const edit = { key: name, before: entry(basis), after: entry(1000 * (draft + 1) + basis) };
    const halves = [
      { ...edit, after: null },
      { ...edit, key: `new/${name}`, before: null },
    ];
    return pullRequestAction(base, subject.risk === "moved" ? halves : [edit]);
  }
  const { kind, name, target, tip } = subject;
  const commit = commitOf(tip);
  return kind === "command"
    ? { v: 1, kind, argv: [name, target], cwd: ".", commit, env: {}, files: {}, session: "codex:1" }
    : {
        v: 1,
        kind: "workflow_dispatch",
        workflow: `.github/workflows/${name}`,
        ref: "refs/heads/main",
        commit,
        inputs: { target },
      };
});

const subjects = new Map<string, Subject>();

export const digestOf = cached((subject: Subject): Digest => {
  const name = digest(actionOf(subject));
  subjects.set(name, subject).set(name.slice(0, 16), subject);
  return name;
});

/** By a digest, or by the 16 digits of it that a line has. */
export function subjectNamed(name: string): Subject {
  return subjects.get(name) as Subject;
}

export const ISSUE_TERMS: Terms = {
  criteria: [
    { id: "task-1", paths: [FILES.high, FILES.moderate], workflows: ["deploy.yml"], changes: ["add", "modify"] },
  ],
  obligations: [],
};

/** What an agent proposes: the issue's own terms, and the CRITICAL file too. */
export const SCOPE_TERMS: Terms = {
  criteria: [
    ...ISSUE_TERMS.criteria,
    { id: "more", paths: [FILES.critical], workflows: [], changes: ["add", "modify"] },
  ],
  obligations: [],
};

/** Every edit is a renaming that is undone at once, which is the hardest kind to notice. */
export function issueAt(version: number, closedAt: number | null, ticks: number): IssueText {
  const last = { editedAt: ticks || null, lastEvent: String(version), lastEventAt: version - (version % 1000) };
  return {
    number: THREADS.issue,
    title: "Tidy up",
    body: `- [${ticks % 2 ? "x" : " "}] Tidy`,
    ...last,
    open: closedAt === null,
    closedAt,
  };
}

function draftOf({ version, ticks, scoped }: Drafted): Digest {
  return draftDigest(THREADS.repository, issueAt(version, null, ticks), scoped ? SCOPE_TERMS : ISSUE_TERMS);
}

function referenceOf({ subject, revision }: Line): Reference {
  return { prefix: digestOf(subject).slice(0, 16), revision };
}

export function commandOf(word: Word, by: Actor): Command {
  const nonce = String(ACCOUNTS[by].id).padStart(32, "0");
  switch (word.say) {
    case "approve":
      return {
        name: "approve",
        reference: word.line && referenceOf(word.line),
        allows: word.allows,
        repeats: word.repeats,
        reviewed: word.reviewed?.commit as Oid,
      };
    case "waive":
      return { name: "waive", obligation: "tests", reference: referenceOf(word.line) };
    case "allow":
      return { name: "allow", patterns: [word.name] };
    case "deny":
      return { name: "deny", why: word.subject ? digestOf(word.subject) : "" };
    case "revoke":
      return { name: "revoke", login: word.whose };
    case "cancel":
      return WITHDRAW;
    case "scope":
      return { name: "objective", block: "more" };
    case "accept":
      return { name: "accept", prefix: draftOf(word), agents: word.agents };
    case "claim":
      return { name: "claim", nonce, reference: referenceOf(word.line), computed: digestOf(word.computed) };
    case "ask": {
      const { kind, name, target, tip } = word.subject;
      digestOf(word.subject);
      if (kind === "dispatch")
        return { name: kind, request: { workflow: name, ref: null, inputs: [["target", target]] } };
      return { name: "propose", nonce, commit: commitOf(tip), action: actionOf(word.subject) as ClientAction };
    }
    default:
      return { name: word.say };
  }
}

export function dispatchOf(subject: Subject): DispatchAction {
  digestOf(subject);
  return actionOf(subject) as DispatchAction;
}
