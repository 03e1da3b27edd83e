import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { RestClient } from "../../src/sandbox/script/rest-client.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { ADMIN, doctor, editRuleset, protect, requiring, rulesets, run } from "../support/install.ts";
import { makeKey } from "../support/ssh-keys.ts";
import { EDIT, POLICY, story } from "../support/world.ts";

story("a sound setup passes, and doctor says what only an admin's token would show", async ({ world }) => {
  await protect(world);
  await world.agent.propose("work", EDIT);
  const start = world.sandbox.requests.length;
  const { status, stdout } = await run(world, ["doctor", `acme/${world.name}`]);
  expect(status).toBe(0);
  for (const topic of ["app", "installation", "webhook", "deliveries", "policy", "required", "up-to-date", "bots"]) {
    expect(stdout).toMatch(new RegExp(`^ok +${topic} `, "m"));
  }
  expect(stdout).toMatch(/^unchecked +bypass .*\n +Fix: .*GH_TOKEN/m);
  const writes = world.sandbox.requests.slice(start).filter(({ method }) => method !== "GET");
  expect(writes.filter(({ path }) => !/graphql|access_tokens/.test(path))).toEqual([]);
  for (const GH_TOKEN of ["reviewer", "expired"]) {
    expect((await doctor(world, { GH_TOKEN })).about("bypass")).toMatch(/^unchecked/);
  }
  expect((await doctor(world)).about("bypass")).toMatch(/^warning: .*repository admins/);
});

story.for([
  ["is switched off", { enforcement: "disabled" }, "required", /not required on main.*countersign protect acme/],
  ["takes any app's check", requiring({}), "required", /not pinned.*countersign protect acme/],
  ["takes another app's check", requiring({ integration_id: 15368 }), "required", /from App 15368/],
  ["lets an app bypass it", { bypass_actors: [{ actor_type: "Integration", actor_id: 7 }] }, "bypass", /App 7/],
] as const)("doctor fails a ruleset that %s", async ([, fields, topic, message], { world }) => {
  await editRuleset(world, fields);
  const { status, about } = await doctor(world);
  expect(status).toBe(2);
  expect(about(topic)).toMatch(/^problem/);
  expect(about(topic)).toMatch(message);
});

story("classic protection counts, and is read without an admin", async ({ world }) => {
  await editRuleset(world, { enforcement: "disabled" });
  const classic = async (app_id: number, enforce_admins: boolean) => {
    await world.maintainer.send("PUT", "/branches/main/protection", {
      required_status_checks: { strict: false, contexts: [], checks: [{ context: "countersign", app_id }] },
      enforce_admins,
      required_pull_request_reviews: null,
      restrictions: null,
    });
    return (await doctor(world, {})).about;
  };
  const appId = Number(world.sandbox.env.APP_ID);
  expect((await classic(-1, true))("required")).toMatch(/^problem.*not pinned/);
  expect((await classic(appId, false))("bypass")).toMatch(/^warning.*repository admins/);
  expect((await classic(appId, true))("bypass")).toMatch(/^ok: Nobody/);
});

story("doctor names a policy's mistakes, and protect will not guess its branches", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "mode: observe\napprovers: { users: [nobody-at-all] }\n" });
  expect((await doctor(world)).about("policy")).toMatch(/^problem.*nobody-at-all.*\nwarning.*observe/);
  await world.maintainer.push("main", { [POLICY]: "branchs: [main]\n" });
  expect((await doctor(world)).about("policy")).toMatch(/^problem: .github\/countersign.yml:1:1/);
  expect(await protect(world)).toMatchObject({ status: 1, stderr: expect.stringContaining("countersign.yml:1:1") });
});

story("doctor reports a missing installation, a wrong key and a request that fails", async ({ world }) => {
  world.fail(({ path }) => path.includes("/rules/branches/"), { status: 502, times: 1 });
  expect((await doctor(world)).about("required")).toMatch(/^problem: This could not be read.*502/);
  world.sandbox.uninstall(world.name);
  const { status, about } = await doctor(world);
  expect([status, about("installation"), about("policy")]).toEqual([
    2,
    expect.stringContaining("/installations/new"),
    expect.stringMatching(/^unchecked/),
  ]);
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const PRIVATE_KEY = privateKey.export({ type: "pkcs1", format: "pem" });
  expect(await run(world, ["doctor", "acme/app"], { PRIVATE_KEY })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^countersign: GitHub does not accept this private key[^\n]+\n$/),
  });
});

story("protect shows the ruleset, creates it only once confirmed, and only once", async ({ world }) => {
  await editRuleset(world, requiring({}));
  const before = await rulesets(world);
  expect(await protect(world, [])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`"integration_id": ${world.sandbox.env.APP_ID}`),
    stderr: expect.stringContaining("--yes"),
  });
  expect(await protect(world, ["--yes"], { GH_TOKEN: "reviewer" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("an admin's"),
  });
  expect(await rulesets(world)).toEqual(before);

  expect((await protect(world)).status).toBe(0);
  expect(await protect(world)).toMatchObject({ status: 0, stdout: expect.stringContaining("Nothing to do") });
  expect(await rulesets(world)).toEqual([...before, expect.objectContaining({ name: "Countersign 2" })]);
  expect((await doctor(world)).about("bypass")).toMatch(/^ok: Nobody/);
  const pull = await world.agent.propose("work", EDIT);
  await expect(world.maintainer.merge(pull)).rejects.toThrow(/countersign/);
  await world.reviewer.approve(pull);
  await world.agent.merge(pull);
});

