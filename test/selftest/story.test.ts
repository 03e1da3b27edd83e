import { expect } from "vitest";
import { appJwt, type Json } from "../sandbox/open-sandbox.ts";
import { story, type World } from "../support/world.ts";
import { type Options, type Rig, reply, type Sent, scratchRepository, underPolicy } from "./rig.ts";

const isPull = ({ method, path }: Sent): boolean => method === "POST" && path.endsWith("/pulls");
const steps = (report: string): string[] =>
  [...report.matchAll(/^(ok|FAILED|not run) +(\w+)/gm)].map(([, status, step]) => `${status} ${step}`);

story("it passes in an empty repository, leaves it tidy, and passes there again", async ({ world }) => {
  const rig = await scratchRepository(world);
  const secrets = [world.sandbox.env.WEBHOOK_SECRET, "PRIVATE KEY", "eyJ"];
  const through: Options["through"] = async ({ path }, send) => {
    const response = await send();
    if (path.endsWith("/access_tokens")) secrets.push(((await response.clone().json()) as Json).token);
    return response;
  };
  const plans: string[] = [];
  const { status, report, sent } = await rig.run({ through, confirm: async (text) => void plans.push(text) });

  expect(status, report).toBe(0);
  expect(steps(report).join()).toBe("ok setup,ok check,ok approval,ok mismatch,ok rebase,ok revoke,ok merge");
  expect(report.match(/GitHub refused the merge: Required status check "countersign" is failing/g)).toHaveLength(3);
  expect(report).toMatch(
    /^```text\ncountersign selftest 1\.2\.3, Node v.*has not met github\.com.*Result: passed.*```$/s,
  );
  for (const secret of secrets) expect(report).not.toContain(secret);
  const made = (what: string): number => sent.filter((one) => one.method === "POST" && one.path.endsWith(what)).length;
  expect(plans.join()).toContain(
    `${made("/rulesets")} rulesets, ${made("/pulls")} pull requests and ${made("/issues")} issues`,
  );
  await rig.expectTidy();

  const again = await rig.run({ hasKey: false });
  expect(again.status, again.report).toBe(0);
  expect(again.report).toMatch(/^open +Which of two check runs from one second counts\? It takes the App's key/m);
  await rig.expectTidy();
});

story.for(["merge_commit", "rebase_merge"])(
  "it passes with a README, and only %s allowed",
  async (method, { world }) => {
    const off = { allow_merge_commit: false, allow_squash_merge: false, allow_rebase_merge: false };
    const rig = await scratchRepository(world, { auto_init: true, private: true, ...off, [`allow_${method}`]: true });
    const readme = await rig.api("GET contents/README.md");
    const { status, report } = await rig.run({ hasKey: false });
    expect(status, report).toBe(0);
    expect(await rig.api("GET contents/README.md")).toEqual(readme);
  },
);

story("an App that is not installed is found at once with its key, and by its silence without", async ({ world }) => {
  const rig = await scratchRepository(world);
  world.sandbox.uninstall(rig.repo);
  expect(await rig.refusal()).toContain(`App 4242 is not installed on ${rig.repo}`);
  await expectFailure(
    rig,
    { hasKey: false },
    "check",
    "App 4242 has given no verdict on #1 after 0 s. It may not be installed",
  );
});

story("an App that never answers fails the check step, and passes once it is back", async ({ world }) => {
  const rig = await scratchRepository(world);
  await world.unannounced(() => expectFailure(rig, { timeout: 300 }, "check", "has given no verdict on #1"));
  expect((await rig.run({ hasKey: false })).status).toBe(0);
});

story("the wrong App's id is told from a silent App", async ({ world }) => {
  await expectFailure(await scratchRepository(world), { appId: 7, hasKey: false }, "check", "give --app-id 4242");
});

story("an App that is always green fails", async ({ world }) => {
  const rig = await scratchRepository(world);
  const through: Options["through"] = async (request, send) => {
    const response = await send();
    if (isPull(request)) await postGreen(world, rig);
    return response;
  };
  await silently(world, () => expectFailure(rig, { through }, "check", "FALSE GREEN: the App concluded success on #1"));
});

story("an App that is green for a moment after a push fails", async ({ world }) => {
  const rig = await scratchRepository(world);
  const through: Options["through"] = async ({ method, path, body }, send) => {
    if (method === "PATCH" && path.includes("/git/refs/")) await postGreen(world, rig, body.sha);
    return send();
  };
  await expectFailure(rig, { through }, "mismatch", "FALSE GREEN");
});

story.for([
  ["/approve", "approval", "is still action_required (approval-needed) after 0 s, and not authorized"],
  ["/revoke", "revoke", "FALSE GREEN: the check on #1 is still success"],
] as const)("an App that does not hear %s fails", async ([command, step, text], { world }) => {
  const through: Options["through"] = ({ body }, send) =>
    body?.body?.startsWith(command) ? silently(world, send) : send();
  await expectFailure(await scratchRepository(world), { through }, step, text);
});

story("a ruleset that GitHub does not enforce fails", async ({ world }) => {
  const rig = await scratchRepository(world);
  const through: Options["through"] = async ({ method, path }, send) =>
    method === "POST" && path.endsWith("/rulesets") ? reply(201, {}) : send();
  await expectFailure(rig, { through }, "check", "NOT ENFORCED: GitHub merged #1 while its check was not green");
  expect((await rig.run({ hasKey: false })).status).toBe(0);
});

story("a ruleset that lets a branch merge while it is behind fails", async ({ world }) => {
  const rig = await scratchRepository(world);
  const through: Options["through"] = async ({ method, path, body }, send) => {
    if (method !== "POST" || !path.endsWith("/rulesets")) return send();
    body.rules[0].parameters.strict_required_status_checks_policy = false;
    return reply(201, await rig.api(`POST ${path}`, body));
  };
  await expectFailure(rig, { through }, "rebase", "NOT ENFORCED: GitHub merged #1 while it was behind");
});

story("a refusal for another reason proves nothing, and what GitHub says stays text", async ({ world }) => {
  const through: Options["through"] = async ({ path }, send) =>
    path.endsWith("/merge") ? reply(405, { message: "Reviews\n```\n\u001b[2Jare missing" }) : send();
  const text = "but did not name the check: Reviews ``` \\u001b[2Jare missing.";
  await expectFailure(await scratchRepository(world), { through }, "check", text);
});

story("a token that an app holds for the admin stops the run, and is not the App's failure", async ({ world }) => {
  const { status, report } = await (await scratchRepository(world)).run({ token: "maintainer+app" });
  expect(report).toContain("Result: stopped. This token is an app's that acts for you");
  expect(status).toBe(1);
});

story("a refusal of the approval is quoted, as under a policy that rules the author out", async ({ world }) => {
  const rig = await scratchRepository(world);
  await expectFailure(rig, { through: underPolicy(rig, "govern: everyone") }, "approval", "It replied: ");
});

async function expectFailure(rig: Rig, options: Options, step: string, text: string): Promise<void> {
  const { status, report } = await rig.run(options);
  expect(
    steps(report).filter((line) => line.startsWith("FAILED")),
    report,
  ).toEqual([`FAILED ${step}`]);
  expect(report).toContain(text);
  expect(report).toContain("Result: failed.");
  expect(status).toBe(2);
}

/** The real App hears nothing of what `act` does. */
function silently<T>(world: World, act: () => Promise<T>): Promise<T> {
  return world.unannounced(act, () => []);
}

async function postGreen({ sandbox }: World, { api }: Rig, sha?: string): Promise<void> {
  const { token } = await api("POST /app/installations/7001/access_tokens", {}, appJwt(sandbox));
  const head_sha = sha ?? (await api("GET pulls/1")).head.sha;
  await api("POST check-runs", { name: "countersign", head_sha, conclusion: "success" }, token);
}
