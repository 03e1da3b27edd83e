import { createPublicKey, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { type Json, openSandbox } from "./open-sandbox.ts";

const DISPATCH = "POST actions/workflows/deploy.yml/dispatches";
const PIPELINE = `on: [push, workflow_dispatch]
jobs:
  lint: { runs-on: x }
  build: { runs-on: x }
  ship: { runs-on: x, needs: build, permissions: { id-token: write } }
`;

async function openActions(options: { now?: () => number } = {}) {
  const opened = await openSandbox(options);
  const dispatch = async (token: string, inputs: object = { target: "prod" }, ref = "main"): Promise<number> =>
    (await opened.ok(token, DISPATCH, { ref, inputs, return_run_details: true })).workflow_run_id;
  const payloadOf = (name: string): Json =>
    opened.sandbox.webhooks.log.findLast(({ event }) => event === name)?.payload;
  const events = (): string[] => opened.events().filter((name) => !name.startsWith("check_run"));
  return { ...opened, dispatch, payloadOf, events };
}

const claimsOf = (token: string): Json => JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());

test("a dispatch starts a run, whose inputs only the workflow_dispatch webhook shows", async () => {
  const { sandbox, request, get, dispatch, payloadOf, events, app } = await openActions();
  const [workflow] = (await get("actions/workflows")).workflows;
  expect(await get(`actions/workflows/${workflow.id}`)).toEqual(await get("actions/workflows/deploy.yml"));
  expect((await request(app, DISPATCH, { ref: "main", inputs: { target: "prod" } })).status).toBe(204);
  expect(payloadOf("workflow_dispatch")).toMatchObject({
    ref: "refs/heads/main",
    workflow: ".github/workflows/deploy.yml",
    inputs: { target: "prod", dry_run: "false" },
  });
  expect(events()).toEqual(["workflow_dispatch", "workflow_run.requested", "workflow_run.in_progress"]);
  const [run] = (await get("actions/runs")).workflow_runs;
  expect(run).toMatchObject({ status: "in_progress", run_attempt: 1, actor: { login: "countersign[bot]" } });
  expect(JSON.stringify(run)).not.toContain("prod");
  expect(await (await fetch(run.html_url)).text()).toContain("in_progress");
  expect(await (await fetch(`${sandbox.web}/acme/app/commit/${run.head_sha}`)).text()).toContain("<b>deploy</b>");

  Object.assign(sandbox.quirks, { dispatchWebhookHasDefaults: false, dispatchBooleansAreStrings: false });
  await dispatch("reviewer");
  expect(payloadOf("workflow_dispatch").inputs).toEqual({ target: "prod" });
  await dispatch("reviewer", { target: "prod", dry_run: "true" });
  expect(payloadOf("workflow_dispatch").inputs).toEqual({ target: "prod", dry_run: true });
});

test("a dispatch that GitHub would refuse starts nothing", async () => {
  const { request, get, propose } = await openActions();
  const { head } = await propose("topic", {
    ".github/workflows/deploy.yml": "on: push\njobs: { a: {} }\n",
    ".github/workflows/new.yml": PIPELINE,
  });
  const many = Object.fromEntries(Array.from({ length: 26 }, (_, index) => [`input${index}`, "x"]));
  for (const [ref, inputs, message] of [
    ["main", {}, /Required input 'target'/],
    ["main", { target: "moon" }, /allowed values/],
    ["main", { target: "prod", dry_run: "yes" }, /allowed values/],
    ["main", { target: "prod", constructor: "1" }, /Unexpected inputs/],
    ["main", many, /at most 25/],
    [head.sha, { target: "prod" }, /No ref found/],
    ["refs/pull/1/head", { target: "prod" }, /No ref found/],
    ["topic", {}, /trigger/],
  ] as const) {
    const answer = await request("reviewer", DISPATCH, { ref, inputs });
    expect(answer).toMatchObject({ status: 422, body: { message: expect.stringMatching(message) } });
  }
  expect((await request("reviewer", "POST actions/workflows/new.yml/dispatches", { ref: "topic" })).status).toBe(404);
  expect((await request("outsider", DISPATCH, { ref: "main", inputs: { target: "prod" } })).status).toBe(403);
  expect((await get("actions/runs")).total_count).toBe(0);
});

