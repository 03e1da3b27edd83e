// What gh asks of the API, at its edges. test/cli/gh.test.ts runs the real one.
import { expect, test } from "vitest";
import { type Json, openSandbox } from "./open-sandbox.ts";

const inRepository = (fields: string): string => `{ repository(owner: "acme", name: "app") { ${fields} } }`;

test("the index, the version and the README are served as described", async () => {
  const { sandbox, get } = await openSandbox();
  expect((await get("/")).current_user_url).toBe(`${sandbox.api}/user`);
  expect((await get("readme")).path).toBe("README.md");
  expect((await get("/meta")).installed_version).toBe("3.21.0");
  sandbox.quirks.dispatchTakesRunDetails = false;
  expect((await get("/meta")).installed_version).toBe("3.19.0");
});

test("a pull request's diff and patch leave out what its base has gained", async () => {
  const { sandbox, propose, advanceMain, commit, push, git, graphql } = await openSandbox();
  await propose("topic", { "a.txt": "one\r\ntwo" });
  await advanceMain({ "b.txt": "base\n" });
  await git("checkout", "topic");
  await git("mv", "README.md", "LIESMICH.md");
  await git("rm", "docs/guide.md");
  await commit({});
  await push("agent[bot]", "topic");
  const as = async (format: string): Promise<string> =>
    (await fetch(`${sandbox.api}/repos/acme/app/pulls/1`, { headers: { accept: `application/vnd.${format}` } })).text();
  expect((await as("github.diff")).trim()).toBe(await git("diff", "main...topic"));
  expect((await as("github.v3.patch")).match(/^Subject: \S+ \S+/gm)).toEqual([
    "Subject: [PATCH 1/2]",
    "Subject: [PATCH 2/2]",
  ]);
  const fields = "additions deletions changedFiles commits { totalCount } files(first: 9) { nodes { changeType } }";
  expect((await graphql(inRepository(`pullRequest(number: 1) { ${fields} }`))).data.repository.pullRequest).toEqual({
    ...{ additions: 2, deletions: 3, changedFiles: 3, commits: { totalCount: 2 } },
    files: { nodes: [{ changeType: "RENAMED" }, { changeType: "ADDED" }, { changeType: "DELETED" }] },
  });
});

test("the merge state follows the App's own check, the reviews and the base", async () => {
  const { propose, advanceMain, ok, graphql, app } = await openSandbox();
  const { head } = await propose("topic", { "a.txt": "one\n" });
  const read = async (): Promise<Json> =>
    (
      await graphql(
        inRepository(`pullRequest(number: 1) { mergeable mergeStateStatus reviewDecision commits(last: 1) { nodes { commit {
          statusCheckRollup { state contexts(first: 9) { nodes { ... on CheckRun { isRequired(pullRequestNumber: 1) } } } }
        } } } }`),
      )
    ).data.repository.pullRequest;
  const check = (token: string, conclusion: string): Promise<Json> =>
    ok(token, "POST check-runs", { name: "countersign", head_sha: head.sha, conclusion });
  await check("ci[bot]", "success");
  await check(app, "success");
  await check(app, "action_required");
  const red = await read();
  expect(red).toMatchObject({ mergeable: "MERGEABLE", mergeStateStatus: "BLOCKED", reviewDecision: null });
  expect(red.commits.nodes[0].commit.statusCheckRollup).toEqual({
    state: "FAILURE",
    contexts: { nodes: [{ isRequired: false }, { isRequired: true }] },
  });
  await check(app, "success");
  expect((await read()).mergeStateStatus).toBe("CLEAN");

  await ok("maintainer", "PUT branches/main/protection", {
    ...{ required_status_checks: null, enforce_admins: false, restrictions: null },
    required_pull_request_reviews: { required_approving_review_count: 1 },
  });
  expect(await read()).toMatchObject({ mergeStateStatus: "BLOCKED", reviewDecision: "REVIEW_REQUIRED" });
  await ok("reviewer", "POST pulls/1/reviews", { event: "REQUEST_CHANGES", body: "No" });
  expect((await read()).reviewDecision).toBe("CHANGES_REQUESTED");
  await ok("reviewer", "POST pulls/1/reviews", { event: "APPROVE" });
  expect(await read()).toMatchObject({ mergeStateStatus: "CLEAN", reviewDecision: "APPROVED" });
  await advanceMain({ "a.txt": "other\n" });
  expect(await read()).toMatchObject({ mergeable: "CONFLICTING", mergeStateStatus: "DIRTY" });
});

