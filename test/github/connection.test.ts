import { Readable } from "node:stream";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { GitHubError } from "../../src/core/errors.ts";
import { TIMEOUT } from "../../src/core/github-site.ts";
import { createComment, readOwnComments } from "../../src/github/comments.ts";
import { Connection } from "../../src/github/connection.ts";
import { GateOctokit } from "../../src/github/gate-octokit.ts";
import { readIssueText } from "../../src/github/issues.ts";
import { queryObjects } from "../../src/github/objects.ts";
import { isTeamMember } from "../../src/github/people.ts";
import { mockGitHub, REPOSITORY } from "./mock-github.ts";

const { github, api } = mockGitHub();
const COMMENTS = `${REPOSITORY}/issues/1/comments`;
const DATE = "Tue, 03 Mar 2026 10:00:00 GMT";
const SPENT = { date: DATE, "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Date.parse(DATE) / 1000 + 90) };

describe("GraphQL answers 200", () => {
  const data = { repository: { databaseId: 1, maybeIssue: null } };
  const error = (type?: string): object => ({ type, message: "No", path: ["repository", "maybeIssue"] });

  test("and an issue that is not found is gone", async () => {
    api()
      .post("/graphql")
      .reply(200, { data, errors: [error("NOT_FOUND")] });
    expect(await readIssueText(github, 1)).toBeNull();
  });

  test.for([
    ["a field that is forbidden", { data, errors: [error("FORBIDDEN")] }],
    ["an error of no type beside a missing field", { data, errors: [error("NOT_FOUND"), error()] }],
    ["no data", { data: null }],
    ["a field left out", { data: { repository: { databaseId: 1 } } }],
    ["another repository of that name", { data: { repository: { databaseId: 2, maybeIssue: null } } }],
  ] as const)("and %s is an error, not a missing issue", async ([, reply]) => {
    api().post("/graphql").reply(200, reply);
    await expect(readIssueText(github, 1)).rejects.toMatchObject({ status: 0, pause: null });
  });

  test("and a rate limit pauses until its reset", async () => {
    api()
      .post("/graphql")
      .reply(200, { errors: [{ type: "RATE_LIMITED", message: "No" }] }, SPENT);
    await expect(readIssueText(github, 1)).rejects.toMatchObject({ status: 429, pause: 90_000 });
  });
});

test.for<[number, Record<string, string>, string, number | null]>([
  [429, { "retry-after": "7" }, "Slow down", 7000],
  [403, { "retry-after": "7" }, "Slow down", 7000],
  [403, SPENT, "Slow down", 90_000],
  [403, { ...SPENT, "x-ratelimit-reset": "1" }, "Slow down", 1000],
  [403, { ...SPENT, "x-ratelimit-remaining": "12" }, "A secondary rate limit", 60_000],
  [429, {}, "Slow down", 60_000],
  [403, { ...SPENT, "x-ratelimit-remaining": "12" }, "Not accessible", null],
])("%i with %j and %j pauses for %j", async ([status, headers, message, pause]) => {
  api().get(COMMENTS).query(true).reply(status, { message }, headers);
  await expect(readOwnComments(github, 1, 1)).rejects.toMatchObject({ pause });
});

test.for<[string, () => string | Readable]>([
  ["is empty", () => ""],
  ["ends early", () => '[{"id":'],
  ["is a proxy's page", () => "<html></html>"],
  [
    "breaks off",
    () =>
      Readable.from(
        (async function* () {
          yield "[";
          throw new Error("Connection reset");
        })(),
      ),
  ],
])("a body that %s is not an empty list", async ([, body]) => {
  api().get(COMMENTS).query(true).reply(200, body, { "content-type": "application/json" });
  await expect(readOwnComments(github, 1, 1)).rejects.toThrow(GitHubError);
});

test("a second page that fails does not leave a shorter list", async () => {
  const link = `<http://127.0.0.1:9${COMMENTS}?page=2>; rel="next"`;
  api().get(COMMENTS).query({ per_page: 100 }).reply(200, [1], { link });
  api().get(COMMENTS).query({ per_page: 100, page: 2 }).reply(500);
  const list = github.list("GET /repos/{owner}/{repo}/issues/1/comments", {}, z.array(z.number()), 5);
  await expect(list).rejects.toMatchObject({ status: 500 });
});

test("whoever GitHub Enterprise Server does not find in a team is no member", async () => {
  api()
    .get("/orgs/acme/teams/core/memberships/alice")
    .reply(404, { message: "Not Found" }, { "x-github-enterprise-version": "3.19.0" });
  expect(await isTeamMember(github, "acme/core", "alice")).toBe(false);
});

test("a request is given up once its time is over, and one that was answered leaves no timer", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const fetch = async (url: string, { signal }: { signal: AbortSignal }): Promise<Response> =>
    url.endsWith("/quick")
      ? Response.json({})
      : new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const connection = new Connection(new GateOctokit({ auth: { token: "test" }, request: { fetch } }));
  await connection.rest("GET /quick", {}, z.object({}));
  expect(vi.getTimerCount()).toBe(0);
  const slow = connection.rest("GET /slow", {}, z.object({})).catch((error: Error) => error.message);
  await vi.advanceTimersByTimeAsync(TIMEOUT);
  expect(await slow).toBe("GitHub did not answer GET /slow");
});

test("a POST that is answered with 502 is sent once", async () => {
  let sent = 0;
  api()
    .persist()
    .post(COMMENTS)
    .reply(502, () => ({ message: `Attempt ${++sent}` }));
  await expect(createComment(github, 1, "Hello")).rejects.toMatchObject({ status: 502 });
  expect(sent).toBe(1);
});

test.for([
  ["https://api.github.com", "/graphql"],
  ["https://api.example.ghe.com", "/graphql"],
  ["https://github.example.com/api/v3", "/api/graphql"],
])("beside the REST API at %s, GraphQL is at %s", async ([baseUrl = "", path]) => {
  const urls: string[] = [];
  const fetch = async (url: string): Promise<Response> => {
    urls.push(url);
    return Response.json({ data: {} });
  };
  const octokit = new GateOctokit({ baseUrl, auth: { token: "test" }, request: { fetch } });
  await new Connection(octokit).graphql("{ __typename }", {}, z.object({}));
  expect(urls).toEqual([new URL(baseUrl).origin + path]);
});

describe("a query for many objects", () => {
  const found = (...oids: string[]): object => ({
    data: { repository: { databaseId: 1, ...Object.fromEntries(oids.map((oid, at) => [`o${at}`, { oid }])) } },
  });
  const ask = (...expressions: string[]) => queryObjects(github, expressions, "{ oid }", z.object({ oid: z.string() }));

  test.for<[string, number, object]>([
    ["exceeds its resources", 200, { data: null, errors: [{ type: "RESOURCE_LIMITS_EXCEEDED", message: "No" }] }],
    ["times out", 502, { message: "No" }],
  ])("that %s is sent again in halves", async ([, status, reply]) => {
    api().post("/graphql").reply(status, reply).post("/graphql").reply(200, found("a", "b"));
    api().post("/graphql").reply(200, found("c"));
    expect(await ask("a", "b", "c")).toEqual([{ oid: "a" }, { oid: "b" }, { oid: "c" }]);
  });

  test("fails once a single object is too much, and never calls that missing", async () => {
    const errors = [{ type: "RESOURCE_LIMITS_EXCEEDED", message: "No", path: ["repository", "o0"] }];
    api()
      .post("/graphql")
      .twice()
      .reply(200, { data: { repository: { databaseId: 1, o0: null } }, errors });
    await expect(ask("a", "b")).rejects.toThrow("too large");
  });
});
