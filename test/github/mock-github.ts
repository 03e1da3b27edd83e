import nock from "nock";
import { afterEach, beforeEach, expect } from "vitest";
import { RepositoryConnection } from "../../src/github/connection.ts";
import { GateOctokit } from "../../src/github/gate-octokit.ts";

const ORIGIN = "http://127.0.0.1:9";

export const REPOSITORY = "/repos/acme/app";

// Importing nock makes it intercept every request, also those of the other test files in this worker.
nock.restore();

/** A connection whose every request must have been given a reply on `api()`, and whose every reply must be used. */
export function mockGitHub(): { github: RepositoryConnection; api(): nock.Scope } {
  beforeEach(() => {
    nock.activate();
    nock.disableNetConnect();
  });
  afterEach(() => {
    const unused = nock.pendingMocks();
    nock.cleanAll();
    nock.restore();
    expect(unused).toEqual([]);
  });
  const silent = { debug() {}, info() {}, warn() {}, error() {} };
  const octokit = new GateOctokit({ baseUrl: ORIGIN, auth: { token: "test" }, log: silent });
  const github = new RepositoryConnection(octokit, { id: 1, installation: 1, owner: "acme", name: "app" });
  return { github, api: () => nock(ORIGIN) };
}
