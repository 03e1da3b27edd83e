import { expect } from "vitest";
import { type Client, createClient } from "../../src/client/create-client.ts";
import { everyCall } from "../../src/core/policy/layers.ts";
import { Subject } from "../../src/core/signature/statement.ts";
import { readReport } from "../../src/core/verdict/report.ts";
import { FLOOR_CHECK } from "../../src/core/verdict/standing.ts";
import { type Ruling, Rulings } from "../../src/mcp/rulings.ts";
import type { Cast } from "../../src/sandbox/script/create-cast.ts";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { Caller } from "../support/calls.ts";
import { cost } from "../support/cost.ts";
import { cliEnv, setStage } from "../support/executions.ts";
import { newOrganization, setRuleset } from "../support/organization.ts";
import { type MadeKey, makeKey, signedComment } from "../support/ssh-keys.ts";
import { throughProxy } from "../support/through-proxy.ts";
import {
  approvedProposal,
  approveLine,
  EDIT,
  expectAccepted,
  expectCheck,
  expectRefused,
  expectShut,
  OTHER_EDIT,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const REQUIRED = "required: true\n";
const EXTENDS = "extends: organization\n";
const TWO = `${REQUIRED}approvals: { moderate: 2 }\n`;
const LAX = "approvals: { low: 0, moderate: 0, high: 0 }\ncriteria: [{ id: all, paths: ['**'] }]\n";
const FROM_FLOOR = "(from the organization's required policy)";
const MANIFEST = { "package.json": "{}\n" };

async function layered(world: World, floor: string, own?: string, files = {}): Promise<Cast> {
  const organization = await newOrganization(world, floor);
  if (own !== undefined) await world.maintainer.push("main", { [POLICY]: own, ...files });
  return organization;
}

async function signed(world: World, pull: PullRequest, key: MadeKey): Promise<string> {
  const { summary, linesToCopy } = await pull.check();
  return signedComment(key, Subject.parse(readReport(summary)?.signing), linesToCopy.split("\n"), world.now());
}

// It comes first, since it counts the approvals of the whole organization.
story("a push to the floor reaches a repository with its own policy, and voids what it bears on", async ({ world }) => {
  const organization = await layered(world, "approvals: { low: 1 }\n", "labels: false\n");
  const { pull } = await approvedProposal(world);
  const docs = await world.agent.propose("docs", { "notes.md": "a" });
  await world.reviewer.approve(docs);
  const rule = (path: string) => `${REQUIRED}risk: [{ class: moderate, paths: [${path}], approvals: 2 }]\n`;

  for (const [path, voids] of [
    ["infra", "0 approvals"],
    ["src", "1 approval"],
  ] as const) {
    await expectCheck(pull, "success", "authorized");
    const change = await organization.maintainer.propose(path, { [POLICY]: rule(path) });
    expect((await change.check()).summary).toContain(`voids ${voids} on`);
    await organization.maintainer.merge(change);
  }

  await expectCheck(pull, "failure", "revision-mismatch");
  await expectCheck(docs, "success", "authorized");
});

story.for([undefined, LAX, EXTENDS + LAX, "mode: observe\n", `trusted: ['agent[bot]']\nbranches: [other]\n`])(
  "the floor's two approvals are needed whatever the repository says: %j",
  async (own, { world }) => {
    await layered(world, TWO, own);
    const pull = await world.agent.propose("work", EDIT);
    await world.reviewer.approve(pull);
    const { summary } = await expectCheck(pull, "action_required", "approval-needed");
    expect(summary).toContain(
      `(1 of 2 given) from anyone with write permission, for a MODERATE proposal ${FROM_FLOOR}`,
    );

    await world.reviewer2.approve(pull);
    await expectCheck(pull, "success", "authorized");
  },
);

story("extends takes the organization's rules, may loosen them, and follows their edits", async ({ world }) => {
  const rule = (approvals: number) => `risk: [{ class: moderate, paths: [src], approvals: ${approvals} }]\n`;
  const organization = await layered(
    world,
    `approvals: { moderate: 3 }\n${rule(2)}`,
    `${EXTENDS}approvals: { moderate: 1 }\n`,
  );
  const pull = await world.agent.propose("work", EDIT);
  const { summary } = await pull.check();
  expect(summary).toMatch(/1 approval from .* MODERATE proposal \(from this repository's policy\)/);
  expect(summary).toMatch(/2 approvals from .* `src` \(from the organization's policy\)/);

  await organization.maintainer.push("main", { [POLICY]: rule(1) });
  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");

  await organization.maintainer.push("main", { [POLICY]: null });
  expect((await expectCheck(pull, "failure", "policy-invalid")).summary).toContain("and there is none");
  await organization.maintainer.push("main", { [POLICY]: rule(1) });
  await expectCheck(pull, "success", "authorized");
});

story("where both name approvers, each gives their own approval and their own /allow", async ({ world }) => {
  await layered(world, `${REQUIRED}approvers: { users: [reviewer] }\n`, "approvers: { users: [reviewer2] }\n");
  for (const [first, second] of [
    ["reviewer", "reviewer2"],
    ["reviewer2", "reviewer"],
  ] as const) {
    const pull = await world.agent.propose(first, MANIFEST);
    const { linesToCopy } = await pull.check();
    await world[first].comment(pull, linesToCopy);
    const { summary } = await expectCheck(pull, "action_required", "no-criterion");
    expect(summary).toContain(`1 approval from \`${second}\``);
    expect(summary).not.toContain("does not count.");

    await world[second].comment(pull, linesToCopy);
    await expectCheck(pull, "success", "authorized");
  }
});

story("the repository's approver can neither allow nor accept in the floor's place", async ({ world }) => {
  const floor = `${REQUIRED}approvers: { users: [reviewer] }\napprovals: { high: 0 }\n`;
  await layered(world, floor, "approvals: { high: 0 }\n");
  const pull = await world.agent.propose("work", MANIFEST);
  await world.maintainer.comment(pull, "/allow package.json");
  await expectCheck(pull, "action_required", "no-criterion");

  // Nor does it come to count once the repository has no policy of its own.
  await world.maintainer.push("main", { [POLICY]: null });
  await expectCheck(pull, "action_required", "no-criterion");
  await world.maintainer.push("main", { [POLICY]: LAX });
  const issue = await world.maintainer.openIssue("Change `package.json`.");
  await world.maintainer.comment(issue, "/objective");
  await expectRefused(issue, await world.maintainer.accept(issue, "@agent[bot]"), "required policy and of this");

  await world.reviewer.comment(pull, "/allow package.json");
  await expectCheck(pull, "success", "authorized");
});

story(
  "listing people as agents neither silences their denial nor lets an admin stand in for them",
  async ({ world }) => {
    const floor = `${REQUIRED}approvers: { codeowners: true }\n`;
    await layered(world, floor, "agents: { robot: { users: [reviewer] } }\n", { CODEOWNERS: "src/ @reviewer\n" });
    const owned = await world.agent.propose("owned", EDIT);
    await world.maintainer.approve(owned);
    expect((await expectShut(owned)).summary).toContain(`the code owners of \`src/limits.ts\` ${FROM_FLOOR}`);

    const other = await world.agent.propose("other", { "notes.md": "a" });
    await world.maintainer.approve(other);
    await expectCheck(other, "success", "authorized");
    await world.reviewer.comment(other, "/deny");
    await expectCheck(other, "failure", "denied");
  },
);

story(
  "an admin who is listed as an agent can still revoke, and the floor's approver end an objective",
  async ({ world }) => {
    await layered(world, REQUIRED, "approvers: { users: [reviewer] }\n");
    const issue = await world.reviewer.openIssue("Change `src/limits.ts`.");
    await world.reviewer.comment(issue, "/objective");
    await expectAccepted(issue, await world.reviewer.accept(issue, "@agent[bot]"));
    await expectAccepted(issue, await world.reviewer2.comment(issue, "/complete"));

    await world.maintainer.push("main", { [POLICY]: "agents: { robot: { users: [maintainer] } }\n" });
    const { pull } = await approvedProposal(world);
    await world.maintainer.comment(pull, "/revoke @reviewer");
    await expectCheck(pull, "action_required", "approval-needed");
  },
);

story("Request changes is a denial if the floor says so", async ({ world }) => {
  await layered(world, `${REQUIRED}approvers: { reviews: true }\n`, "approvers: { reviews: false }\n");
  const { pull } = await approvedProposal(world);

  await world.reviewer2.send("POST", `/pulls/${pull.number}/reviews`, { event: "REQUEST_CHANGES", body: "No." });

  await expectCheck(pull, "failure", "denied");
});

story("the floor's capabilities and obligations hold beside the repository's of the same name", async ({ world }) => {
  const rules = (paths: string, check: string) =>
    `agents: { robot: { users: ['agent[bot]'], may: { paths: [${paths}] } } }\nobligations: [{ id: tests, check: ${check} }]\n`;
  await layered(world, REQUIRED + rules("docs", "audit"), EXTENDS + rules("src", "test"));
  const { summary } = await expectCheck(await world.agent.propose("work", EDIT), "failure", "no-capability");

  expect(summary).toContain(`the capability of \`robot\` ${FROM_FLOOR} leaves out`);
  expect(summary).toContain(`\`tests\` ${FROM_FLOOR} needs`);
  expect(summary).toContain("`tests` (from this repository's policy) needs");
});

story("a call is held to the floor by the App, and the client reads the same in one request", async ({ world }) => {
  await newOrganization(
    world,
    `${REQUIRED}calls: [{ id: db, tools: [db.drop], deny: true }, { id: w, tools: [db.write] }]\n`,
  );
  const own = "calls: [{ id: db, tools: [db.drop], approvals: 0 }, { id: w, tools: [db.write], repeat: true }]\n";
  const issue = await setStage(world, { [POLICY]: own });
  const [drop, write] = ["db.drop", "db.write"].map((name) => new Caller(world, issue, { name, session: "s" })) as [
    Caller,
    Caller,
  ];
  expect(await drop.attempt()).toBe(false);
  expect((await drop.check()).summary).toContain(`${FROM_FLOOR} denies it`);

  const nonce = await write.propose();
  const { line } = await write.check();
  await expectRefused(issue, await world.reviewer.comment(issue, `${line} session`), "lacks `repeat: true`");
  await world.reviewer.comment(issue, line);
  expect(await write.claim(nonce)).toBe(true);

  let requests = 0;
  const env = await throughProxy(world, (_, forward) => ++requests && forward());
  const client = createClient({ env: { ...cliEnv(world), ...env } });
  const denying = everyCall(await client.policy()).filter(({ deny }) => deny);
  expect([denying.map(({ id }) => id), requests]).toEqual([["organization/db"], 1]);
});

story("the proxy passes no call by the repository's file while the App knows of a floor", async ({ world }) => {
  const own = "calls: [{ id: db, tools: [db.drop], approvals: 0 }]\n";
  const organization = await layered(world, `${REQUIRED}calls: [{ id: db, tools: [db.drop], deny: true }]\n`, own);
  const clientWith = (env = {}): Client => createClient({ env: { ...cliEnv(world), ...env } });
  const ruling = (client: Client): Promise<Ruling> => {
    const rulings = new Rulings({ policy: () => client.policy(), caller: async () => null });
    return rulings.find("db.drop").finally(() => rulings.close());
  };
  // To a token that cannot read it, GitHub answers as for a repository that does not exist.
  const blind = clientWith(
    await throughProxy(world, async (_, forward) => {
      const { body, ...answer } = await forward();
      const { data } = body as { data: object };
      return { ...answer, body: { data: { ...data, hintShared: null, maybeShared: null } } };
    }),
  );
  expect(await ruling(clientWith())).toHaveProperty("refused");
  expect(await ruling(blind)).toBe("propose");
  await expect(blind.policy()).rejects.toThrow("required policy, and this token sees no acme/.github");

  await world.unannounced(async () => {
    await world.maintainer.push("main", EDIT);
    expect(await ruling(blind), "before the App has heard of a new tip").toBe("propose");
  });

  await setRuleset(organization, { enforcement: "disabled" });
  await organization.agent.push("main", { [POLICY]: null });
  await expect(ruling(clientWith())).rejects.toMatchObject({ name: "InvalidPolicy" });

  await setRuleset(organization, { enforcement: "active" });
  await organization.maintainer.push("main", { [POLICY]: "labels: false\n" });
  expect([await ruling(clientWith()), await ruling(blind)]).toEqual(["pass", "pass"]);
  await world.maintainer.push("main", OTHER_EDIT);
  expect(await world.actions.issue(0).checksOn(world.clone.tip("main"), FLOOR_CHECK)).toEqual([]);
});

story("an agent's push costs as much under a floor as under none", async ({ world }) => {
  const organization = await layered(world, "approvals: { low: 1 }\n", "labels: false\n");
  await world.agent.propose("work", EDIT);
  const push = (text: string) => cost(world, () => world.agent.push("work", { "src/limits.ts": text }));
  await push("first");
  const without = await push("a");
  await organization.maintainer.push("main", { [POLICY]: TWO });

  expect(await push("b")).toHaveLength(without.length);
});

story("an invalid floor shuts every repository until it is repaired where it is", async ({ world }) => {
  const organization = await layered(world, REQUIRED, "labels: false\n");
  const { pull } = await approvedProposal(world);

  // A floor stays one though the line that said so is what is broken.
  await organization.maintainer.push("main", { [POLICY]: "requierd: true\n" });
  expect((await expectCheck(pull, "failure", "policy-invalid")).summary).toContain("have it repaired there");
  const escaping = await world.agent.propose("escape", { [POLICY]: LAX });
  await world.reviewer.comment(escaping, (await escaping.check()).linesToCopy);
  await expectCheck(escaping, "failure", "policy-invalid");
  await expectCheck(await world.reviewer.propose("mine", { [POLICY]: LAX }), "success", "not-governed");

  await organization.maintainer.merge(await organization.maintainer.propose("repair", { [POLICY]: REQUIRED }));
  await expectCheck(pull, "success", "authorized");
});

story("so does one that was invalid from the start", async ({ world }) => {
  await layered(world, `${REQUIRED}aprovers: {}\n`, LAX);

  await expectCheck(await world.agent.propose("work", EDIT), "failure", "policy-invalid");
});

story("a floor cannot be lifted through an unguarded branch, or by hiding its repository", async ({ world }) => {
  const organization = await layered(world, TWO, LAX);
  const pull = await world.agent.propose("work", EDIT);
  await setRuleset(organization, { enforcement: "disabled" });
  await organization.agent.push("main", { [POLICY]: null });
  const { summary } = await expectCheck(pull, "failure", "policy-invalid");
  expect(summary).toContain("countersign protect acme/.github");
  expect(summary).not.toContain("a policy of its own");

  await organization.maintainer.send("PATCH", "", { private: true });
  world.sandbox.uninstall("acme/.github");
  await world.maintainer.comment(pull, "/countersign");
  expect((await expectCheck(pull, "failure", "policy-invalid")).summary).toContain("no longer sees acme/.github");

  world.sandbox.install("acme/.github");
  await setRuleset(organization, { enforcement: "active" });
  await world.maintainer.comment(pull, "/countersign");
  await expectCheck(pull, "success", "authorized");
});

story("a floor's edit reaches the greens however its repository's name is spelled", async ({ world }) => {
  const organization = await layered(world, REQUIRED, "labels: false\n");
  const { pull } = await approvedProposal(world);
  await organization.maintainer.send("PATCH", "", { name: ".GitHub" });

  await organization.maintainer.push("main", { [POLICY]: TWO });

  await expectCheck(pull, "failure", "revision-mismatch");
});

story.for([undefined, "labels: false\n", EXTENDS])(
  "a repository that is transferred leaves its floor behind: %j",
  async (own, { world }) => {
    await layered(world, TWO, own);
    const pull = await world.agent.propose("work", own === EXTENDS ? { [POLICY]: "labels: false\n" } : EDIT);

    await world.maintainer.send("POST", "/transfer", { new_owner: "other" });

    await world.reviewer.comment(pull, (await pull.check()).linesToCopy);
    await expectCheck(pull, "success", "authorized");
  },
);

story("a repository cannot enforce a file whose own check only observes", async ({ world }) => {
  const observing = "mode: observe\n";
  const organization = await layered(world, observing, `${EXTENDS}mode: enforce\n`);
  await organization.agent.merge(await organization.agent.propose("loosen", { [POLICY]: observing + LAX }));

  const { summary } = await expectCheck(await world.agent.propose("work", EDIT), "failure", "policy-invalid");
  expect(summary).toContain("require a review");

  const parameters = {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: true,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };
  await setRuleset(organization, { rules: [{ type: "pull_request", parameters }] });
  await expectCheck(await world.agent.propose("more", OTHER_EDIT), "success", "authorized");
});

story("a .github that was renamed unheard and its successor come to rest", async ({ world }) => {
  const former = await layered(world, REQUIRED, LAX);
  await former.maintainer.push("main", { [POLICY]: TWO });
  world.sandbox.uninstall("acme/.github");
  const pull = await world.agent.propose("work", EDIT);
  const organization = await newOrganization(world);

  await organization.maintainer.push("main", { [POLICY]: `${REQUIRED}approvals: { moderate: 3 }\n` });

  expect((await expectShut(pull)).summary).toContain("3 approvals from");
});

story("the repair of a repository's invalid policy is held to the floor as it is now", async ({ world }) => {
  const organization = await layered(world, "labels: false\n", "mode: observe\n");
  await world.maintainer.push("main", { [POLICY]: REQUIRED });
  const pull = await world.agent.propose("work", EDIT);
  expect((await expectCheck(pull, "failure", "policy-invalid")).summary).toContain(
    "only the policy in the organization",
  );
  await organization.maintainer.push("main", { [POLICY]: `${REQUIRED}approvals: { critical: 2 }\n` });

  const repair = await world.agent.propose("repair", { [POLICY]: LAX });
  await world.reviewer.comment(repair, (await repair.check()).linesToCopy);
  await expectCheck(repair, "action_required", "approval-needed");
  await world.reviewer2.comment(repair, approveLine(await repair.check()));
  await expectCheck(repair, "success", "authorized");
});

story("a floor that only observes blocks nothing in a repository that enforces", async ({ world }) => {
  await layered(world, `${TWO}mode: observe\n`, "labels: false\n");

  await approvedProposal(world);
});

const [KEY, OTHER_KEY] = [makeKey(), makeKey()];
const keyed = (user: string | number, { line }: MadeKey) => `approvers: { keys: { ${user}: ["${line}"] } }\n`;

story(
  "a repository cannot give another key to someone who has one in the floor, by login or by id",
  async ({ world }) => {
    const { id } = await (
      await fetch(`${world.sandbox.api}/users/reviewer`, { headers: { authorization: "token maintainer" } })
    ).json();
    await layered(world, REQUIRED + keyed(id, KEY), keyed("reviewer", OTHER_KEY));
    const pull = await world.agent.propose("work", EDIT);

    await expectRefused(
      pull,
      await world.reviewer.comment(pull, await signed(world, pull, OTHER_KEY)),
      "does not list",
    );
    await world.reviewer.comment(pull, await signed(world, pull, KEY));
    await expectCheck(pull, "success", "authorized");
  },
);

story.for(["acme/.github", "its own"])(
  "a person's edit of keys is governed, and needs a signature: %s",
  async (where, { world }) => {
    const organization = await layered(world, REQUIRED + keyed("reviewer", KEY), "labels: false\n");
    const { maintainer, reviewer } = where === "its own" ? world : organization;
    await expectCheck(await maintainer.propose("plain", { "notes.md": "a" }), "success", "not-governed");

    const pull = await maintainer.propose("keys", { [POLICY]: keyed("reviewer", OTHER_KEY) });
    const { summary, linesToCopy } = await expectShut(pull);
    expect(summary).toContain("it changes a policy that has keys");
    await expectRefused(pull, await reviewer.comment(pull, linesToCopy), "only your signature");
    await reviewer.comment(pull, await signed(world, pull, KEY));
    await expectCheck(pull, "success", "authorized");
  },
);
