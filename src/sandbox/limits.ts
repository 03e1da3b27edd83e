export type Limits = typeof GITHUB_LIMITS;

/** github.com's secondary rate limits. The sandbox enforces each only when it is set. */
export const SECONDARY_LIMITS = {
  concurrentRequests: 100,
  pointsPerMinute: 900,
  contentPerMinute: 80,
  contentPerHour: 500,
};

const OFF = Number.MAX_SAFE_INTEGER;

export const GITHUB_LIMITS = {
  treeEntries: 100_000,
  treeBytes: 7_000_000,
  blobTextBytes: 512 * 1024,
  contentsBytes: 1024 * 1024,
  compareCommits: 250,
  compareFiles: 300,
  pullCommits: 250,
  pullFiles: 3_000,
  pushCommits: 2_048,
  commentCharacters: 65_536,
  checkOutputBytes: 65_535,
  checkRunsPerName: 1_000,
  dispatchInputs: 25,
  pageSize: 100,
  /** GitHub does not say how much one query may ask for. */
  objectsPerQuery: 10_000,
  /** For each installation. GraphQL has as many again, at one point a request. */
  requestsPerHour: 15_000,
  concurrentRequests: OFF,
  /** A read costs 1, and a write or a mutation 5. */
  pointsPerMinute: OFF,
  /** This and the next count every POST, PUT, PATCH and mutation, but see the quirks. */
  contentPerMinute: OFF,
  contentPerHour: OFF,
  /** GitHub says that some routes have lower limits on content, and not how low. */
  commentsPerHour: OFF,
  webhookBytes: 25 * 1024 * 1024,
  deliveryMilliseconds: 10_000,
};
