import { breathe } from "../../changes/turns.ts";
import type { Action } from "../../core/action/action.ts";
import { pullRequestAction } from "../../core/action/pull-request-action.ts";
import { hasJob } from "../../core/action/workflow.ts";
import { digest } from "../../core/digest.ts";
import type { Account, Digest, Oid } from "../../core/ids.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import { exclusion, type Requirement } from "../../core/policy/approver.ts";
import type { Contract } from "../../core/policy/contract.ts";
import type { Branch, PolicyInForce } from "../../core/policy/in-force.ts";
import { withObserving } from "../../core/policy/layers.ts";
import { wholeFileProblem } from "../../core/policy/parse-policy.ts";
import { isSameChange } from "../../core/provenance/updates.ts";
import type {
  Context,
  DraftContext,
  ExecutionContext,
  IssueText,
  PullRequestContext,
} from "../../core/thread/input.ts";
import { draftDigest } from "../../core/thread/objective.ts";
import { type Execution, isExecutionId, isPending } from "../../core/thread/state.ts";
import { type ProofLookups, proofsAt } from "../../core/verdict/proofs.ts";
import { deriveDraft } from "../../markdown/derive-draft.ts";
import { fitsWhole } from "../../markdown/render-arguments.ts";
import { renderDraft } from "../../markdown/render-draft.ts";
import { longWork, lookup } from "../lookups.ts";
import { readOwnerSets } from "../policy/owners-file.ts";
import { type People, readOwners } from "../policy/people.ts";
import type { LiveIssue, Ports, Posts } from "../ports.ts";
import { type PullPorts, proveCarried, provePush } from "../provenance/heads.ts";
import { readDispatchAction } from "../runs/read-workflow.ts";
import type { Conversation } from "./conversation.ts";
import { defaultBranchLookups } from "./default-branch.ts";
import { readBeforeTicks } from "./ticks.ts";

/** What a pass has read of its thread before it starts. */
export interface Scene {
  job: ThreadJob;
  inForce: PolicyInForce;
  people: People;
  live: Posts & { url: string; repositoryUrl: string; defaultBranch: Branch | null };
  /** For a pull request. */
  pull?: Pick<PullRequestContext, "atMerge"> & { ports: PullPorts };
  issue?: Pick<LiveIssue, "issue" | "author">;
}

/** What a pass has of its own. `documents` are those that it has made so far. */
export interface Working {
  conversation: Conversation;
  documents: Map<Digest, object>;
  executions: Execution[];
  filed: number;
}

/** Answers the core's questions through the ports, each at most once. */
export async function lookupsFor(ports: Ports, scene: Scene, working: Working): Promise<Omit<Context, "now">> {
  const { github, state } = ports;
  const { conversation, documents, executions } = working;
  const { job, inForce, people, pull } = scene;
  const { defaultBranch } = scene.live;
  const remembered = new Map<string, unknown>();
  const stored = lookup((name: Digest): Promise<Action> => pull?.ports.heads.action(name) ?? state.loadDocument(name));
  const publications = lookup(state.loadPublications);
  const proofs: ProofLookups = {
    checkRuns: lookup(github.readCheckRuns),
    runs: lookup(github.readCommitRuns),
    jobChecks: lookup(github.readJobChecks),
    haveJob: lookup(async (commit, paths, check) => {
      const answers: ReturnType<typeof hasJob>[] = [];
      for (const text of await github.readWorkflowTexts(commit, paths)) {
        await breathe();
        answers.push(text === null ? "maybe" : hasJob(text, check));
      }
      return answers;
    }),
  };
  const issues = lookup(github.readIssueText);
  // Nearly every input asks for these, and no rule should run again for each execution.
  for (const { id, digest } of executions.filter(isPending))
    await Promise.all([stored.load(digest as Digest), publications.load(id)]);
  return {
    ...inForce,
    defaultBranch,
    publications,
    remember<T>(key: string, compute: () => T): T {
      if (!remembered.has(key)) remembered.set(key, compute());
      return remembered.get(key) as T;
    },
    workOut: longWork(),
    action: (name) => (documents.get(name) as Action | undefined) ?? stored(name),
    contract: lookup(async (name) => (documents.get(name) ?? (await state.loadDocument(name))) as Contract),
    rights: lookup(
      (account: Account, requirements: Requirement[] = []) => people.rights(account, requirements),
      ({ id }, requirements = []) => [id, ...requirements.flatMap(({ pool }) => pool.teams)].join(),
    ),
    owners: lookup(async (paths, parties, of, policy) => {
      // The ref that is dispatched may be the agent's own, with owners of its choosing.
      const branch = of === "execution" ? defaultBranch : pull?.ports.heads.base;
      const sets = branch ? await readOwnerSets(github, branch.tip, paths) : [];
      return readOwners(people, sets, (account) => exclusion(account, policy, parties) === null);
    }),
    intact: (comment) => conversation.intact(comment),
    proofs: (...question) => proofsAt(proofs, ...question),
    moment: lookup(state.loadMark),
    holders: lookup(state.useHolders),
    objective: lookup(state.loadObjective),
    issue: (number) => (scene.issue && number === job.number ? scene.issue.issue : issues(number)),
    beforeTicks: lookup(
      (issue: IssueText) => readBeforeTicks(github, issue),
      ({ number }) => String(number),
    ),
    pullRequest: pull ? pullRequestLookups(pull) : null,
    draft: scene.issue ? draftLookups(ports, scene, conversation) : null,
    runs: executionLookups(ports, scene),
  };
}

