import { Subject } from "../../../src/core/signature/statement.ts";
import { readReport } from "../../../src/core/verdict/report.ts";
import { type Account, accountByLogin } from "../../../src/sandbox/accounts.ts";
import { found, HttpError } from "../../../src/sandbox/http-error.ts";
import { moveRef } from "../../../src/sandbox/model/move-ref.ts";
import { hasRole } from "../../../src/sandbox/model/permissions.ts";
import { headRepositoryOf } from "../../../src/sandbox/model/repositories.ts";
import { signatureOf } from "../../../src/sandbox/model/signature-of.ts";
import { pullsOf } from "../../../src/sandbox/model/threads.ts";
import type { PullRecord } from "../../../src/sandbox/store/records.ts";
import type { Repository } from "../../../src/sandbox/world.ts";
import { signedComment } from "../../support/ssh-keys.ts";
import type { Edit, Setup } from "../histories/history.ts";
import type { Files } from "../model/facts.ts";
import type { Model } from "../model/model.ts";
import { ADMIN, type Line, type Meant } from "../model/said.ts";
import type { Onlooker, Printed, PrintedOffer } from "../onlooker.ts";
import { ADMIN_KEY, edited } from "../project.ts";
import type { MemoryGitHub } from "../stage/memory-github.ts";
import type { Tally } from "../tally.ts";

/** What all who act in a history share. Each deed goes to GitHub, and then to the model. */
export class Scene {
  /** What the App has shown of each pull request, of all executions, and of the objective. The latest is last. */
  readonly shown = new Map<number, Printed[]>();
  readonly offers: PrintedOffer[] = [];
  readonly drafts: string[] = [];
  /** The comments of people and agents. */
  readonly comments: { id: number; thread: number }[] = [];
  /** Every head that each branch has had. */
  readonly heads = new Map<string, string[]>();
  /** What the admin has signed and posted. */
  readonly signed: string[] = [];
  #nonces = 0;
  /** The clock stands still between acts. */
  hasty = false;

  constructor(
    readonly github: MemoryGitHub,
    readonly onlooker: Onlooker,
    readonly model: Model,
    readonly setup: Setup,
    readonly clock: { now: number },
    readonly tally: Tally,
  ) {}

  tick(): void {
    if (!this.hasty) this.clock.now += 1000;
  }

  /** Ends one act. */
  beat(): void {
    this.model.acted(this.onlooker.facts(this.clock.now));
    this.tick();
  }

  get pulls(): PullRecord[] {
    return pullsOf(this.github.world, this.github.repo);
  }

  /** One that has merged only if there is no other. */
  pull(back: number): PullRecord {
    const unmerged = this.pulls.filter(({ merge }) => !merge);
    return fromNewest(unmerged.length > 0 ? unmerged : this.pulls, back);
  }

  repositoryOf(pull: PullRecord): Repository {
    return headRepositoryOf(this.github.world, pull);
  }

  tip(branch: string): string {
    return this.github.git.branch(branch) as string;
  }

  /** `change` is an edit of the first parent, or all of the files. */
  async commit(by: string, parents: string[], change: Edit | Files): Promise<string> {
    const { git, world } = this.github;
    if (parents.length === 0) throw new HttpError(422, "The first commit stays as it is.");
    const tree = await git.writeTree("path" in change ? edited(git.files(parents[0] as string), change) : change);
    const author = signatureOf(world, account(by));
    return git.writeCommit({ tree, parents, author, committer: author, message: "Change something" });
  }

  /** It asks no ruleset, so only the admin may be sent to `main` with it. */
  async push(by: string, branch: string, head: string, repo = this.github.repo): Promise<void> {
    const before = repo.git.branch(branch);
    if (!hasRole(repo, account(by), "write") || before === head) throw new HttpError(403, "Not pushed.");
    const tips = [...repo.git.refs].flatMap(([name, tip]) => (name.startsWith("refs/heads/") ? tip : []));
    this.model.pushing(by, before, head, tips);
    await repo.git.exclusively(() => moveRef(this.github.world, repo, account(by), `refs/heads/${branch}`, head));
    this.pushed(by, branch, head);
  }

  pushed(by: string, branch: string, head: string): void {
    this.heads.set(branch, [...(this.heads.get(branch) ?? []), head]);
    const pull = this.pulls.find((one) => one.head.ref === branch);
    if (pull) this.model.pull(pull.number)?.push(by, head, this.model.outlook);
  }

  /** For what the thread's newest check shows. */
  sign(thread: number, lines: string, key = ADMIN_KEY): string {
    const { text } = found(this.onlooker.allChecks().findLast((check) => check.thread === thread && check.line));
    const nonce = String(++this.#nonces).padStart(32, "0");
    return signedComment(key, Subject.parse(readReport(text)?.signing), lines.split("\n"), this.clock.now, nonce);
  }

  /** An admin who has a key signs all but a refusal. */
  async say(thread: number, by: string, lines: string, meant?: Meant): Promise<void> {
    const signs = by === ADMIN && this.setup.terms.adminKey && /^\/(allow|approve \w+@|revoke)/.test(lines);
    const body = signs ? this.sign(thread, lines) : lines;
    if (signs) this.signed.push(body);
    const { id } = await this.github.call(by, "POST", `/issues/${thread}/comments`, { body });
    this.comments.push({ id, thread });
    if (meant) this.model.say(thread, { id, by, ...meant }, this.clock.now);
  }

  /** Pastes what was printed. With nothing to copy, the person makes do with a bare approval. */
  approve(thread: number, by: string, printed?: Pick<Printed, "line" | "allow">, execution?: string): Promise<void> {
    const { line = null, allow } = printed ?? {};
    return this.say(thread, by, approval(printed), { command: "approve", line, allow, execution });
  }
}

export function account(login: string): Account {
  return accountByLogin(login.replace(/\+app$/, "")) as Account;
}

export function printLine(line: Line | null): string {
  return line ? `${line.digest.slice(0, 16)}@${line.revision}` : "";
}

export function approval({ line, allow }: Pick<Printed, "line" | "allow"> = { line: null }): string {
  return `${allow ? `/allow ${allow.join(" ")}\n` : ""}/approve ${printLine(line)}`.trim();
}

export function fromNewest<T>(all: T[], back: number): T {
  const found = all.at(-1 - (back % all.length));
  if (found === undefined) throw new HttpError(404, "There is none yet.");
  return found;
}

/** Says whether it happened. What GitHub refuses changes nothing. */
export async function attempt(deed: () => Promise<unknown>): Promise<boolean> {
  try {
    await deed();
    return true;
  } catch (error) {
    if (error instanceof HttpError && error.status < 500) return false;
    throw error;
  }
}
