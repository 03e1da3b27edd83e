import type { Action } from "../../core/action/action.ts";
import { pullRequestAction } from "../../core/action/pull-request-action.ts";
import { hasJob } from "../../core/action/workflow.ts";
import { digest } from "../../core/digest.ts";
import type { Account } from "../../core/ids.ts";
import type { Digest } from "../../core/ids.ts";
import type { Oid } from "../../core/ids.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import type { Requirement } from "../../core/policy/approver.ts";
import type { Branch } from "../../core/policy/in-force.ts";
import type { PolicyInForce } from "../../core/policy/in-force.ts";
import { wholeFileProblem } from "../../core/policy/parse-policy.ts";
import type { Context } from "../../core/thread/input.ts";
import type { DraftContext } from "../../core/thread/input.ts";
import type { ExecutionContext } from "../../core/thread/input.ts";
import type { PullRequestContext } from "../../core/thread/input.ts";
import { draftDigest } from "../../core/thread/objective.ts";
import { type Execution } from "../../core/thread/state.ts";
import { isExecutionId } from "../../core/thread/state.ts";
import type { ProofLookups } from "../../core/verdict/proofs.ts";
import { proofsAt } from "../../core/verdict/proofs.ts";
import { deriveDraft } from "../../markdown/derive-draft.ts";
import { MAX_ARGUMENT_BYTES } from "../../markdown/render-arguments.ts";
import { renderArguments } from "../../markdown/render-arguments.ts";
import { renderDraft } from "../../markdown/render-draft.ts";
import { lookup } from "../lookups.ts";
import type { People } from "../policy/people.ts";
import { readOwners } from "../policy/read-owners.ts";
import type { LiveIssue } from "../ports.ts";
import type { Ports } from "../ports.ts";
import type { Heads } from "../provenance/heads.ts";
import { addsNothing } from "../provenance/prove-push.ts";
import { proveCarried } from "../provenance/prove-push.ts";
import { readDispatchAction } from "../runs/read-workflow.ts";
import type { Conversation } from "./conversation.ts";

/** What a pass has read of its thread before it starts. */
export interface Scene {
  job: ThreadJob;
  inForce: PolicyInForce;
  defaultBranch: Branch | null;
  people: People;
  /** For a pull request. */
  pull?: { head: Oid; base: Branch; heads: Heads; atMerge: PullRequestContext["atMerge"] };
  issue?: Pick<LiveIssue, "issue" | "author">;
}

export interface Lookups {
  context: Omit<Context, "now">;
  /** Loads what nearly every input asks about these executions, so that no rule runs again for each of them. */
  prepare(pending: Execution[]): Promise<void>;
}

/** Answers the core's questions through the ports, each at most once. `documents` are those that the pass has made so far. */
export function lookupsFor(
  ports: Ports,
  scene: Scene,
  conversation: Conversation,
  documents: Map<Digest, object>,
): Lookups {
  const { github, state } = ports;
  const { job, inForce, defaultBranch, people, pull } = scene;
  const { policy, mode, invalid } = inForce;
  const remembered = new Map<string, unknown>();
  const stored = lookup((name: Digest): Promise<Action> => pull?.heads.action(name) ?? state.loadDocument(name));
  const publications = lookup(state.loadPublications);
  const proofs: ProofLookups = {
    checkRuns: lookup(github.readCheckRuns),
    runs: lookup(github.readCommitRuns),
    jobChecks: lookup(github.readJobChecks),
    haveJob: lookup(async (commit, paths, check) =>
      (await github.readWorkflowTexts(commit, paths)).map((text) => (text === null ? "maybe" : hasJob(text, check))),
    ),
  };
  const issues = lookup(github.readIssueText);
  const context: Lookups["context"] = {
    ...{ policy, mode, invalid, defaultBranch, publications },
    remember<T>(key: string, compute: () => T): T {
      if (!remembered.has(key)) remembered.set(key, compute());
      return remembered.get(key) as T;
    },
    action: (name) => (documents.get(name) as Action | undefined) ?? stored(name),
    rights: lookup(
      (account: Account, requirements: Requirement[] = []) => people.rights(account, requirements),
      ({ id }, requirements = []) => [id, ...requirements.flatMap(({ pool }) => pool.teams)].join(),
    ),
    owners: lookup(async (paths, parties, of) => {
      // The ref that is dispatched may be the agent's own, with owners of its choosing.
      const branch = of === "execution" ? defaultBranch : pull?.base;
      return branch ? readOwners({ github, people, policy }, branch.tip, paths, parties) : [];
    }),
    intact: (comment) => conversation.intact(comment),
    proofs: (...question) => proofsAt(proofs, ...question),
    holders: lookup(state.useHolders),
    objective: lookup(state.loadObjective),
    issue: (number) => (scene.issue && number === job.number ? scene.issue.issue : issues(number)),
    pullRequest: pull ? pullRequestLookups(ports, scene, pull) : null,
    draft: scene.issue ? draftLookups(ports, scene, conversation) : null,
    runs: executionLookups(ports, scene),
  };
  const prepare = async (pending: Execution[]): Promise<void> => {
    for (const { id, digest } of pending) await Promise.all([stored.load(digest as Digest), publications.load(id)]);
  };
  return { context, prepare };
}

