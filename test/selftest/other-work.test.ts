import { expect } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import { story } from "../support/world.ts";
import { type Options, type Rig, reply, scratchRepository } from "./rig.ts";

const write = ({ api }: Rig, path: string, text = "mine", branch?: string): Promise<unknown> =>
  api(`PUT contents/${path}`, { message: "Initial commit", content: btoa(text), branch });
const addRef = async ({ api }: Rig, ref: string): Promise<unknown> =>
  api("POST git/refs", { ref, sha: (await api("GET commits"))[0].sha });

const NO_RULES = {
  required_status_checks: null,
  enforce_admins: true,
  required_pull_request_reviews: null,
  restrictions: null,
};

const WORK: Record<string, [RegExp, (rig: Rig) => Promise<unknown>]> = {
  "a second commit": [/the commit \w{7} on main/, (rig) => write(rig, "notes.txt")],
  "a branch": [/the branch topic/, (rig) => addRef(rig, "refs/heads/topic")],
  "a tag": [/the tag v1/, (rig) => addRef(rig, "refs/tags/v1")],
  "a commit on one of its own branches": [
    /the commit \w{7} on countersign-selftest\/1\/story/,
    (rig) =>
      addRef(rig, "refs/heads/countersign-selftest/1/story").then(() =>
        write(rig, "a", "b", "countersign-selftest/1/story"),
      ),
  ],
  "a closed issue with a title like its own": [
    /issue #1/,
    ({ api }) =>
      api("POST issues", { title: "Countersign selftest: it fails" }).then(() =>
        api("PATCH issues/1", { state: "closed" }),
      ),
  ],
  "the ruleset of protect": [
    /the ruleset "Countersign"/,
    ({ api }) => api("POST rulesets", { name: "Countersign", enforcement: "disabled" }),
  ],
  "classic protection": [/a protection rule for main/, ({ api }) => api("PUT branches/main/protection", NO_RULES)],
};

story.for(Object.entries(WORK))("it refuses a repository with %s", async ([, [said, add]], { world }) => {
  const rig = await scratchRepository(world, { auto_init: true });
  await add(rig);
  expect(await rig.refusal()).toMatch(new RegExp(`holds other work: ${said.source}\\. Use a new`));
});

story.for([
  ["main.py", "print()"],
  ["README.md", "A design that took a week. ".repeat(40)],
])("it refuses a first commit of %s that GitHub did not write", async ([path = "", text], { world }) => {
  const rig = await scratchRepository(world);
  await write(rig, path, text);
  expect(await rig.refusal()).toContain("holds other work: the commit");
});

story("it refuses someone's pull request from one of its own branches", async ({ world }) => {
  const rig = await scratchRepository(world);
  await rig.run({ appId: 7, hasKey: false });
  const { head } = await rig.api("PATCH pulls/1", { state: "closed" });
  await rig.api("POST pulls", { title: "Mine", head: head.ref, base: "main" }, "reviewer");
  expect(await rig.refusal()).toContain("holds other work: pull request #2");
});

story("it refuses the repository that holds an organization's policy, even empty", async ({ world }) => {
  const rig = await scratchRepository(world, { name: ".GitHub" });
  expect(await rig.refusal()).toContain("would be that of the whole account");
});

story("it refuses an old name, a token that is no admin's, and a no", async ({ world }) => {
  const rig = await scratchRepository(world, { auto_init: true });
  for (const token of ["reviewer", "outsider", "agent[bot]"])
    expect(await rig.refusal({ token })).toContain("is an admin of");
  expect(await rig.refusal({ appId: 7 })).toContain("does not accept this private key for App 7");
  expect(await rig.refusal({ confirm: () => Promise.reject(new UserError("No.")) })).toBe("No.");
  await rig.api(`PATCH /repos/${rig.repo}`, { name: "renamed" });
  expect(await rig.refusal()).toContain("has moved to acme/renamed");
  const hidden = async (): Promise<Response> => reply(404, { message: "Not Found" });
  expect(await rig.refusal({ through: hidden })).toContain("The token sees no repository");
});

story("work that arrives while it asks stops it before it writes", async ({ world }) => {
  const rig = await scratchRepository(world);
  const { status, report, sent } = await rig.run({ confirm: async () => void (await write(rig, "late.txt")) });
  expect(report).toContain("holds other work");
  expect([status, sent.filter(({ method }) => method !== "GET")]).toEqual([1, []]);
});

story("a commit that someone adds to its branch during a run is not deleted", async ({ world }) => {
  const rig = await scratchRepository(world);
  let branch = "";
  const through: Options["through"] = async ({ path }, send) => {
    const response = await send();
    if (path.endsWith("/pulls/2/merge")) {
      branch = (await rig.api("GET pulls/2")).head.ref;
      await write(rig, "mine.txt", "mine", branch);
    }
    return response;
  };
  expect((await rig.run({ through })).report).toContain("holds other work");
  expect(await rig.api(`GET contents/mine.txt?ref=${branch}`)).toMatchObject({ size: 4 });
});
