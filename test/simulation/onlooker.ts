import { APP, APP_BOT } from "../../src/sandbox/accounts.ts";
import { repositoryById } from "../../src/sandbox/model/repositories.ts";
import { landingBranchOf, unmergedBelow } from "../../src/sandbox/model/stacks.ts";
import { pullsOf } from "../../src/sandbox/model/threads.ts";
import type { CheckRunRecord, CommentRecord, IssueRecord } from "../../src/sandbox/store/records.ts";
import type { Setup } from "./histories/history.ts";
import type { Offer, RunFacts } from "./model/execution-model.ts";
import type { CommitFacts, Facts } from "./model/facts.ts";
import type { Check } from "./model/model.ts";
import { type Meaning, POLICY_NAMES, POLICY_PATH, policyOf } from "./model/policies.ts";
import { isAgent, type Line } from "./model/said.ts";
import type { MemoryGitHub } from "./stage/memory-github.ts";

export const OBJECTIVE_TITLE = "Update the dependencies";

/** What the App has written in a check or in a status comment. */
export interface Printed {
  thread: number;
  text: string;
  reasons: string[];
  line: Line | null;
  /** The patterns of the `/allow` above the line. */
  allow?: string[];
}

export interface PrintedCheck extends Check, Printed {
  id: number;
  at: number;
  /** The identifier of its button. */
  button?: string;
  /** The nonce of the caller who holds a command's one use. */
  claim: string | null;
  /** The same for a call that repeats. */
  claims: string[];
  completed: boolean;
}

export type PrintedOffer = Printed & Offer;

/** Reads GitHub's own records, in the model's terms. */
export class Onlooker {
  /** The commits that an agent wrote under a person's name. */
  readonly disguised = new Set<string>();
  readonly #commits = new Map<string, CommitFacts>();
  readonly #checks = new Map<number, PrintedCheck>();
  readonly #policies: Map<string, Meaning>;
  #policy: Meaning | undefined;

  constructor(
    private readonly github: MemoryGitHub,
    private readonly setup: Setup,
  ) {
    const policies = POLICY_NAMES.map((name) => policyOf(name, setup.terms));
    this.#policies = new Map(policies.map(({ text, meaning }) => [text, meaning]));
  }

  facts(now: number): Facts {
    const { world, repo, git } = this.github;
    const { store } = world;
    const tips = Object.fromEntries([...git.refs].map(([ref, id]) => [ref.replace("refs/heads/", ""), id]));
    const policy = this.#policies.get(git.files(tips.main as string).get(POLICY_PATH) as string);
    this.#policy = policy ?? this.#policy;
    const entries = store.queueEntries.all().filter(({ group }) => group);
    const tests = new Map(store.checkRuns.all().flatMap((run) => (run.name === "test" ? [[run.sha, run]] : [])));
    const issue = this.objective();
    const reopenings = issue && store.events.of(issue.id).filter(({ event }) => event === "reopened");
    return {
      now,
      policy: this.#policy as Meaning,
      policyBroken: !policy,
      methods: this.setup.methods,
      writers: Object.keys(repo.record.roles).filter((login) => repo.record.roles[login] !== "read"),
      tips,
      pulls: pullsOf(world, repo).map((pull) => ({
        number: pull.number,
        author: pull.author.login,
        merged: pull.merge !== undefined,
        open: pull.state === "open",
        base: landingBranchOf(world, repo, pull),
        target: pull.base.ref,
        below: unmergedBelow(world, repo, pull).at(-1)?.number ?? null,
        head: pull.head.sha,
        fromPrivateFork: repositoryById(world, pull.fork ?? pull.repository)?.record.private === true,
        links: pull.body?.startsWith("Closes") ?? false,
      })),
      groups: entries.flatMap(({ group }, index) =>
        group ? [{ commit: group.head, members: entries.slice(0, index + 1).map(({ number }) => number) }] : [],
      ),
      proved: [...tests.values()].filter(({ conclusion }) => conclusion === "success").map(({ sha }) => sha),
      issue: issue
        ? { open: issue.state === "open", version: `${issue.body?.replace("[x]", "[ ]")} ${reopenings?.length}` }
        : null,
      commit: (id) => this.#commit(id),
    };
  }