function pullRequestLookups(
  ports: Ports,
  { job, inForce }: Scene,
  pull: NonNullable<Scene["pull"]>,
): PullRequestContext {
  const { head, base, heads, atMerge } = pull;
  return {
    empty: digest(pullRequestAction(base.name, [])),
    atMerge,
    requesters: lookup(() => ports.github.readRequesters(job.number)),
    digestAt: lookup((commit) => heads.pastDigest(commit)),
    addsNothing: lookup((push) => addsNothing(ports, heads, push)),
    carryOver: lookup((from, to) => proveCarried(ports, heads, { head, from, to }, inForce.policy)),
  };
}

function draftLookups(
  { github, state }: Ports,
  { job, inForce, people, issue }: Scene,
  conversation: Conversation,
): DraftContext {
  let draft: ReturnType<typeof deriveDraft> | undefined;
  return {
    author: issue?.author ?? null,
    offer(text, agents) {
      draft ??= deriveDraft(text.body, inForce.policy);
      if ("problems" in draft) return draft;
      const shown = renderDraft(draft, draftDigest(job.repository, text, draft), text.number, agents);
      return shown === null ? wholeFileProblem("the draft is too long for a comment") : { terms: draft, text: shown };
    },
    wasShown: lookup((text, before) => conversation.wasShown(text, before)),
    collaborator: lookup((login) => people.collaborator(login)),
    account: lookup(github.readAccount),
    progress: lookup(async () => (await state.loadLinks(job.number)).flatMap(({ progress }) => progress ?? [])),
  };
}

function executionLookups(ports: Ports, { job, defaultBranch }: Scene): ExecutionContext {
  const { github, state } = ports;
  return {
    dispatch: lookup((request) => readDispatchAction(ports, request, defaultBranch?.name ?? "")),
    fits: (action) => Buffer.byteLength(renderArguments(action)) <= MAX_ARGUMENT_BYTES,
    isRedacted: lookup(state.isRedacted),
    hasCommit: lookup(github.hasCommit),
    isOnDefaultBranch: lookup(
      async (commit) => (await github.readAncestor(commit, defaultBranch?.tip as Oid)) !== null,
    ),
    elsewhere: lookup(async (commit, name) => {
      const others: Execution[] = [];
      for (const { number, proposal, standing } of await state.findStandings({ repository: job.repository, commit })) {
        // A standing that is damaged shows no digest, and its execution may still have been denied.
        const candidate = isExecutionId(proposal) && (standing.shows?.digest ?? name) === name;
        const other = number !== job.number && candidate && (await state.loadExecution(proposal));
        if (other && other.digest === name) others.push(other);
      }
      return others;
    }),
    isGranted: lookup(async (attempt) => (await state.loadRunAnswer(attempt))?.status === "granted"),
    run: lookup(github.readRun),
  };
}