story("protect covers the policy's branches, those to come included", async ({ world }) => {
  const { maintainer, clone } = world;
  await maintainer.push("main", { [POLICY]: 'branches: [main, "{release,lts}/**", "!release/old"]\n' });
  for (const name of ["release/1/fix", "release/old"]) await maintainer.setBranch(name, clone.tip("main"));
  const unguarded = async () => (await doctor(world)).about("required").match(/(?<=not required on ).*?(?=,)/g);
  expect(await unguarded()).toEqual([
    "release/1/fix",
    "a new branch such as release/any/new",
    "a new branch such as lts/any/new",
  ]);
  await protect(world);
  expect(await unguarded()).toBeNull();
  await expect(maintainer.push("release/1/fix", EDIT)).rejects.toThrow();
  await maintainer.push("release/old", EDIT);
});

story("a .env may name the App, but not where an admin's token goes", async ({ world }) => {
  const { APP_ID, GHE_HOST } = world.sandbox.env;
  const cwd = tempFolder();
  writeFileSync(join(cwd, ".env"), `APP_ID=${APP_ID}\n`);
  const args = ["protect", `acme/${world.name}`];
  expect((await run(world, args, { ...ADMIN, APP_ID: "" }, cwd)).stdout).toContain(`from App ${APP_ID}`);
  writeFileSync(join(cwd, ".env"), `GHE_HOST=${GHE_HOST}\n`);
  const elsewhere = { ...ADMIN, GHE_HOST: "", GITHUB_API_URL: `${world.sandbox.web}/other` };
  expect((await run(world, args, elsewhere, cwd)).stderr).toContain("Set GHE_HOST in the environment itself");
});

story("doctor reports deliveries that failed", async ({ world }) => {
  await world.unannounced(
    () => world.agent.propose("work", EDIT),
    () => [],
  );
  expect((await doctor(world)).about("deliveries")).toMatch(/^problem.*failed to connect.*countersign serve/);
  await world.agent.propose("later", EDIT);
  expect((await doctor(world)).about("deliveries")).toMatch(/^warning.*Later ones arrived/);
});

story("doctor names a branch on which the check is required and never comes", async ({ world }) => {
  const { maintainer, clone } = world;
  await maintainer.setBranch("release/1", clone.tip("main"));
  await editRuleset(world, { conditions: { ref_name: { include: ["~DEFAULT_BRANCH", "refs/heads/release/*"] } } });
  await protect(world);

  const { status, about } = await doctor(world);
  expect(status).toBe(2);
  expect(about("required")).toMatch(/^problem: The check is required on release\/1, which the policy's `branches`/m);
  expect(about("required")).toMatch(/^warning: The check is required on a new branch such as release\/new, which/m);

  await maintainer.push("main", { [POLICY]: 'branches: [main, "release/*"]\n' });
  expect((await doctor(world)).about("required")).not.toMatch(/^(problem|warning)/m);
});

story("doctor warns of a policy that is read from a branch that it does not gate", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "branches: [release]\n" });
  expect((await doctor(world)).about("required")).toMatch(/^problem: The check is required on main, which/m);
  await editRuleset(world, { enforcement: "disabled" });
  expect((await doctor(world)).about("required")).toMatch(/^warning: The policy is read from main, which/m);

  const protection = { required_status_checks: null, enforce_admins: false, restrictions: null };
  await world.maintainer.send("PUT", "/branches/main/protection", { ...protection, required_pull_request_reviews: {} });
  expect((await doctor(world)).about("required")).not.toContain("The policy is read from");
  const keys = `approvers: { keys: { reviewer: ["${makeKey().line}"] } }`;
  await world.maintainer.push("main", { [POLICY]: `branches: [release]\n${keys}\n` });
  expect((await doctor(world)).about("required")).toContain("main, which does not require the check");
});

story("doctor does not ask a personal account for `members`, or for its events", async ({ world }) => {
  await world.sandbox.addRepository("maintainer/notes", { "README.md": "# Notes\n" });
  await protect(world, ["--yes"], ADMIN, "maintainer/notes");

  const { about } = await doctor(world, ADMIN, "maintainer/notes");

  for (const topic of ["app", "installation", "policy", "required", "up-to-date"]) {
    expect(about(topic)).toMatch(/^ok[^\n]*$/);
  }
});

story.for([
  ["gates its own branch", "acme", "approvals: { high: 2 }\n"],
  ["leaves its own branch out", "other", "branches: [trunk]\n"],
] as const)("protect makes an organization's policy that %s count", async ([, owner, policy], { world }) => {
  const { sandbox } = world;
  const [shared, repo] = [`${owner}/.github`, `${owner}/heir`];
  await sandbox.addRepository(shared, { [POLICY]: policy });
  await sandbox.addRepository(repo, { "README.md": "# Heir\n" });
  const admin = new RestClient(`${sandbox.api}/repos/${shared}`, "maintainer");
  for (const { id } of await admin.list<{ id: number }>("/rulesets")) await admin.request("DELETE", `/rulesets/${id}`);
  expect((await doctor(world, ADMIN, repo)).about("policy")).toMatch(
    new RegExp(`^problem: .* is not obeyed.*\`countersign protect ${shared}\``),
  );
  expect(await protect(world, ["--yes"], ADMIN, repo)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`countersign protect ${shared}`),
  });

  expect((await protect(world, ["--yes"], ADMIN, shared)).status).toBe(0);

  expect((await doctor(world, ADMIN, repo)).about("policy")).toMatch(/^ok: .* is valid/);
  expect((await protect(world, ["--yes"], ADMIN, shared)).stdout).toContain("Nothing to do");
});
