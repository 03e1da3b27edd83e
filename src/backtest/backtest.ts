/**
 * A backtest judges a branch's history as if agents had proposed it. `landed.ts` turns each commit into a pull request,
 * `explain`'s own code judges that, and `whose-work.ts` says whether the App would have governed it. `totals.ts` adds up,
 * and `suggest.ts` tries other policies on the same pull requests.
 */

import { MAX_FILE_BYTES } from "../changes/object-source.ts";
import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { identifyAgent } from "../core/policy/identify-agent.ts";
import type { Policy } from "../core/policy/policy.ts";
import { RecentAncestry } from "../git/ancestry.ts";
import { Lacking } from "../git/clone.ts";
import { type CloneObjects, withObjects } from "../git/clone-objects.ts";
import { type Landed, listLanded, readAhead, readProposal } from "./landed.ts";
import type { Examine, Examined, JudgedChange } from "./ruling.ts";
import { type Amend, type Suggestions, suggest } from "./suggest.ts";
import { Accounts, type Hands, handsIn } from "./whose-work.ts";

/** So many changes are read side by side, since each spends much of its time waiting for git. */
const AT_ONCE = 16;
/** Most branches land within so many changes of where they started. For any other, git is asked. */
const FORKED_WITHIN = 500;
const SHALLOW = "This clone is shallow, and lacks the commits before it. Run `git fetch --unshallow`.";

export interface Question {
  cwd: string;
  tip: Oid;
  count: number;
  policy: Policy;
  amend: Amend;
  examine: Examine;
  progress(done: number, total: number, things: string): void;
}

export interface Backtest extends Suggestions {
  /** Newest first. */
  changes: JudgedChange[];
  unread: Unread[];
  /** The repository's first commit, if the history ends there. It was no pull request. */
  root: Oid | null;
}

type Unread = { commit: Oid; why: string };
type Read = Landed & { head: Oid; subject: string; examined: Examined; hands: Hands };

export async function backtest(question: Question): Promise<Backtest> {
  const { cwd, tip, count, policy, amend, progress } = question;
  const { landed: recent, oldest } = await listLanded(cwd, tip, count + FORKED_WITHIN);
  const start = recent.length < count ? oldest : null;
  const work = async (objects: CloneObjects): Promise<Backtest> => {
    const { read, unread } = await readAll(objects, recent.slice(0, count), question);
    const accounts = new Accounts(read.map(({ hands }) => hands));
    const { judged: changes, unjudged } = await judgeAll(read, accounts, policy, progress);
    unread.push(...unjudged);
    const cut = start !== null && (await objects.reader.commit(start)).parents.length > 0;
    if (cut) unread.push({ commit: start, why: SHALLOW });
    if (changes.length === 0 && unread[0])
      throw new UserError(`No change can be read, not even ${unread[0].commit.slice(0, 10)}. ${unread[0].why}`);

    const suggestions = await suggest(changes, amend, async (some, other) => {
      const wanted = new Set(some.map(({ commit }) => commit));
      const again = read.filter(({ commit }) => wanted.has(commit));
      return (await judgeAll(again, accounts, other, (done, all, what) => progress(done, all, `${what} again`))).judged;
    });
    return { changes, unread, root: cut ? null : start, ...suggestions };
  };
  return withObjects(cwd, work, MAX_FILE_BYTES, await RecentAncestry.read(cwd, tip, oldest));
}

async function readAll(
  objects: CloneObjects,
  landed: Landed[],
  { examine, progress }: Question,
): Promise<{ read: Read[]; unread: Unread[] }> {
  const readOne = async (change: Landed): Promise<Read | Unread> => {
    try {
      const proposal = await readProposal(objects, change, examine);
      const [subject = ""] = proposal.landing.message.trimStart().split(/\r?\n/, 1);
      return { ...change, head: proposal.head, examined: proposal.examined, subject, hands: handsIn(proposal) };
    } catch (error) {
      return unreadFor(change.commit, error);
    }
  };
  const all: (Read | Unread)[] = [];
  for (const batch of inBatches(landed, AT_ONCE)) {
    progress(all.length, landed.length, "changes read");
    await readAhead(objects, batch);
    // One that went on after another had failed would start git again, and nothing would end that.
    const reading = batch.map(readOne);
    await Promise.allSettled(reading);
    all.push(...(await Promise.all(reading)));
  }
  return { read: all.filter((one) => "head" in one), unread: all.filter((one) => "why" in one) };
}

async function judgeAll(
  read: Read[],
  accounts: Accounts,
  written: Policy,
  progress: Question["progress"],
): Promise<{ judged: JudgedChange[]; unjudged: Unread[] }> {
  const { agent: stranger, policy } = identifyAgent(accounts.resolve(written));
  const judged: JudgedChange[] = [];
  const unjudged: Unread[] = [];
  for (const { examined, hands, commit, base, head, subject } of read) {
    progress(judged.length, read.length, "changes judged");
    const work = accounts.whoseWork(hands, policy);
    await examined.judge({ agent: work.agent ?? stranger, policy, limitedAs: work.limitedAs }).then(
      (ruling) => judged.push({ commit, base, head, subject, ruling, ...work }),
      (error) => unjudged.push(unreadFor(commit, error)),
    );
  }
  return { judged, unjudged };
}

/** Any error but `Lacking` is thrown again. */
function unreadFor(commit: Oid, error: unknown): Unread {
  if (error instanceof Lacking) return { commit, why: error.message };
  throw error;
}
