import { type Bound } from "../core/bind.ts";
import { bind } from "../core/bind.ts";
import type { Digest } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import type { Notice } from "../core/thread/notice.ts";
import { loadCheck } from "./checks.ts";
import { loadOverwrites } from "./checks.ts";
import { loadAnswers } from "./comments.ts";
import { loadStatusComment } from "./comments.ts";
import { type Delivery } from "./deliveries.ts";
import { pendingDeliveries } from "./deliveries.ts";
import { unfinishedDispatches } from "./dispatches.ts";
import { loadGroup } from "./groups.ts";
import { loadDocument } from "./ledger/documents.ts";
import { readChainHead } from "./ledger/ledger.ts";
import { readLedger } from "./ledger/ledger.ts";
import { loadMark } from "./marks.ts";
import { overtakenBy } from "./moved.ts";
import { activeObjectives } from "./objectives.ts";
import { linkingJobs } from "./objectives.ts";
import { loadLinks } from "./objectives.ts";
import { loadObjective } from "./objectives.ts";
import { countApprovals } from "./proposals.ts";
import { loadExecution } from "./proposals.ts";
import { loadExecutions } from "./proposals.ts";
import { loadProposal } from "./proposals.ts";
import { loadPullRequest } from "./proposals.ts";
import { openProposals } from "./proposals.ts";
import { openPullRequestsInto } from "./proposals.ts";
import { openThreads } from "./proposals.ts";
import { threadJobOf } from "./proposals.ts";
import { useHolders } from "./proposals.ts";
import { loadPublications } from "./checks.ts";
import { loadPushedCommits } from "./pushed-commits.ts";
import { anyQueued } from "./queue/queue.ts";
import { isRedacted } from "./redactions.ts";
import { redactionMark } from "./redactions.ts";
import { heirsOf } from "./repositories.ts";
import { loadPins } from "./repositories.ts";
import { loadPolicy } from "./repositories.ts";
import { loadRunAnswer } from "./runs.ts";
import { loadHints } from "./runs.ts";
import { loadRun } from "./runs.ts";
import { findStandings } from "./standings.ts";
import { livePlaces } from "./standings.ts";
import { liveStandings } from "./standings.ts";
import type { Db } from "./tables.ts";

/** What a job may read. Each function takes the database first. */
const READS = {
  anyQueued,
  countApprovals,
  findStandings,
  liveStandings,
  heirsOf,
  loadExecution,
  loadMark,
  loadProposal,
  loadPublications,
  loadStatusComment,
  readLedger,
  threadJobOf,
  redactionMark,
};

/** These take the repository next. */
const REPOSITORY_READS = {
  activeObjectives,
  isRedacted,
  linkingJobs,
  livePlaces,
  loadAnswers,
  loadCheck,
  loadLinks,
  loadExecutions,
  loadGroup,
  loadHints,
  loadObjective,
  loadOverwrites,
  loadRunAnswer,
  loadPins,
  loadPolicy,
  loadPullRequest,
  loadPushedCommits,
  loadRun,
  openProposals,
  openPullRequestsInto,
  openThreads,
  overtakenBy,
  readChainHead,
  unfinishedDispatches,
  useHolders,
};

export interface StatePort extends Bound<typeof READS, [Db]>, Bound<typeof REPOSITORY_READS, [Db, number]> {
  loadDocument<T>(digest: Digest): Promise<T>;
  pendingDeliveries<N extends Notice>(job: Job): Promise<Delivery<N>[]>;
  /** Makes several reads in one transaction, so that no commit falls between them. */
  together<T>(read: (state: StatePort) => Promise<T>): Promise<T>;
}

export function statePort(db: Db, repository: number): StatePort {
  return {
    ...bind(READS, db),
    ...bind(REPOSITORY_READS, db, repository),
    loadDocument: (digest) => loadDocument(db, digest),
    pendingDeliveries: (job) => pendingDeliveries(db, job),
    together: (read) => db.transaction().execute((transaction) => read(statePort(transaction, repository))),
  };
}
