import { join } from "node:path";
import { expect } from "vitest";
import { tempFolder } from "../cli/temp-folder.ts";
import { ADMIN, asMaintainer, createRepository, rowsOf, run } from "../support/install.ts";
import { EDIT, expectCheck, POLICY, story } from "../support/world.ts";

story("sixty repositories are examined, protected and reported on in three commands", async ({ world }) => {
  const { sandbox } = world;
  const policies: Record<string, string> = {
    "other/.github": 'required: true\nbranches: [main, "release/*"]\n',
    "other/service-7": "branchs: [main]\n",
    "other/service-8": "branches: [trunk]\n",
  };
  const names = ["other/.github", ...Array.from({ length: 59 }, (_, index) => `other/service-${index + 1}`)];
  await world.unannounced(async () => {
    for (const name of names) await createRepository(world, name, policies[name] ? { [POLICY]: policies[name] } : {});
  });
  sandbox.uninstall("other/service-9");
  await world.settle();
  sandbox.limits.pageSize = 25;
  const command = (...args: string[]) => run(world, args, { ...world.env, ...ADMIN });

  const repair = world.fail(({ body }) => JSON.stringify(body ?? "").includes('"service-3"'), { status: 502 });
  const examined = await command("doctor", "other");
  repair();
  expect([examined.status, examined.stderr]).toEqual([2, ""]);
  expect(Object.keys(rowsOf(examined.stdout))).toEqual(names);
  expect(rowsOf(examined.stdout)).toMatchObject({
    "other/service-3": expect.stringMatching(/^failed .*502/),
    "other/service-9": "skipped - - - The App is not installed here.",
    "other/service-59": "problem 2 0 0 policy, required",
  });
  expect(examined.stdout.match(/not required on main.*\n.*`countersign protect other`/g)).toHaveLength(1);
  expect(examined.stdout).toContain("Repositories: 0 ok, 58 problem, 1 failed, 1 skipped.");

  const created = new Map<string, unknown>();
  sandbox.observe((exchange) => {
    if (exchange.kind === "rest" && exchange.method === "POST" && exchange.path.endsWith("/rulesets"))
      created.set(exchange.path.replace(/^\/repos\/|\/rulesets$/g, ""), exchange.body);
  });
  const protection = await command("protect", "other", "--yes");
  expect([protection.status, protection.stderr]).toEqual([2, ""]);
  expect(rowsOf(protection.stdout)["other/service-7"]).toMatch(/^failed .*invalid.*countersign.yml:1:1/);
  expect(protection.stdout).toContain("Repositories: 58 protected, 0 unchanged, 1 failed, 1 skipped.");
  const shown = [...protection.stdout.matchAll(/^To be created in: ([^{]+)(\{$.*?^\})/gms)].flatMap(
    ([, where = "", ruleset = ""]) => where.split(",").map((name) => [name.trim(), JSON.parse(ruleset)] as const),
  );
  expect(new Map(shown)).toEqual(created);
  // The organization's policy did not count when the plan was made.
  const include = ["refs/heads/main", "refs/heads/release/*"];
  expect(created.get("other/service-59")).toMatchObject({ conditions: { ref_name: { include } } });
  expect(created.get("other/service-8")).toMatchObject({
    conditions: { ref_name: { include: expect.arrayContaining([...include, "refs/heads/trunk"]) } },
  });
  expect(await asMaintainer(world).list("/repos/other/service-9/rulesets")).toEqual([]);

  const { agent, reviewer } = await world.castIn("other/service-59");
  const pull = await agent.propose("work", EDIT);
  await expectCheck(pull, "action_required", "approval-needed");
  await expect(agent.merge(pull)).rejects.toThrow(/countersign/);
  await reviewer.approve(pull);
  await agent.merge(pull);

  const report = await command("report", "other", "-o", join(tempFolder(), "report.html"));
  expect(report.status, report.stderr).toBe(0);
  expect(rowsOf(report.stdout)["other/service-59"]).toMatch(/^1 1 0 /);
});
