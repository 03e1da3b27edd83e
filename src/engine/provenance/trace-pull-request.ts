import { isFromFork } from "../../core/github-site.ts";
import type { Account, Oid } from "../../core/ids.ts";
import { isAgent, NO_ID } from "../../core/policy/agents.ts";
import { hasRole } from "../../core/policy/approver.ts";
import { accountOf, addTraces, governs, type Trace } from "../../core/provenance/governance.ts";
import { type Push, pushKey } from "../../core/provenance/trail.ts";
import { readForkPushes, readLatestPushes } from "../../github/read-activity.ts";
import type { Commit } from "../../github/read-comparison.ts";
import { readOpeningApp } from "../../github/read-opening.ts";
import { enqueue } from "../../store/queue.ts";
import { loadPins } from "../../store/repositories.ts";
import type { Db } from "../../store/tables.ts";
import type { Passage } from "../threads/advance.ts";
import type { Provenance, PullRequestState } from "../threads/pull-request-state.ts";
import { noteFounders, unlandedFounding } from "./count-founders.ts";
import { isUpdate, onlyAdds } from "./prove-push.ts";
import { recordUndelivered } from "./record-pushes.ts";
import { type Search, traceFormerHead, traceHead } from "./trace-commits.ts";
import { anyClaimed } from "./unclaimed-commits.ts";

const MAX_FOLLOWED = 100;

/**
 * Provenance follows bytes. This adds to a pull request's traces: who opened it, who pushed to it anything but an
 * update, and where each of its commits came from. What costs a request is asked only while it could change something.
 * `acts` are the retargets and reopenings that this pass has seen.
 */
export async function tracePullRequest(passage: Passage, acts: Trace[]): Promise<Provenance> {
  const {
    pass,
    live,
    heads,
    pushes,
    earlier,
    hearing: { proposal: state },
  } = passage;
  const fresh = state.provenance === undefined;
  state.provenance ??= await begin(passage);
  const { provenance } = state;
  const { traces } = provenance;
  addTraces(traces, [...acts, { kind: "branch", branch: live.headBranch }]);
  await identifyBots(passage, traces);

  const everyPush = [...pushes.founding.toReversed(), ...pushes.chain, ...pushes.stray];
  const { db, repository } = pass.gate;
  const isOutdated = (on: Db): Promise<boolean> =>
    anyClaimed(on, repository, provenance.unclaimed ?? [], pass.inForce.policy);
  const changed = fresh || state.reading?.key !== earlier?.key || everyPush.length > 0 || (await isOutdated(db));
  if (changed) provenance.unclaimed = [];
  const comparison = changed && state.reading?.mergeBase ? await heads.comparison(live.head) : null;
  const commits = new Map(comparison?.commits.map((commit) => [commit.id, commit]));
  if (comparison && pushes.founding.length > 0) pushes.founding = await unlandedFounding(passage, provenance, commits);
  const counted = [...pushes.founding, ...pushes.chain, ...pushes.stray];
  await tracePushes(passage, traces, counted, commits);
  state.unattributed ||= counted.some(({ by, update }) => by === null && !update);
  if (!comparison) return provenance;
  noteFounders(passage, provenance, commits);

  const search: Search = {
    ...(await lookAround(passage, provenance, everyPush, commits)),
    own: new Set(counted.map(pushKey)),
    former: new Map(),
    claimed: new Set(),
  };
  await traceHead(search, live.head);
  // What a force-push took away had a hand in what replaced it. The oldest push starts from what has landed.
  for (const push of counted.filter((one) => one !== pushes.founding.at(-1))) {
    if (isSettled(passage, traces)) break;
    if (!commits.has(push.before) && !onlyAdds(push, commits)) await traceFormerHead(search, push.before);
  }
  provenance.followed = provenance.followed.slice(-MAX_FOLLOWED);
  provenance.carried = provenance.carried.slice(-2 * commits.size - MAX_FOLLOWED);
  await identifyBots(passage, traces);
  if (isGoverned(passage, traces)) return provenance;

  const settled = new Set([...provenance.carried, ...search.claimed]);
  provenance.unclaimed = [...commits.keys()].filter((id) => !settled.has(id));
  // A record that was made during this pass found no such list.
  pass.write(async (on, now) => {
    if (await isOutdated(on)) await enqueue(on, { kind: "pull-request", repository, number: live.number }, now);
  });
  return provenance;
}

/** Whether further traces are not worth a request. Each could still bring limits to a pull request that a person opened. */
function isSettled(passage: Passage, traces: Trace[]): boolean {
  const { policy } = passage.pass.inForce;
  const { author } = passage.hearing.proposal;
  const limits = Object.values(policy.agents).some(({ may }) => may) && !(author && isAgent(author, policy));
  return isGoverned(passage, traces) && !limits;
}

function isGoverned({ pass }: Passage, traces: Trace[]): boolean {
  const { policy } = pass.inForce;
  return policy.govern === "everyone" || traces.some((trace) => governs(trace, policy));
}

