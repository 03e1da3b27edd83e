import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { hasTerminal, inTerminal } from "../cli/in-terminal.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { listen } from "../server/listen.ts";
import { ADMIN, asMaintainer, createRepository, doctor, protect, rowsOf, run } from "../support/install.ts";
import { makeKey } from "../support/ssh-keys.ts";
import { POLICY, story, type World } from "../support/world.ts";

/** Makes these the only repositories of the owner that are in use, since a file's stories share a sandbox. */
async function onlyThese(world: World, owner: string, repositories: Record<string, Record<string, string> | null>) {
  for (const repo of earlier.splice(0)) {
    // Its old name still leads to it, but not for another installation.
    await asMaintainer(world).request("PATCH", `/repos/${repo}`, { private: true });
    await asMaintainer(world).request("POST", `/repos/${repo}/transfer`, {
      new_owner: "acme",
      new_name: `old-${++moved}`,
    });
  }
  for (const [name, files] of Object.entries(repositories)) {
    await createRepository(world, `${owner}/${name}`, files);
    if (files) earlier.push(`${owner}/${name}`);
  }
  await world.settle();
}
const earlier: string[] = [];
let moved = 0;

const rulesetsOf = (world: World, repo: string) => asMaintainer(world).list(`/repos/${repo}/rulesets`);

type Answer = [status: number, message: string, headers?: object];

/** The variables with which the CLI reaches the sandbox through a server that answers some requests itself. */
async function through({ sandbox }: World, intercept: (route: string) => Answer | undefined) {
  const url = await listen(async (request, response) => {
    const body = await text(request);
    const url = new URL(request.url ?? "", sandbox.web);
    const own = intercept(`${request.method} ${url.pathname.replace("/api/v3", "")}`);
    const { status, headers, content } = own
      ? {
          status: own[0],
          content: JSON.stringify({ message: own[1] }),
          headers: { "content-type": "application/json", ...own[2] },
        }
      : await sandbox.answer(url, request, body);
    response.writeHead(status, headers).end(content);
  });
  return { ...ADMIN, GHE_HOST: new URL(url).host };
}

story("protect writes nothing unasked, nothing twice, and leaves doctor no problem", async ({ world }) => {
  await onlyThese(world, "other", { ".github": { [POLICY]: 'branches: ["release/*"]\n' }, api: {}, web: {} });
  const unasked = await run(world, ["protect", "other"], ADMIN);
  expect(unasked).toMatchObject({ status: 1, stderr: expect.stringContaining("--yes") });
  expect(unasked.stdout).toContain("To be created in: other/api, other/web\n");
  expect(unasked.stdout).toContain("3 planned");
  expect(await rulesetsOf(world, "other/.github")).toEqual([]);

  expect((await protect(world, ["--yes"], ADMIN, "OTHER")).status).toBe(0);
  const again = await protect(world, [], ADMIN, "other");
  expect(again).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/0 protected, 3 unchanged.*\nNothing to do/),
  });

  const { status, stdout } = await run(world, ["doctor", "other", "--json"], ADMIN);
  const { repositories, ...rest } = JSON.parse(stdout);
  expect([status, rest]).toMatchObject([0, { organization: "other", ok: true }]);
  const single = JSON.parse((await run(world, ["doctor", "other/api", "--json"], ADMIN)).stdout);
  expect([...rest.findings, ...repositories[1].findings]).toEqual(single.findings);
});

story("protect calls no repository protected whose check an agent can bypass", async ({ world }) => {
  const actors = {
    admins: { actor_type: "RepositoryRole", actor_id: 5 },
    app: { actor_type: "Integration", actor_id: 7 },
    keys: { actor_type: "DeployKey" },
    writers: { actor_type: "RepositoryRole", actor_id: 4 },
  };
  await onlyThese(world, "other", { admins: {}, app: {}, keys: {}, writers: {} });
  await protect(world, ["--yes"], ADMIN, "other");
  for (const [name, actor] of Object.entries(actors)) {
    const [{ id }] = await rulesetsOf(world, `other/${name}`);
    await asMaintainer(world).request("PUT", `/repos/other/${name}/rulesets/${id}`, { bypass_actors: [actor] });
  }
  const { status, stdout } = await protect(world, [], ADMIN, "other");
  expect(status).toBe(2);
  expect(stdout).toMatch(/other\/admins +unchanged/);
  for (const who of ["App 7", "deploy keys", "everyone with write access"])
    expect(stdout).toMatch(new RegExp(` failed +On main, .*bypassed by ${who}\\. .*Take them off`));
});

