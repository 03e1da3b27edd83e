import { buildSchema, type GraphQLNamedType, isSpecifiedScalarType, isUnionType } from "graphql";
import { expect, test } from "vitest";
import { SCHEMA } from "../../src/sandbox/graphql/schema.ts";
import { publishedGraphqlSchema } from "../support/github-schemas.ts";
import { type Json, openSandbox } from "./open-sandbox.ts";

const inRepository = (fields: string): string => `{ repository(owner: "acme", name: "app") { ${fields} } }`;

function declarations(type: GraphQLNamedType & Json): string[] {
  return [
    `${type.constructor.name} ${type.name}`,
    ...Object.values<Json>(type.getFields?.() ?? {}).flatMap((field) => [
      `${type.name}.${field.name}: ${field.type}`,
      ...(field.args ?? []).map((argument: Json) => `${type.name}.${field.name}(${argument.name}: ${argument.type})`),
    ]),
    ...(type.getValues?.() ?? []).map((value: Json) => `${type.name}.${value.name}`),
    ...(type.getInterfaces?.() ?? []).map((parent: Json) => `${type.name} implements ${parent}`),
    ...(isUnionType(type) ? type.getTypes() : []).map((member) => `${type.name} includes ${member}`),
  ];
}

test("every type, field, argument and nullability is in GitHub's published schema", () => {
  const published = new Set(Object.values(publishedGraphqlSchema().getTypeMap()).flatMap(declarations));
  const types = Object.values(buildSchema(SCHEMA).getTypeMap());
  const own = types.filter((type) => !type.name.startsWith("__") && !isSpecifiedScalarType(type)).flatMap(declarations);
  expect(own.length).toBeGreaterThan(300);
  expect(own.filter((declaration) => !published.has(declaration))).toEqual([]);
});

test("a pull request reads with its live base, its thread, its timeline and its checks", async () => {
  const { propose, advanceMain, ok, graphql, app } = await openSandbox();
  const pull = await propose("topic", { "a.txt": "one\n" });
  const base = await advanceMain({ "b.txt": "base\n" });
  const comment = await ok("reviewer", "POST issues/1/comments", { body: "one" });
  await ok("agent[bot]", `PATCH issues/comments/${comment.id}`, { body: "two" });
  const review = await ok("reviewer", "POST pulls/1/reviews", { event: "COMMENT", body: "hm" });
  await graphql("mutation($id: ID!) { addReaction(input: { subjectId: $id, content: EYES }) { clientMutationId } }", {
    id: review.node_id,
  });
  for (const conclusion of ["failure", "success"]) {
    await ok("ci[bot]", "POST check-runs", { name: "test", head_sha: pull.head.sha, conclusion });
  }
  await ok(app, "POST check-runs", { name: "other", head_sha: pull.head.sha });

  const { data, errors } = await graphql(
    inRepository(`pullRequest(number: 1) {
      state baseRefOid baseRef { prefix name target { oid } } author { __typename login }
      comments(first: 10) { nodes { fullDatabaseId body lastEditedAt editor { login } } }
      reviews(first: 10) { nodes { state lastEditedAt reactions(first: 1) { nodes { content } } } }
      commits(last: 1) { nodes { commit {
        associatedPullRequests(first: 5) { nodes { number } }
        checkSuites(first: 5, filterBy: { appId: 15368 }) { nodes {
          checkRuns(last: 5, filterBy: { checkType: LATEST }) { nodes { conclusion } } } } } } } }`),
  );
  expect(errors).toBeUndefined();
  expect(data.repository.pullRequest).toMatchObject({
    state: "OPEN",
    baseRefOid: pull.base.sha,
    baseRef: { prefix: "refs/heads/", name: "main", target: { oid: base } },
    author: { __typename: "Bot", login: "agent" },
    comments: {
      nodes: [{ fullDatabaseId: String(comment.id), lastEditedAt: expect.any(String), editor: { login: "agent" } }],
    },
    reviews: { nodes: [{ state: "COMMENTED", lastEditedAt: null, reactions: { nodes: [{ content: "EYES" }] } }] },
  });
  expect(data.repository.pullRequest.commits.nodes[0].commit).toEqual({
    associatedPullRequests: { nodes: [{ number: 1 }] },
    checkSuites: { nodes: [{ checkRuns: { nodes: [{ conclusion: "SUCCESS" }] } }] },
  });

  for (const state of ["closed", "open"]) await ok("reviewer", "PATCH pulls/1", { state });
  const timeline = await graphql(`{ node(id: "${pull.node_id}") { ... on PullRequest {
    timelineItems(itemTypes: [REOPENED_EVENT], last: 5) { nodes { ... on ReopenedEvent { actor { login } } } } } } }`);
  expect(timeline.data.node.timelineItems.nodes).toEqual([{ actor: { login: "reviewer" } }]);
});

test("what is missing gives partial data, and a connection needs a bound of at most 100", async () => {
  const { graphql } = await openSandbox();
  expect(
    await graphql(inRepository(`name pullRequest(number: 9) { id } object(expression: "main:none") { oid }`)),
  ).toMatchObject({
    data: { repository: { name: "app", pullRequest: null, object: null } },
    errors: [{ type: "NOT_FOUND", path: ["repository", "pullRequest"] }],
  });
  const errorOf = async (query: string): Promise<string> => (await graphql(query)).errors[0].type;
  expect(await errorOf(`{ repository(owner: "acme", name: "none") { id } }`)).toBe("NOT_FOUND");
  expect(await errorOf(inRepository("pullRequests { nodes { id } }"))).toBe("MISSING_PAGINATION_BOUNDARIES");
  expect(await errorOf(inRepository("pullRequests(first: 101) { nodes { id } }"))).toBe("EXCESSIVE_PAGINATION");
});