test("an annotated tag is an object of its own, and a run on it has the commit", async () => {
  const { git, push, get, graphql, dispatch } = await openActions();
  await git("tag", "--annotate", "--message", "First", "v1");
  await push("reviewer", "v1");
  const sha = await git("rev-parse", "HEAD");
  const { object } = await get("git/ref/tags/v1");
  expect(await get(`git/tags/${object.sha}`)).toMatchObject({ tag: "v1", object: { type: "commit", sha } });
  const { data } = await graphql(`{ repository(owner: "acme", name: "app") {
    ref(qualifiedName: "v1") { prefix target { ... on Tag { target { oid } } } } } }`);
  expect(data.repository.ref).toEqual({ prefix: "refs/tags/", target: { target: { oid: sha } } });
  const id = await dispatch("reviewer", { target: "prod" }, "v1");
  expect(await get(`actions/runs/${id}`)).toMatchObject({ head_branch: "v1", head_sha: sha });
});

test("runs are listed newest first and filtered", async () => {
  let now = Date.parse("2030-01-01T10:00:00Z");
  const { sandbox, propose, get, dispatch } = await openActions({ now: () => now });
  const { head } = await propose("topic", { "a.txt": "a" });
  const first = await dispatch("reviewer");
  sandbox.runs.finish(first, "failure");
  now += 86_400_000;
  const second = await dispatch("agent[bot]", { target: "prod" }, "topic");
  for (const [query, ids] of Object.entries({
    "event=workflow_dispatch": [second, first],
    "event=push": [],
    "actor=reviewer": [first],
    "branch=topic": [second],
    [`head_sha=${head.sha}`]: [second],
    "status=failure": [first],
    "status=in_progress": [second],
    "created=2030-01-01": [first],
    "created=>2030-01-01": [second],
    "created=>=2030-01-01T10:00:00Z": [second, first],
    "created=<2030-01-02T10:00:00Z": [first],
    "created=2030-01-02..*": [second],
  })) {
    const { workflow_runs } = await get(`actions/workflows/deploy.yml/runs?${query}`);
    expect(
      workflow_runs.map((run: Json) => run.id),
      query,
    ).toEqual(ids);
  }
});

test("a re-run keeps the id and the actor, raises the attempt, and is not announced as requested", async () => {
  const { sandbox, ok, request, get, dispatch, advanceMain, events, app } = await openActions();
  await advanceMain({ ".github/workflows/deploy.yml": PIPELINE });
  const id = await dispatch("agent[bot]", {});
  const run = `actions/runs/${id}`;
  const states = async (): Promise<string[]> =>
    (await get(`${run}/jobs`)).jobs.map((job: Json) => job.conclusion ?? job.status);
  expect((await request("reviewer", `POST ${run}/rerun`)).status).toBe(403);
  await ok(app, `POST ${run}/cancel`);
  expect((await request(app, `POST ${run}/cancel`)).status).toBe(409);
  events();

  await ok("reviewer", `POST ${run}/rerun-failed-jobs`);
  await ok("reviewer", `POST /_sandbox/runs/${id}/finish`, { conclusion: "success" });
  expect(events()).toEqual(["workflow_run.in_progress", "workflow_run.completed"]);
  expect((await request("reviewer", `POST ${run}/rerun-failed-jobs`)).status).toBe(403);
  await ok("reviewer2", `POST actions/jobs/${(await get(`${run}/jobs`)).jobs[1].id}/rerun`);
  expect(await states()).toEqual(["success", "in_progress", "in_progress"]);
  expect(await get(run)).toMatchObject({
    run_attempt: 3,
    actor: { login: "agent[bot]" },
    triggering_actor: { login: "reviewer2" },
  });
  expect((await get(`${run}/attempts/1`)).conclusion).toBe("cancelled");
  expect((await get(`${run}/jobs?filter=all`)).total_count).toBe(9);
  expect(await sandbox.runs.jobEnv(id)).not.toHaveProperty("ACTIONS_ID_TOKEN_REQUEST_URL");
  expect(await sandbox.runs.jobEnv(id, "ship")).toHaveProperty("ACTIONS_ID_TOKEN_REQUEST_URL");
});

