import { expect } from "vitest";
import { starterPolicy } from "../../src/cli/commands/policy.ts";
import { DEPLOY, UNGATED } from "../support/executions.ts";
import { doctor, editRuleset, protect, rulesets } from "../support/install.ts";
import { makeKey } from "../support/ssh-keys.ts";
import { EDIT, POLICY, story } from "../support/world.ts";

story("doctor names each malformed line and unknown owner in CODEOWNERS, once it counts", async ({ world }) => {
  const owners = "* @acme/reviewers\n/a/ @acme/renamed @reviwer\n/b/ reviewer\n/c/ @outsider\n/d/ dev@example.com\n";
  await world.maintainer.push("main", { CODEOWNERS: owners });
  expect((await doctor(world)).about("owners")).toBe("");

  await world.maintainer.push("main", {
    [POLICY]: "risk: [{ class: high, paths: [a], approvers: { codeowners: true } }]\n",
  });
  expect((await doctor(world)).about("owners").split("\n")).toEqual([
    expect.stringContaining("problem: On main: CODEOWNERS:3: `reviewer` is not `@user`"),
    expect.stringContaining("problem: On main: CODEOWNERS:2: the team `acme/renamed` does not exist"),
    expect.stringContaining("problem: On main: CODEOWNERS:2: there is no user `reviwer`"),
    expect.stringContaining("warning: On main: CODEOWNERS:5: an App cannot look up the address"),
    expect.stringContaining("warning: On main: CODEOWNERS:4: `outsider` cannot write"),
  ]);

  await world.maintainer.push("main", { CODEOWNERS: "* @acme/reviewers @reviewer\n" });
  expect((await doctor(world)).about("owners")).toMatch(/^ok/);
  await world.maintainer.push("main", { CODEOWNERS: "*a*a*a*a*b @reviewer\n" });
  expect((await doctor(world)).about("owners")).toMatch(/^problem: .*more than 3 stars/);
  await world.maintainer.push("main", { CODEOWNERS: null });
  expect((await doctor(world)).about("owners")).toMatch(/^warning: .*no CODEOWNERS file/);
});

story("doctor names the policy's teams that do not exist, and a trust in every workflow", async ({ world }) => {
  await world.maintainer.push("main", {
    [POLICY]: `approvers: { teams: [acme/reviewers, acme/renamed] }
risk: [{ class: high, paths: [a], approvers: { teams: [other/sre] } }]
trusted: [41898282, reviewer]
`,
  });
  expect((await doctor(world)).about("policy").split("\n")).toEqual([
    expect.stringMatching(/^warning: .*reviewer, who is no bot/),
    expect.stringMatching(/^problem: .*`acme\/renamed` does not exist/),
    expect.stringMatching(/^problem: .*`other\/sre` does not exist/),
    expect.stringMatching(/^warning: .*Any branch's workflow can act as/),
  ]);
});

story(
  "doctor lists the bots that the policy leaves out, with lines that take them off that list",
  async ({ world }) => {
    const { agent, agent2, maintainer, reviewer, actions } = world;
    await editRuleset(world, { enforcement: "disabled" });
    await maintainer.push("main", { [DEPLOY]: UNGATED });
    for (const by of [agent, reviewer]) await actions.dispatch(by, { target: "staging" });
    await agent2.push("main", EDIT);

    const [dispatcher = "", pusher = "", ...others] = (await doctor(world)).about("bots").split("\n");
    expect(dispatcher).toMatch(/^warning: agent\[bot\] has dispatched runs,/);
    expect(pusher).toMatch(/^warning: agent2\[bot\] has pushed to main,/);
    expect(others).toEqual([]);

    const lines = [/`(agents: .*?)`/.exec(dispatcher)?.[1], /`(trusted: .*?)`/.exec(pusher)?.[1]];
    await maintainer.push("main", { [POLICY]: lines.join("\n") });
    const { about } = await doctor(world);
    expect([about("policy"), about("bots")]).toEqual([expect.stringMatching(/^ok/), expect.stringMatching(/^ok/)]);
  },
);

story("doctor warns of a solo policy with no key, and says what a key rests on", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: starterPolicy("solo") });
  expect((await doctor(world)).about("keys")).toMatch(/^warning: .*nobody has a key.*init --solo --key FILE/);

  const { id } = await world.reviewer
    .send<{ user: { id: number } }>("POST", "/issues", { title: "Hello" })
    .then(({ user }) => user);
  const [device, file, stray] = [makeKey("sk-ssh-ed25519@openssh.com").line, makeKey().line, makeKey().line];
  const keys = `{ maintainer: ["${device}"], ${id}: ["${file}"], outsider: ["${stray}"] }`;
  await world.maintainer.push("main", { [POLICY]: `approvers: { keys: ${keys}, self: signed }\n` });
  await editRuleset(world, { bypass_actors: [{ actor_type: "RepositoryRole", actor_id: 5 }] });
  const { status, about } = await doctor(world);
  expect(about("keys").split("\n").sort()).toEqual([
    expect.stringContaining("ok: maintainer signs only with a security key"),
    expect.stringContaining("ok: reviewer is no admin"),
    expect.stringMatching(/^unchecked: maintainer is an admin.*without Administration/),
    expect.stringMatching(/^unchecked: reviewer can sign without a security key \(SHA256:.*ssh-add -c/),
    expect.stringContaining("warning: outsider has a key, and cannot write"),
  ]);
  expect(about("bypass")).toMatch(/^problem: .*the token of maintainer needs no signature.*countersign protect/);
  expect(status).toBe(2);
});

story("protect lets nobody with a key past the check, and leaves others their bypass", async ({ world }) => {
  const [admins, release] = [
    { actor_type: "RepositoryRole", actor_id: 5 },
    { actor_type: "Integration", actor_id: 15368 },
  ];
  await editRuleset(world, { bypass_actors: [admins, release] });
  const keyOf = (login: string) => ({ [POLICY]: `approvers: { keys: { ${login}: ["${makeKey().line}"] } }\n` });
  await world.maintainer.push("main", keyOf("reviewer"));
  await protect(world);
  expect((await rulesets(world))[1]).toMatchObject({ bypass_actors: [admins, release] });

  await world.maintainer.push("main", keyOf("maintainer"));
  await protect(world);
  expect((await rulesets(world))[2]).toMatchObject({ bypass_actors: [release] });
  expect((await doctor(world)).about("bypass")).not.toContain("needs no signature");
  await expect(world.maintainer.push("main", EDIT)).rejects.toThrow("protected branch");
  expect((await protect(world)).stdout).toMatch(/is not protected yet.*\n.*App 15368/);
  expect(await rulesets(world)).toHaveLength(3);
});
