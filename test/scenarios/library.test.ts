import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import {
  type ClientOptions,
  createClient,
  digest,
  InvalidPolicy,
  Outage,
  parsePolicy,
  Refusal,
  Timeout,
} from "../../src/index.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { checkOut, cliEnv, dropRules, offeredLines, runAsAgent, setStage } from "../support/executions.ts";
import { throughProxy } from "../support/through-proxy.ts";
import { approvedProposal, expectCheck, POLICY, story, type World } from "../support/world.ts";

const DROP = { kind: "tool", name: "db.drop", arguments: { table: "tmp" } } as const;

function clientIn(world: World, options: ClientOptions = {}) {
  const env = { ...cliEnv(world), ...options.env };
  return createClient({ cwd: tempFolder(), timeout: 0, publish: true, ...options, env });
}

/** Proposes the call, and gives the thread and lines with which it is left waiting. */
async function leaveWaiting(world: World, options: ClientOptions = {}) {
  const error: Timeout = await clientIn(world, options)
    .authorize(DROP)
    .catch((caught) => caught);
  expect(error).toBeInstanceOf(Timeout);
  const thread = world.actions.issue(Number(/\/(?:issues|pull)\/(\d+)/.exec(error.url ?? "")?.[1]));
  return { error, thread, lines: error.lines.join("\n") };
}

async function issuesIn({ maintainer }: World) {
  return maintainer.send<{ number: number; body: string; state: string }[]>("GET", "/issues?state=all");
}

story(
  "a session's later callers find its issue and its proposal, add no comment, and one claims it",
  async ({ world }) => {
    const session = { session: "test:1" };
    const { error, thread, lines } = await leaveWaiting(world, session);
    expect(error).toMatchObject({
      digest: digest({ ...DROP, ...session }),
      reasons: expect.arrayContaining(["approval-needed"]),
    });
    expect((await leaveWaiting(world, session)).lines).toBe(lines);
    const proposals = async () =>
      (await thread.comments()).filter(({ body }) => body.startsWith("/countersign propose"));
    expect(await proposals()).toHaveLength(1);

    await world.reviewer.comment(thread, lines);
    const other = await leaveWaiting(world, { session: "test:2" });
    expect(other.thread.number).not.toBe(thread.number);
    const both = await Promise.allSettled([1, 2].map(() => clientIn(world, session).authorize(DROP)));
    expect(both.flatMap((one) => (one.status === "fulfilled" ? one.value.digest : []))).toEqual([error.digest]);
  },
);

story("callers that race, and lose GitHub's answer, open one issue", async ({ world }) => {
  let lost = 0;
  const env = await throughProxy(world, async ({ method, url }, forward) => {
    const answer = await forward();
    return method === "POST" && url.endsWith("/issues") && lost++ === 0 ? null : answer;
  });
  await Promise.all([1, 2, 3].map(() => leaveWaiting(world, { env })));
  expect([lost, (await issuesIn(world)).length]).toEqual([1, 1]);
});

story("a caller on another machine opens the same issue just before, and both use that one", async ({ world }) => {
  const env = await throughProxy(world, async ({ method, url }, forward) => {
    if (method === "POST" && url.endsWith("/issues")) await forward();
    return forward();
  });
  const { thread } = await leaveWaiting(world, { env });
  expect(await issuesIn(world)).toMatchObject([{ state: "closed" }, { state: "open", number: thread.number }]);
});

story("an issue that is closed, copied or edited to look like the session's is not used", async ({ world }) => {
  const { agent, maintainer, outsider } = world;
  const { thread } = await leaveWaiting(world);
  const body = (await issuesIn(world))[0]?.body ?? "";
  await maintainer.editIssue(thread, { state: "closed" });
  await outsider.openIssue(body);
  const edited = await agent.openIssue("Something else.");
  await maintainer.editIssue(edited, { body });
  expect((await leaveWaiting(world)).thread.number).toBeGreaterThan(edited.number);
});

story("closing the session's issue sheds no denial, also once the default branch has moved", async ({ world }) => {
  const { thread } = await leaveWaiting(world);
  await world.reviewer.comment(thread, "/deny not that table");
  await world.agent.editIssue(thread, { state: "closed" });
  await dropRules(world);
  await world.maintainer.push("main", { "README.md": "# Moved\n" });
  const refusal: Refusal = await clientIn(world)
    .authorize(DROP)
    .catch((caught) => caught);
  expect(refusal).toMatchObject({ name: "Refusal", message: expect.stringContaining("not that table") });
  await world.reviewer.comment(world.actions.issue(thread.number + 1), refusal.lines.join("\n"));
  await expect(clientIn(world).authorize(DROP)).resolves.toMatchObject({ digest: refusal.digest });
});

story("a caller is told of a takeover that came before it saw the App's answer", async ({ world }) => {
  const { number: issue } = await world.maintainer.openIssue("Calls.");
  const env = await throughProxy(world, async ({ body }, forward) => {
    const answer = await forward();
    if (body.includes("/countersign propose")) await leaveWaiting(world, { issue, env: cliEnv(world, "maintainer") });
    return answer;
  });
  await expect(clientIn(world, { issue, env }).authorize(DROP)).rejects.toThrow("Propose it again.");
});