test("a step reads its event from a file, and gets a token that the published keys verify", async () => {
  const now = Date.parse("2030-01-01T10:00:00Z");
  const { sandbox, get, dispatch } = await openActions({ now: () => now });
  const id = await dispatch("agent[bot]");
  const env = await get(`/_sandbox/runs/${id}/env`);
  expect(env).toEqual(await sandbox.runs.jobEnv(id));
  expect(env).toMatchObject({ GITHUB_RUN_ID: String(id), GITHUB_REF: "refs/heads/main", GITHUB_API_URL: sandbox.api });
  expect(JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, "utf8")).inputs).toEqual({ target: "prod", dry_run: "false" });

  const ask = (bearer: string): Promise<Response> =>
    fetch(`${env.ACTIONS_ID_TOKEN_REQUEST_URL}&audience=gate`, { headers: { authorization: `Bearer ${bearer}` } });
  const { value }: Json = await (await ask(env.ACTIONS_ID_TOKEN_REQUEST_TOKEN)).json();
  expect(claimsOf(value)).toMatchObject({
    iss: `${sandbox.web}/_services/token`,
    aud: "gate",
    sub: "repo:acme/app:environment:prod",
    exp: now / 1000 + 300,
    run_attempt: "1",
    actor_id: "2001",
    sha: env.GITHUB_SHA,
    workflow_ref: "acme/app/.github/workflows/deploy.yml@refs/heads/main",
    check_run_id: String((await get(`actions/runs/${id}/jobs`)).jobs[0].id),
  });
  const { keys } = await get((await get(`${claimsOf(value).iss}/.well-known/openid-configuration`)).jwks_uri);
  const verifies = (token: string): boolean => {
    const [header, payload, signature = ""] = token.split(".");
    const key = createPublicKey({ key: keys[0], format: "jwk" });
    return verify("sha256", Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, "base64url"));
  };
  const expired = sandbox.runs.token(id, { audience: "gate", claims: { exp: 1 } });
  expect([value, expired, sandbox.runs.token(id, { forged: true })].map(verifies)).toEqual([true, true, false]);
  expect(claimsOf(expired).exp).toBe(1);

  expect((await ask("reviewer")).status).toBe(401);
  sandbox.runs.finish(id, "success");
  expect((await ask(env.ACTIONS_ID_TOKEN_REQUEST_TOKEN)).status).toBe(401);
  await expect(sandbox.runs.jobEnv(id)).rejects.toThrow(/no step runs/);
  const fromPage = await fetch(`${sandbox.api}/_sandbox/requests`, { headers: { origin: "http://127.0.0.1:1" } });
  expect(fromPage.status).toBe(403);
});

test("a protection rule holds each attempt until its app answers", async () => {
  const { sandbox, ok, request, get, dispatch, payloadOf, events, app } = await openActions();
  const rules = "environments/prod/deployment_protection_rules";
  const rule = { integration_id: Number(sandbox.env.APP_ID) };
  await ok("maintainer", "PUT environments/prod");
  expect((await request("reviewer", `POST ${rules}`, rule)).status).toBe(403);
  await ok("maintainer", `POST ${rules}`, rule);
  expect((await ok(app, `GET ${rules}`)).total_count).toBe(1);

  const id = await dispatch("agent[bot]");
  const run = `actions/runs/${id}`;
  const callback = `POST ${payloadOf("deployment_protection_rule").deployment_callback_url}`;
  await ok(app, callback, { environment_name: "prod", comment: "Waiting for a person" });
  expect((await request("maintainer", callback, { environment_name: "prod", state: "approved" })).status).toBe(403);
  expect((await get(run)).status).toBe("waiting");
  expect(await ok(app, `GET ${run}/pending_deployments`)).toMatchObject([{ environment: { name: "prod" } }]);
  await expect(sandbox.runs.jobEnv(id)).rejects.toThrow(/waiting/);
  await ok(app, callback, { environment_name: "prod", state: "approved" });
  expect((await get(run)).status).toBe("in_progress");
  expect(await get(`${run}/approvals`)).toMatchObject([{ comment: "Waiting for a person" }, { state: "approved" }]);
  expect((await request(app, callback, { environment_name: "prod", state: "rejected" })).status).toBe(422);

  sandbox.runs.finish(id, "success");
  events();
  await ok("agent[bot]", `POST ${run}/rerun`);
  await ok(app, callback, { environment_name: "prod", state: "rejected" });
  expect(events()).toEqual(["deployment_protection_rule.requested", "workflow_run.completed"]);
  expect((await get(run)).conclusion).toBe("failure");
});

test("an environment for protected branches fails a run from any other", async () => {
  const { ok, get, propose, dispatch } = await openActions();
  const deployment_branch_policy = { protected_branches: true, custom_branch_policies: false };
  await ok("maintainer", "PUT environments/prod", { deployment_branch_policy });
  await propose("topic", { "a.txt": "a" });
  for (const ref of ["main", "topic"]) await dispatch("agent[bot]", { target: "prod" }, ref);
  expect((await get("actions/runs")).workflow_runs).toMatchObject([{ conclusion: "failure" }, { conclusion: null }]);
});

test("the App can open an issue, with labels", async () => {
  const { ok, app } = await openActions();
  const issue = await ok(app, "POST issues", { title: "Dispatch", labels: ["gate"] });
  expect(issue).toMatchObject({ user: { login: "countersign[bot]" }, labels: [{ name: "gate" }] });
});
