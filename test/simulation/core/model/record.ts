// What happened in a history, in the words of the user docs. The stage writes it, and the model reads nothing else.

export type Agent = "builder" | "helper";
export type Person = "ann" | "bob" | "ada" | "max" | "rita" | "una" | "vic";
export type Actor = Agent | Person;
export type Access = "read" | "write" | "admin";
export type Place = "pull" | "issue";

export function isBot(actor: Actor | null): actor is Agent {
  return actor === "builder" || actor === "helper";
}

/** The policy. The builder is a listed agent, and the helper is any other bot. */
export interface Rules {
  /** For every class, though CRITICAL needs at least 1. */
  approvals: 0 | 1 | 2;
  exclude: "default" | "nobody" | "requester";
  reviews: boolean;
  carryOver: boolean;
  /** The helper is trusted. */
  trusted: boolean;
  everyone: boolean;
  /** Whom a standing criterion for everything is for. */
  criterion: "none" | "all" | "builder";
  /** The builder's capability. */
  may: "anything" | "src" | "once" | "expired";
  /** There is an obligation. */
  tests: boolean;
  objectiveRequired: boolean;
  /** Entries for a folder and an agent that nothing has, or a rule that gives one file the class that it has anyway. */
  entries: "none" | "elsewhere" | "docs/guide.md" | "deploy.yml";
  /** The entry of `calls` for the command with the target `staging`. `elsewhere` is one for another command. */
  calls: "none" | "elsewhere" | keyof typeof CALLS;
  /** Which of two keys Max has, or 0 for none. With one, his signature counts even for his own work. */
  key: 0 | 1 | 2;
  /** The rules are the organization's floor, and the repository's own policy undoes what it can. No model reads this. */
  floor?: true;
}

export const SIGNER = "max";

/** Whoever loses write permission leaves the team too. */
export const SRE: Actor[] = ["ann", "ada", "una"];

type CallEntry = { approvals?: number; approvers?: { teams: string[] }; repeat?: true; deny?: true };

export const CALLS = {
  once: {},
  repeat: { repeat: true },
  pair: { approvals: 2, repeat: true },
  team: { approvers: { teams: ["acme/sre"] }, repeat: true },
  free: { approvals: 0 },
  denied: { deny: true },
} satisfies Record<string, CallEntry>;

export function entryFor(subject: Subject, { calls }: Rules): CallEntry | undefined {
  const named = subject.kind === "command" && subject.target === "staging";
  return named && calls !== "none" && calls !== "elsewhere" ? CALLS[calls] : undefined;
}

/** The one file that a pull request changes, by its class. A fixture is lowered to MODERATE, and `moved` is edited prose. */
export const FILES = {
  low: "docs/guide.md",
  moderate: "src/app.ts",
  high: "package.json",
  critical: ".github/workflows/ci.yml",
  fixture: "test/fixtures/package.json",
  moved: "docs/intro.md",
};
export type Risk = keyof typeof FILES;

/** Stands for a digest. Equal subjects are one object. `name` is what `/allow` calls it. */
export type Subject = { label: string; name: string; risk: Risk } & (
  | { kind: "change"; draft: number; base: string; basis: number }
  | { kind: "dispatch" | "command"; target: string; tip: number }
);
export type ChangeSubject = Extract<Subject, { kind: "change" }>;
export type RunSubject = Exclude<Subject, ChangeSubject>;

const subjects = new Map<string, Subject>();

function once<S extends Subject>(subject: S): S {
  if (!subjects.has(subject.label)) subjects.set(subject.label, subject);
  return subjects.get(subject.label) as S;
}

/** `basis` counts the times that it was put on a base which had changed its file. */
export function changeOf({ risk, draft, base, basis }: Omit<ChangeSubject, "kind" | "label" | "name">): ChangeSubject {
  const label = `${risk} change ${draft}.${basis} into ${base}`;
  return once({ kind: "change", label, name: FILES[risk], risk, draft, base, basis });
}

export function runOf(kind: RunSubject["kind"], target: string, tip: number): RunSubject {
  const name = kind === "dispatch" ? "deploy.yml" : "terraform";
  return once({ kind, label: `${kind} of ${target} at ${tip}`, name, risk: "critical", target, tip });
}

/** GitHub at one moment. It is replaced, never changed. */
export interface World {
  /** Equal rules are one object. While the file is `invalid` these are the last valid ones. */
  rules: Rules;
  invalid: boolean;
  access: Record<Person, Access>;
  change: ChangeSubject;
  pull: "open" | "closed" | "merged";
  issue: "open" | "closed";
  /** The time of the issue's last edit or reopening. */
  version: number;
  /** The pull request's body says that it closes the issue. */
  linked: boolean;
  passing: boolean;
  /** The default branch's commit. */
  tip: number;
  /** A proposal outside this history holds the builder's use. */
  rival: boolean;
}

/** A digest and revision as the App showed them, at the moment `at`. */
export interface Line {
  at: number;
  place: Place;
  subject: Subject;
  revision: number;
  green: boolean;
}

/** A draft: of which version of the issue, after how many ticks, and whether of a scope that was proposed. */
export interface Drafted {
  version: number;
  ticks: number;
  scoped: boolean;
}

export type Word =
  /** With `reviewed` it is GitHub's own Approve, of a `commit` that has this change. */
  | {
      say: "approve";
      allows?: true;
      repeats?: true;
      line: Line | null;
      reviewed?: { commit: string; change: ChangeSubject };
    }
  | { say: "waive"; line: Line }
  | { say: "allow"; name: string }
  | { say: "deny"; subject: Subject | null }
  | { say: "revoke"; whose: Person | null }
  | { say: "cancel" | "objective" | "complete" }
  | { say: "scope" }
  | ({ say: "accept"; agents: Agent[] } & Drafted)
  | { say: "ask"; subject: RunSubject }
  | { say: "claim"; line: Line; computed: Subject };

/** `edit` is text that was put into an old comment, `changes` is Request changes, and `gate` a run's gate step. */
export type Channel = "comment" | "review" | "button" | "app" | "edit" | "changes" | "gate";

/** The numbers are moments. One that has not come is Infinity. */
export interface Said {
  place: Place;
  by: Actor;
  via: Channel;
  words: Word[];
  written: number;
  /** The last pass that came after it and did not hear of it, or -1. */
  missed: number;
  heard: number;
  /** When it was edited or deleted. */
  tampered: number;
  /** The key with which it was signed just now, for what was then proposed. A copy or a withheld signature has none. */
  key?: number;
}

/** An `amend` has the same change in new commits. A `detour` goes to other bytes and back, and is `told` of late. */
export type PushKind = "change" | "amend" | "update" | "detour";

export type Fact =
  | { is: "pushed"; by: Actor | null; how: PushKind; told: number }
  | { is: "closed" | "reopened"; place: Place; by: Actor }
  | { is: "retargeted"; by: Actor }
  | { is: "passed"; place: Place }
  /** An approval's one use was taken. `returned` is when its thread heard that nothing was started. */
  | { is: "claimed"; place: Place; subject: Subject; by: Actor; returned: number }
  | { is: "other" };

export interface Moment {
  time: number;
  world: World;
  fact: Fact;
}

/** A moment is known by its index in `moments`. */
export interface Past {
  author: Actor;
  moments: Moment[];
  said: Said[];
  shown: Line[];
}
