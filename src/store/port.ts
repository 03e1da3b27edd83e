import type { KnownParts } from "../core/action/parts.ts";
import { type Bound, bind } from "../core/bind.ts";
import type { Digest } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import type { Notice } from "../core/thread/notice.ts";
import { loadCheck, loadOverwrites, loadPublications } from "./checks.ts";
import { answersTo, loadBookmark, loadReplies, loadStatusComment, ownersOf, unsentAnswers } from "./comments.ts";
import { type Delivery, pendingDeliveries } from "./deliveries.ts";
import { loadExecutions, loadFiled } from "./executions.ts";
import { loadDocument } from "./ledger/documents.ts";
import { readChainHead, readLedger } from "./ledger/ledger.ts";
import { loadMark } from "./marks.ts";
import { overtakenBy } from "./moved.ts";
import {
  acceptedLogins,
  activeObjectives,
  hasOffers,
  linkingJobs,
  loadLinks,
  loadObjective,
  loadOffers,
} from "./objectives.ts";
import {
  approvedProposals,
  loadExecution,
  loadProposal,
  loadPullRequest,
  openProposals,
  openPullRequestsInto,
  openThreads,
  threadJobOf,
  useHolders,
} from "./proposals.ts";
import { commitsInDoubt, loadPushedCommits } from "./pushed-commits.ts";
import { anyInDoubt, objectivesInDoubt, waitsInDoubt } from "./queue/causes.ts";
import { anyQueued } from "./queue/queue.ts";
import { isRedacted, redactionMark } from "./redactions.ts";
import { heirsOf, loadPins, loadPolicy } from "./repositories.ts";
import { loadHints, loadRun, loadRunAnswer, unfinishedDispatches } from "./runs.ts";
import { findStandings, livePlaces, liveStandings, loadGroup } from "./standings.ts";
import type { Db } from "./tables.ts";

/** What a job may read. Each function takes the database first. */
const READS = {
  anyInDoubt,
  anyQueued,
  approvedProposals,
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
  waitsInDoubt,
};

/** These take the repository next. */
const REPOSITORY_READS = {
  acceptedLogins,
  activeObjectives,
  hasOffers,
  loadOffers,
  commitsInDoubt,
  isRedacted,
  linkingJobs,
  livePlaces,
  answersTo,
  loadBookmark,
  loadReplies,
  ownersOf,
  unsentAnswers,
  loadCheck,
  loadLinks,
  loadExecutions,
  loadFiled,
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
  objectivesInDoubt,
  openProposals,
  openPullRequestsInto,
  openThreads,
  overtakenBy,
  readChainHead,
  unfinishedDispatches,
  useHolders,
};

export type StatePort = Bound<typeof READS, [Db]> & Bound<typeof REPOSITORY_READS, [Db, number]> & OtherReads;

interface OtherReads {
  loadDocument<T>(digest: Digest, known?: KnownParts): Promise<T>;
  pendingDeliveries<N extends Notice>(job: Job): Promise<Delivery<N>[]>;
  /** Makes several reads in one transaction, so that no commit falls between them. */
  together<T>(read: (state: StatePort) => Promise<T>): Promise<T>;
}

export function statePort(db: Db, repository: number, makeRoom?: () => Promise<void>): StatePort {
  const others: OtherReads = {
    loadDocument: (digest, known) => loadDocument(db, digest, known, makeRoom),
    pendingDeliveries: (job) => pendingDeliveries(db, job),
    together: (read) => db.transaction().execute((transaction) => read(statePort(transaction, repository))),
  };
  return bind(READS, [db], bind(REPOSITORY_READS, [db, repository], others));
}