story("what is the same for the whole organization is read once", async ({ world }) => {
  const policy = "approvers: { users: [reviewer], teams: [other/nobody] }\n";
  await onlyThese(world, "other", { ".github": { [POLICY]: policy }, a: {}, b: {}, c: {}, d: {}, e: {} });
  await protect(world, ["--yes"], ADMIN, "other/.github");
  await world.settle();
  const asked: string[] = [];
  world.sandbox.observe(
    (one) => one.kind !== "webhook" && asked.push(JSON.stringify([one.path, one.query, one.body, one.byApp])),
  );
  await run(world, ["doctor", "other"], ADMIN);
  expect(asked.filter((one) => /users\/reviewer|teams\/nobody/.test(one))).toHaveLength(2);
  expect(asked).toEqual([...new Set(asked)]);
});

story("a repository that cannot be protected is named, and the others are protected", async ({ world }) => {
  await onlyThese(world, "other", {
    archived: {},
    free: {},
    lost: {},
    readers: {},
    sound: {},
    without: { [POLICY]: "" },
  });
  const api = asMaintainer(world);
  await api.request("PATCH", "/repos/other/archived", { archived: true });
  await api.request("POST", `/repos/${world.repo}/forks`, { organization: "other", name: "fork" });
  earlier.push("other/fork");
  world.sandbox.install("other/fork");
  world.sandbox.uninstall("other/without");
  for (const name of ["fork", "free", "lost", "sound"])
    await api.request("PUT", `/repos/other/${name}/collaborators/reviewer`, { permission: "admin" });
  const upgrade = "Upgrade to GitHub Pro or make this repository public to enable this feature.";
  const env = await through(world, (route) => {
    if (route.includes("/free/rule")) return [403, upgrade];
    if (route === "POST /repos/other/lost/rulesets") return [502, "Server Error"];
  });

  const { status, stdout } = await protect(world, ["--yes"], { ...env, GH_TOKEN: "reviewer" }, "other");

  expect(status).toBe(2);
  expect(rowsOf(stdout)).toEqual({
    "other/archived": "skipped It is archived.",
    "other/fork": expect.stringMatching(/^protected/),
    "other/free": expect.stringMatching(/^failed The account's plan has no rulesets/),
    "other/lost": "failed GitHub answered 502 to POST /repos/other/lost/rulesets: Server Error.",
    "other/readers": "failed Only an admin can protect it, and you are none here.",
    "other/sound": expect.stringMatching(/^protected Created ruleset \d+\.$/),
    "other/without": "skipped The App is not installed here.",
  });
  expect(stdout).toContain("synced only by a pull request: other/fork\n");

  world.sandbox.uninstall("other/sound");
  await world.settle();
  const examined = (await run(world, ["doctor", "other"], env)).stdout;
  expect(examined).toMatch(/^problem .*requires the check, and the App is not installed.*\n.*\n +In: +other\/sound$/m);
  expect(examined).toMatch(/^warning .*There is a policy file, and the App.*\n.*\n +In: +other\/without$/m);
  expect(examined).toMatch(/^problem .*plan has no rulesets.*\n.*\n +In: +other\/free$/m);
  expect(examined).not.toContain("are not in the table");
  expect((await run(world, ["doctor", "other"])).stdout).toMatch(/^unchecked .*lack the App.*not in the table/m);
});

story("nothing rests on an organization's policy that stays unguarded", async ({ world }) => {
  const own = { [POLICY]: "branches: [main]\n" };
  await onlyThese(world, "other", { ".github": own, heir: {}, own });
  const env = await through(world, (route) =>
    route === "POST /repos/other/.github/rulesets" ? [500, "No"] : undefined,
  );
  expect(rowsOf((await protect(world, ["--yes"], env, "other")).stdout)).toMatchObject({
    "other/heir": expect.stringMatching(/^failed The policy in other\/.github is not obeyed/),
    "other/own": expect.stringMatching(/^protected/),
  });
  expect(await rulesetsOf(world, "other/heir")).toEqual([]);
});

story("a repository cannot leave out the default branch that a floor gates", async ({ world }) => {
  const loose = { [POLICY]: 'branches: ["**", "!m*"]\n' };
  await onlyThese(world, "other", { ".github": { [POLICY]: "required: true\n" }, loose });
  expect((await protect(world, ["--yes"], ADMIN, "other")).status).toBe(0);
  const rules = await asMaintainer(world).list("/repos/other/loose/rules/branches/main");
  expect(rules).toContainEqual(expect.objectContaining({ type: "required_status_checks" }));
  expect((await doctor(world, ADMIN, "other/loose")).about("required")).toMatch(/^ok: The check is required on main/);
});

story("protect takes no review as the guard of a policy that has keys", async ({ world }) => {
  const policy = `branches: [trunk]\napprovers: { keys: { reviewer: ["${makeKey().line}"] } }\n`;
  await onlyThese(world, "other", { ".github": { [POLICY]: policy }, heir: {} });
  const refusal = "A review cannot guard a policy that has keys. Add main to its `branches` first.";
  const protection = { required_status_checks: null, enforce_admins: true, restrictions: null };
  await asMaintainer(world).request("PUT", "/repos/other/.github/branches/main/protection", {
    ...protection,
    required_pull_request_reviews: { required_approving_review_count: 1 },
  });

  expect(await protect(world, ["--yes"], ADMIN, "other/.github")).toEqual({
    status: 1,
    stdout: "",
    stderr: `countersign: ${refusal}\n`,
  });
  expect(rowsOf((await protect(world, ["--yes"], ADMIN, "other")).stdout)).toEqual({
    "other/.github": `failed ${refusal}`,
    "other/heir": expect.stringMatching(/^failed .*not obeyed/),
  });
  expect(await rulesetsOf(world, "other/.github")).toEqual([]);
});

story.skipIf(!hasTerminal)("protect asks once, and leaves alone what has changed meanwhile", async ({ world }) => {
  await onlyThese(world, "other", { edited: {}, removed: {}, same: {}, twin: {} });
  const terminal = inTerminal(tempFolder(), ["protect", "other"], { ...world.sandbox.env, ...ADMIN });
  expect(await terminal.until(/\[y\/N\] /)).toContain("other/edited, other/removed, other/same, other/twin\n{");
  const content = Buffer.from('branches: ["**"]\n').toString("base64");
  await asMaintainer(world).request("PUT", `/repos/other/edited/contents/${POLICY}`, { message: "Edit", content });
  world.sandbox.uninstall("other/removed");
  await createRepository(world, "other/late");
  earlier.push("other/late");
  terminal.type("y\n");

  const { status, screen } = await terminal.finished;
  expect([status, screen.match(/y\/N/g)?.length]).toEqual([2, 1]);
  expect(screen).toContain("2 protected, 0 unchanged, 1 failed, 1 skipped");
  expect(rowsOf(screen)["other/edited"]).toContain("changed after the plan was shown");
  for (const name of ["edited", "removed", "late"]) expect(await rulesetsOf(world, `other/${name}`)).toEqual([]);
});

story("a rate limit is waited out, for a read and for a write", async ({ world }) => {
  await onlyThese(world, "other", { busy: {} });
  const limited = new Set(["GET /repos/other/busy/rulesets", "POST /repos/other/busy/rulesets"]);
  const env = await through(world, (route) =>
    limited.delete(route) ? [403, "You have exceeded a secondary rate limit.", { "retry-after": "1" }] : undefined,
  );
  expect((await protect(world, ["--yes"], env, "other")).status).toBe(0);
  expect([limited.size, (await rulesetsOf(world, "other/busy")).length]).toEqual([0, 1]);
});

story("a user's repositories are taken too, but for one whose first push a rule would refuse", async ({ world }) => {
  await onlyThese(world, "maintainer", { empty: null, notes: {} });
  const { status, stdout } = await protect(world, ["--yes"], ADMIN, "maintainer");
  expect([status, rowsOf(stdout)["maintainer/empty"]]).toEqual([0, "skipped It has no commits yet."]);
  for (const GH_TOKEN of ["", "expired"]) {
    const examined = await run(world, ["doctor", "maintainer"], { GH_TOKEN });
    expect([examined.status, rowsOf(examined.stdout)["maintainer/notes"]]).toEqual([0, "ok 0 0 1"]);
  }
  const asAdmin = await run(world, ["doctor", "maintainer"], { GH_ENTERPRISE_TOKEN: "maintainer" });
  expect(rowsOf(asAdmin.stdout)["maintainer/notes"]).toBe("ok 0 0 0");
});

story.for([
  [["protect", "nobody"], {}, /check might never come. The App is not installed on nobody/],
  [["protect", "acme"], { PRIVATE_KEY: "", WEBHOOK_SECRET: "" }, /App's credentials are needed/],
  [["protect", "acme", "--app-id", "7"], {}, /App 7 was asked for/],
  [["protect", "acme"], { GH_TOKEN: "expired" }, /401.*Bad credentials/],
  [["doctor", "ac me"], {}, /"ac me" is neither ORG nor OWNER\/NAME/],
] as const)("%j with %j does not start", async ([args, env, message], { world }) => {
  expect(await run(world, [...args], { ...ADMIN, ...env })).toEqual({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});