test("a mutation is refused as its REST route would be, with the cause", async () => {
  const { sandbox, propose, ok, app, get } = await openSandbox();
  const { node_id, head, base } = await propose("topic", { "a.txt": "one\n" });
  const refusal = async (token: string, name: string, input: string): Promise<string | undefined> =>
    (await ok(token, "POST /graphql", { query: `mutation { ${name}(input: { ${input} }) { clientMutationId } }` }))
      .errors?.[0].message;
  const [pull, repo] = [`pullRequestId: "${node_id}"`, `repositoryId: "${base.repo.node_id}"`];
  const again = `${repo} title: "T" baseRefName: "main" headRefName: "topic"`;
  expect(await refusal("reviewer", "createPullRequest", again)).toContain("already exists");
  expect(await refusal("reviewer", "createIssue", `${repo} title: ""`)).toContain("blank");
  expect(await refusal("reviewer", "createIssue", `repositoryId: "${node_id}" title: "T"`)).toContain("not resolve");
  expect(await refusal("reviewer", "closeIssue", `issueId: "${node_id}"`)).toContain("not resolve");
  await ok(app, "POST check-runs", { name: "countersign", head_sha: head.sha, conclusion: "success" });
  expect(await refusal("outsider", "closePullRequest", pull)).toContain("permission");
  expect(await refusal("outsider", "mergePullRequest", pull)).toContain("permission");
  expect(await refusal("reviewer", "mergePullRequest", `${pull} expectedHeadOid: "${base.sha}"`)).toContain("modified");
  expect(await refusal("reviewer", "enablePullRequestAutoMerge", pull)).toContain("not allowed");
  expect((await get("pulls/1")).state).toBe("open");

  expect(await refusal("reviewer", "updatePullRequestBranch", `${pull} expectedHeadOid: "${base.sha}"`)).toMatch(
    /head/i,
  );
  expect(await get("pulls/1/comments")).toEqual([]);

  await ok("maintainer", "POST /_sandbox/merge-queue/enable", {});
  expect(await refusal("reviewer", "enablePullRequestAutoMerge", pull)).toBeUndefined();
  expect(sandbox.webhooks.log.map(({ event }) => event)).toContain("merge_group");
});

test("threads are listed newest first across pages, and searched", async () => {
  const { propose, ok, graphql } = await openSandbox();
  for (const title of ["Red fox", "Red hen", "Blue fox"]) await ok("reviewer", "POST issues", { title });
  await ok("reviewer", "PATCH issues/2", { state: "closed", labels: ["good first"] });
  await propose("fox", { "a.txt": "one\n" }, { body: "Fixes #3" });
  const numbers = ({ nodes }: Json): number[] => nodes.map(({ number }: Json) => number);
  const page = async (range: string): Promise<Json> => {
    const order = "orderBy: { field: CREATED_AT, direction: DESC }";
    const query = inRepository(`issues(${range}, ${order}) { nodes { number } pageInfo { endCursor } }`);
    return (await graphql(query)).data.repository.issues;
  };
  const first = await page("first: 2");
  expect([numbers(first), numbers(await page(`first: 2, after: "${first.pageInfo.endCursor}"`))]).toEqual([
    [3, 2],
    [1],
  ]);

  const search = (q: string): Promise<Json> =>
    graphql(
      `query($q: String!) { search(query: $q, type: ISSUE, first: 9) {
        nodes { ... on Issue { number state } ... on PullRequest { number } } } }`,
      { q },
    );
  for (const [query, found] of [
    ["repo:acme/app FOX", [4, 3, 1]],
    ["is:issue state:open -blue", [1]],
    ['label:"good first"', [2]],
    ["type:pr author:app/agent base:main draft:false", [4]],
    ["repo:acme/other", []],
  ] as const)
    expect(numbers((await search(query)).data.search), query).toEqual(found);
  expect((await search("milestone:one")).errors[0].message).toContain("does not implement");
  const closing = inRepository("pullRequest(number: 4) { closingIssuesReferences(first: 9) { nodes { number } } }");
  expect(numbers((await graphql(closing)).data.repository.pullRequest.closingIssuesReferences)).toEqual([3]);
});