  objective(): IssueRecord | undefined {
    return this.github.world.store.issues.all().find(({ title }) => title === OBJECTIVE_TITLE);
  }

  /** The newest of each name on each commit. */
  checks(): PrintedCheck[] {
    return [...new Map(this.allChecks().map((check) => [`${check.commit} ${check.name}`, check])).values()];
  }

  /** Oldest first. */
  allChecks(): PrintedCheck[] {
    return this.github.world.store.checkRuns.all().flatMap(({ id, app }) => (app.id === APP.id ? this.check(id) : []));
  }

  check(id: number): PrintedCheck {
    const check = this.#checks.get(id) ?? readCheck(this.github.world.store.checkRuns.get(id) as CheckRunRecord);
    if (check.completed) this.#checks.set(id, check);
    return check;
  }

  comment(id: number): Printed | PrintedOffer {
    const { comments, issues } = this.github.world.store;
    const { issue, body: text } = comments.get(id) as CommentRecord;
    const [, digest, revision] = /^Digest `([0-9a-f]{64})`, revision (\d+)/m.exec(text) ?? [];
    const line = digest ? { digest, revision: Number(revision) } : null;
    const reasons = [...text.matchAll(/^- `([a-z-]+)`:/gm)].map(([, code]) => code as string);
    const printed = { thread: (issues.get(issue) as IssueRecord).number, text, reasons, line, allow: allowIn(text) };
    const [, proposer, verb] = /^`(\S+)` proposes to (\w+)/m.exec(text) ?? [];
    // A tool's callers go by its checks.
    if (verb === "call") return { ...printed, line: null };
    if (!line || !proposer) return printed;
    const pending = !/^### .*(Approved and used|Ended|Ran without approval)/m.test(text);
    return { ...printed, line, kind: verb === "run" ? "command" : "dispatch", proposer, pending };
  }

  /** What the status comment of each dispatch and command says now. */
  offers(): PrintedOffer[] {
    const own = this.github.world.store.comments.all().filter(({ author }) => author.id === APP_BOT.id);
    const latest = new Map(own.map(({ id, body }) => [body.split("\n")[0], id]));
    return [...latest.values()].map((id) => this.comment(id)).filter((printed) => "proposer" in printed);
  }

  runs(): RunFacts[] {
    const { runs, attempts } = this.github.world.store;
    return runs.all().map(({ id, actor, commit, inputs }) => ({
      id,
      by: actor.login,
      commit: commit.oid,
      target: String(inputs.target),
      cancelled: attempts.of(id)[0]?.conclusion === "cancelled",
    }));
  }

  #commit(id: string): CommitFacts {
    let facts = this.#commits.get(id);
    if (!facts) {
      const { parents, author } = this.github.git.commitNow(id);
      facts = { parents, byAgent: isAgent(author.name) || this.disguised.has(id), files: this.github.git.files(id) };
      this.#commits.set(id, facts);
    }
    return facts;
  }
}

function allowIn(text: string): string[] | undefined {
  return /^\/allow (.*)$/m.exec(text)?.[1]?.split(" ");
}

function readCheck({
  id,
  name,
  sha,
  conclusion,
  externalId,
  output,
  actions,
  startedAt,
}: CheckRunRecord): PrintedCheck {
  const [digest, revision] = externalId.split("@");
  const text = output.summary ?? "";
  const { thread, reasons, execution } = JSON.parse(/<!-- countersign (.*) -->$/.exec(text)?.[1] as string);
  return {
    id,
    at: Date.parse(startedAt),
    name,
    commit: sha,
    green: ["success", "neutral", "skipped"].includes(conclusion ?? ""),
    thread,
    text,
    reasons,
    line: digest ? { digest, revision: Number(revision) } : null,
    allow: allowIn(text),
    button: actions[0]?.identifier,
    claim: execution?.claim ?? null,
    claims: execution?.claims ?? [execution?.claim],
    completed: Boolean(conclusion),
  };
}