test("a cursor outlives the deletion of its comment", async () => {
  const { ok, graphql } = await openSandbox();
  await ok("reviewer", "POST issues", { title: "Task" });
  for (const body of ["a", "b", "c"]) await ok("reviewer", "POST issues/1/comments", { body });
  const page = async (range: string): Promise<Json> => {
    const fields = "nodes { databaseId body } pageInfo { hasNextPage hasPreviousPage endCursor }";
    return (await graphql(inRepository(`issue(number: 1) { comments(${range}) { ${fields} } }`))).data.repository.issue
      .comments;
  };
  expect(await page("last: 1")).toMatchObject({ nodes: [{ body: "c" }], pageInfo: { hasPreviousPage: true } });
  const first = await page("first: 1");
  await ok("reviewer", `DELETE issues/comments/${first.nodes[0].databaseId}`);
  expect(await page(`first: 5, after: "${first.pageInfo.endCursor}"`)).toMatchObject({
    nodes: [{ body: "b" }, { body: "c" }],
    pageInfo: { hasNextPage: false },
  });
});

test("a blob's text is cut at 512 KB, and a binary blob has none", async () => {
  const { advanceMain, graphql } = await openSandbox();
  await advanceMain({ big: "x".repeat(600_000), binary: "a\0b" });
  const blob = (path: string): string =>
    `${path}: object(expression: "HEAD:${path}") { ... on Blob { byteSize isBinary isTruncated text } }`;
  const { big, binary } = (await graphql(inRepository(blob("big") + blob("binary")))).data.repository;
  expect([big.byteSize, big.isTruncated, big.text.length]).toEqual([600_000, true, 512 * 1024]);
  expect(binary).toMatchObject({ isBinary: true, text: null });
});

test("a ref is compared with a branch or a commit, whose authors are matched to accounts", async () => {
  const { propose, commit, push, advanceMain, graphql } = await openSandbox();
  const first = (await propose("topic", { "a.txt": "one" })).head.sha;
  const head = await commit({ "a.txt": "two" });
  await push("agent[bot]", "topic");
  const base = await advanceMain({ "b.txt": "base" });
  const compare = (headRef: string, page: string): Promise<Json> =>
    graphql(
      inRepository(`defaultBranchRef { compare(headRef: "${headRef}") {
        status aheadBy behindBy baseTarget { oid } headTarget { oid }
        commits(${page}) { pageInfo { endCursor } nodes { oid author { name user { login databaseId } } } } } }`),
    );
  const comparison = (await compare("topic", "first: 1")).data.repository.defaultBranchRef.compare;
  expect(comparison).toMatchObject({
    ...{ status: "DIVERGED", aheadBy: 2, behindBy: 1, baseTarget: { oid: base }, headTarget: { oid: head } },
    commits: { nodes: [{ oid: first, author: { name: "Agent", user: { login: "agent[bot]", databaseId: 2001 } } }] },
  });
  const rest = await compare(head, `first: 9, after: "${comparison.commits.pageInfo.endCursor}"`);
  expect(rest.data.repository.defaultBranchRef.compare.commits.nodes).toMatchObject([{ oid: head }]);
  expect((await compare("none", "first: 1")).errors[0].type).toBe("NOT_FOUND");
});

test("collaborators are the people with a role, and a reader cannot list them", async () => {
  const { ok, graphql } = await openSandbox();
  await ok("maintainer", "PUT collaborators/reviewer", { permission: "maintain" });
  await ok("maintainer", "DELETE collaborators/reviewer2");
  const query = (login: string): string =>
    inRepository(`collaborators(login: "${login}", first: 1) { edges { permission node { databaseId } } }`);
  const edgesOf = async (login: string): Promise<Json> =>
    (await graphql(query(login))).data.repository.collaborators.edges;
  expect(await edgesOf("Reviewer")).toEqual([{ permission: "MAINTAIN", node: { databaseId: 1002 } }]);
  for (const login of ["reviewer2", "outsider", "agent[bot]"]) expect(await edgesOf(login)).toEqual([]);
  expect((await ok("outsider", "POST /graphql", { query: query("reviewer") })).errors[0].type).toBe("FORBIDDEN");
});

test("a draft is marked ready and converted back", async () => {
  const { propose, ok, events } = await openSandbox();
  const { node_id } = await propose("topic", { "a.txt": "one" }, { draft: true });
  const mutate = (token: string, name: string): Promise<Json> =>
    ok(token, "POST /graphql", {
      query: `mutation { result: ${name}(input: { pullRequestId: "${node_id}" }) { pullRequest { isDraft } } }`,
    });
  events();
  expect((await mutate("outsider", "markPullRequestReadyForReview")).errors[0].type).toBe("FORBIDDEN");
  expect((await mutate("agent[bot]", "markPullRequestReadyForReview")).data.result.pullRequest.isDraft).toBe(false);
  expect((await mutate("reviewer", "convertPullRequestToDraft")).data.result.pullRequest.isDraft).toBe(true);
  expect(events()).toEqual(["pull_request.ready_for_review", "pull_request.converted_to_draft"]);
});