/** A state that an earlier version stored has its traces in other fields. */
async function begin(passage: Passage): Promise<Provenance> {
  const { author, governed, agents, pushers, unexamined }: PullRequestState = passage.hearing.proposal;
  const outsider = author === null || (await cannotWrite(passage, author));
  const traces: Trace[] = governed ? [{ ...governed, held: true }] : [];
  const accounts = [...pushers, ...unexamined.flatMap(({ by }) => by ?? [])];
  addTraces(traces, [
    ...(author ? [{ kind: "author", agent: author } as const] : []),
    ...agents.map((agent): Trace => ({ kind: "push", agent, held: true })),
    ...accounts.map((agent): Trace => ({ kind: "push", agent })),
    ...(outsider ? [{ kind: "outsider", account: author } as const] : []),
  ]);
  return { traces, outsider, carried: [], followed: [], doubtful: [], searched: null, stacked: false };
}

/** The permission API knows nothing of an app's bot. */
async function cannotWrite({ pass }: Passage, account: Account): Promise<boolean> {
  return !account.bot && !hasRole(await pass.people.rights(account), "write");
}

/** A commit or an app may give only a bot's login. Its id is known once a policy names it. */
async function identifyBots({ pass: { gate } }: Passage, traces: Trace[]): Promise<void> {
  const nameless = traces.map(accountOf).filter((account) => account?.id === NO_ID) as Account[];
  const pins = nameless.length > 0 ? await loadPins(gate.db, gate.repository) : null;
  for (const account of nameless) account.id = pins?.get(account.login.toLowerCase()) ?? NO_ID;
}

/** Marks the pushes that are updates, where that matters, and adds the traces of the rest. */
async function tracePushes(
  passage: Passage,
  traces: Trace[],
  pushes: Push[],
  commits: Map<Oid, Commit>,
): Promise<void> {
  const {
    pass,
    live,
    heads,
    hearing: { proposal: state },
  } = passage;
  const { policy } = pass.inForce;
  const atWork = state.agent ?? state.author;
  for (const push of pushes) {
    const { by } = push;
    const suspect = by === null || (isAgent(by, policy) && by.id !== atWork?.id);
    if (suspect && !onlyAdds(push, commits) && (await isUpdate(pass.gate, heads, push))) {
      push.update = true;
      continue;
    }
    addTraces(traces, [by ? { kind: "push", agent: by } : { kind: "unattributed-push" }]);
    // Anyone whom its owner lets in can push to a fork, and its owner can go on after losing access here.
    const stranger = by && isFromFork(live) && policy.outsiders !== "pass" && !isGoverned(passage, traces);
    if (stranger && (await cannotWrite(passage, by)) && !(await isUpdate(pass.gate, heads, push)))
      addTraces(traces, [{ kind: "outsider", account: by }]);
  }
}

/** Reads what only shows outside the pull request: the app that opened it, and the pushes to other branches. */
async function lookAround(
  passage: Passage,
  provenance: Provenance,
  own: Push[],
  commits: Map<Oid, Commit>,
): Promise<Omit<Search, "own" | "former" | "claimed">> {
  const {
    pass,
    live,
    hearing: { proposal: state },
  } = passage;
  const { github } = pass.gate;
  const { traces, searched } = provenance;
  const fork = isFromFork(live);
  const known = searched?.base === live.base ? [searched.head] : [];
  const search = { passage, provenance, pushes: own, known, records: false };
  const worthwhile = !isSettled(passage, traces) || (fork && !provenance.outsider);
  if (!worthwhile || known.includes(live.head)) return search;

  const [app, here, there] = await Promise.all([
    searched === null && !state.author?.bot ? readOpeningApp(github, live.number) : null,
    readLatestPushes(github),
    fork ? readForkPushes(github, live) : [],
  ]);
  provenance.searched = { head: live.head, base: live.base };
  if (app) addTraces(traces, [{ kind: "app", agent: app }]);
  if (there === null) {
    addTraces(traces, [{ kind: "unattributed-push" }]);
    state.unattributed = true;
  }
  const mine = new Map(own.map((push) => [pushKey(push), push]));
  const once = (push: Push): Push => mine.get(pushKey(push)) ?? push;
  const listed = [...here, ...(there ?? [])].map(once);
  // A push of which there is no record has no time, and must take no commit from one that has.
  const pushes = [...new Set([...listed, ...own])].sort(
    (a, b) => (a.at || Number.MAX_VALUE) - (b.at || Number.MAX_VALUE),
  );
  const settled = [live.base, live.defaultBranch.name].map((branch) => `refs/heads/${branch}`);
  const aside = here.filter(({ ref, after }) => !settled.includes(ref) && !commits.has(after)).map(once);
  await recordUndelivered(pass.gate, pass.inForce.policy, live.defaultBranch.tip, aside, pushes);
  return { ...search, pushes, records: fork };
}