function pullRequestLookups({ ports, atMerge }: NonNullable<Scene["pull"]>): PullRequestContext {
  const { github, live, heads } = ports;
  return {
    empty: digest(pullRequestAction(live.base, [])),
    atMerge,
    requesters: lookup(() => github.readRequesters(live.number)),
    digestAt: lookup((commit) => heads.pastDigest(commit)),
    addsNothing: lookup((push) => provePush(ports, isSameChange, push)),
    carryOver: lookup((from, to) => proveCarried(ports, from, to)),
    moves: lookup((namesakes) => heads.moves(namesakes)),
  };
}

function draftLookups(ports: Ports, scene: Scene, conversation: Conversation): DraftContext {
  const { github, state } = ports;
  const { job, inForce, people, issue } = scene;
  const repository = { ...defaultBranchLookups(ports, scene.live.defaultBranch?.tip), url: scene.live.repositoryUrl };
  const drafts = new Map<string | undefined, ReturnType<typeof deriveDraft>>();
  return {
    author: issue?.author ?? null,
    offer(text, agents, scope) {
      const source = scope ? { ...text, body: scope.block } : text;
      const draft = drafts.get(scope?.block) ?? deriveDraft(source, inForce.policy, repository);
      drafts.set(scope?.block, draft);
      if ("problems" in draft) return draft;
      const how = { proposer: scope?.by, signs: Boolean(withObserving(inForce.policy).approvers.keys) };
      const shown = renderDraft(draft, draftDigest(job.repository, text, draft), text.number, agents, how);
      return shown === null ? wholeFileProblem("the draft is too long for a comment") : { terms: draft, text: shown };
    },
    offered: lookup((prefix) => state.loadOffers(job.number, prefix)),
    wasShown: lookup((text, before) => conversation.wasShown(text, before)),
    collaborator: lookup((login) => people.collaborator(login)),
    account: lookup(github.readAccount),
    progress: lookup(async () => (await state.loadLinks(job.number)).flatMap(({ progress }) => progress ?? [])),
  };
}

function executionLookups(ports: Ports, { job, live: { defaultBranch } }: Scene): ExecutionContext {
  const { github, state } = ports;
  return {
    filed: lookup((query) => state.loadFiled(job.number, query)),
    dispatch: lookup((request) => readDispatchAction(ports, request, defaultBranch?.name ?? "")),
    fits: fitsWhole,
    isRedacted: lookup(state.isRedacted),
    hasCommit: lookup(github.hasCommit),
    isOnDefaultBranch: lookup(
      async (commit) => (await github.readAncestor(commit, defaultBranch?.tip as Oid)) !== null,
    ),
    elsewhere: lookup(async (commit, name, kind) => {
      // A tool call has the same digest at every commit.
      if (kind !== "workflow_dispatch")
        return (await state.loadFiled(job.number, { digest: name, outside: true })).filter(
          (one) => one.digest === name,
        );
      const others: Execution[] = [];
      const elsewhere = { repository: job.repository, commit, outside: job.number };
      for (const { proposal, standing } of await state.findStandings(elsewhere)) {
        // A standing that is damaged shows no digest, and its execution may still have been denied.
        const candidate = isExecutionId(proposal) && (standing.shows?.digest ?? name) === name;
        const other = candidate && (await state.loadExecution(proposal));
        if (other && other.digest === name) others.push(other);
      }
      return others;
    }),
    isGranted: lookup(async (attempt) => (await state.loadRunAnswer(attempt))?.status === "granted"),
    run: lookup(github.readRun),
  };
}
