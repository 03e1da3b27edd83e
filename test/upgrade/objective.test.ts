import { expect, test } from "vitest";
import { HISTORY, upgrade } from "./released.ts";

test("an objective that 0.1.0 accepted stays active after a tick, and gets its status comment", async () => {
  const world = await upgrade(HISTORY.repositories.at(-1)?.name as string);
  const { maintainer, actions } = world;
  const issues = await maintainer.send<{ number: number; body: string | null }[]>("GET", "/issues?per_page=100");
  const { number, body } = issues.find((one) => one.body?.startsWith("- [ ] Add")) as { number: number; body: string };
  const issue = actions.issue(number);

  await maintainer.editIssue(issue, { body: body.replace("[ ]", "[x]") });
  await maintainer.comment(issue, "/countersign");

  const [status] = await issue.statusComments();
  expect(status?.body).toMatch(/objective: active.*for `agent\[bot\]`/s);
  const pull = actions.issue(Number(/^- #(\d+)/m.exec(status?.body ?? "")?.[1]));
  expect((await pull.check()).conclusion).toBe("success");
});