story("a call goes to the branch's pull request, and leaves its check as it is", async ({ world }) => {
  const { pull, approved } = await approvedProposal(world);
  const cwd = checkOut(world);
  execFileSync("git", ["checkout", "--quiet", "-B", "work"], { cwd });
  const { thread, lines } = await leaveWaiting(world, { cwd });
  expect(thread.number).toBe(pull.number);
  await world.reviewer.comment(pull, lines);
  await (await clientIn(world, { cwd }).authorize(DROP)).report({ ok: false });
  await world.settle();
  expect(await pull.check()).toMatchObject({
    conclusion: "success",
    digest: approved.digest,
    revision: approved.revision,
  });

  const own = await world.maintainer.propose("mine", { "notes.md": "x" });
  expect((await leaveWaiting(world, { env: { GITHUB_HEAD_REF: "mine" } })).thread.number).toBe(own.number);
  await expectCheck(own, "success", "not-governed");
});

story("nothing is written in a public repository unless that is asked for", async ({ world }) => {
  const asking = clientIn(world, { publish: undefined }).authorize(DROP);
  await expect(asking).rejects.toThrow(/is public.*Nothing was sent.*--publish/);
  await expect(asking).rejects.toBeInstanceOf(Refusal);
  expect(await issuesIn(world)).toEqual([]);
  await world.maintainer.send("PATCH", "", { private: true });
  await leaveWaiting(world, { publish: undefined });
});

story("a wait asks only whether anything has changed, and a signal ends it", async ({ world }) => {
  const { number: issue } = await setStage(world, { "a.md": "" });
  await leaveWaiting(world, { issue, session: "s" });
  await world.settle();
  const stop = new AbortController();
  const env = await throughProxy(world, async (_, forward) => {
    const answer = await forward();
    if (answer.status === 304) setTimeout(() => stop.abort(new DOMException("", "TimeoutError")), 50);
    return answer;
  });
  const told: string[][] = [];
  const client = clientIn(world, { env, issue, session: "s", timeout: 60_000 });
  const waiting = client.authorize(DROP, { signal: stop.signal, onProgress: (_, { lines }) => told.push(lines) });
  const error = await waiting.catch((caught) => caught);
  expect([stop.signal.aborted, error.name, told]).toEqual([true, "Timeout", [error.lines]]);
  expect(error.lines.at(-1)).toMatch(/^\/approve /);
  await expect(client.authorize(DROP, { signal: AbortSignal.abort("no") })).rejects.toBe("no");
});

story("arguments that change during the wait void the approval", async ({ world }) => {
  const { thread, lines } = await leaveWaiting(world);
  await world.reviewer.comment(thread, lines);
  const call = { ...DROP, arguments: { table: "tmp" } };
  const asking = clientIn(world).authorize(call);
  call.arguments.table = "users";
  await expect(asking).rejects.toMatchObject({ name: "Refusal", reasons: ["digest-mismatch"] });
});

story(
  "the policy is the default branch's, in one request, and an invalid or unread one is an error",
  async ({ world }) => {
    let [requests, isDown] = [0, false];
    const env = await throughProxy(world, async (_, forward) => (++requests && isDown ? { status: 502 } : forward()));
    const client = clientIn(world, { env });
    await expect(client.policy()).rejects.toThrow("sees no acme/.github, which could hold its policy");
    await dropRules(world);
    const text = "calls: [{ id: reads, tools: [db.select], approvals: 0 }]\n";
    await world.maintainer.push("main", { [POLICY]: text });
    await world.agent.propose("work", { [POLICY]: "mode: observe\n" });
    expect([await client.policy(), requests]).toEqual([parsePolicy(text), 2]);
    await world.maintainer.push("main", { [POLICY]: "\nmode: off\n" });
    await expect(client.policy()).rejects.toMatchObject({ name: "InvalidPolicy", problems: [{ line: 2 }] });
    await expect(clientIn(world, { repo: "acme/none" }).policy()).rejects.toThrow("finds no repository acme/none");
    isDown = true;
    await expect(client.policy()).rejects.toBeInstanceOf(Outage);
  },
);

story("an organization's policy is in force only while its branch is guarded", async ({ world }) => {
  const text = "calls: [{ id: all, tools: ['**'], approvals: 0 }]\n";
  for (const name of ["app", ".github"])
    await world.sandbox.addRepository(`other/${name}`, { [name === "app" ? "a" : POLICY]: text });
  const client = clientIn(world, { repo: "other/app" });
  expect(await client.policy()).toEqual(parsePolicy(text));
  await dropRules(await world.castIn("other/.github"));
  await expect(client.policy()).rejects.toBeInstanceOf(InvalidPolicy);
});

story(
  "exec finds its proposal again with no --issue, and keeps the exit code that it cannot record",
  async ({ world }) => {
    const reported: string[] = [];
    const env = await throughProxy(world, async ({ body }, forward) =>
      body.includes("/countersign done") && reported.push(body) ? { status: 403, body: {} } : forward(),
    );
    const [cwd, HOME] = [checkOut(world), tempFolder()];
    const exec = () => runAsAgent(world, ["exec", "--timeout", "0", "--", "sh", "-c", "exit 7"], cwd, { ...env, HOME });
    const first = exec();
    const lines = await offeredLines(first, "stderr");
    await first.finished;
    await world.reviewer.comment(world.actions.issue(1), lines);
    expect(await exec().finished).toMatchObject({ status: 7, stderr: expect.stringContaining("was not recorded") });
    expect(reported).toEqual([expect.stringMatching(/done [0-9a-f]{64} [0-9a-f]{32} exit=7"/)]);
  },
);
