import { expect, onTestFinished, test } from "vitest";
import { Outage, UnseenPolicy } from "../../src/client/errors.ts";
import { parsePolicy } from "../../src/core/policy/parse-policy.ts";
import { FRESH, LONGEST_OUTAGE, Rulings } from "../../src/mcp/rulings.ts";

const READS = "calls:\n  - { id: reads, tools: [db.*], approvals: 0 }\n";
const CODER = { id: 7, login: "Coder", bot: false };

function setUp(text: string, caller = null) {
  const github = { text, error: null, reads: 0, now: Date.parse("2030-01-01T00:00:00Z") };
  const policy = async () => {
    github.reads++;
    if (github.error) throw github.error;
    return parsePolicy(Buffer.from(github.text)).policy;
  };
  const rulings = new Rulings({ policy, caller: async () => caller }, () => github.now);
  onTestFinished(() => rulings.close());
  return { github, ask: async (name = "db.select") => rulings.known(name) ?? rulings.find(name) };
}

const limited = (may: string, user = "coder") => `${READS}agents: { coder: { users: [${user}], may: ${may} } }`;
const refused = (code: string) => ({ refused: expect.stringContaining(code) });

test.for([
  ["no entry", "", null, "propose"],
  ["an entry of 0", READS, null, "pass"],
  ["a stricter entry beside it", `${READS}  - { id: s, tools: [DB.SELECT] }`, null, "propose"],
  ["a denial beside it", `${READS}  - { id: s, tools: [db.s*], deny: true }`, null, refused("call-denied")],
  ["a capability that has it", limited("{ tools: [db.select] }"), null, "pass"],
  ["a capability that lacks it", limited("{ tools: [db.list] }"), CODER, refused("no-capability")],
  ["the same, by the account's id", limited("{ tools: [db.list] }", "7"), CODER, refused("no-capability")],
  ["another's capability", limited("{ tools: [db.list] }", "8"), CODER, "pass"],
  [
    "a capability under what may be the caller's former login",
    limited("{ tools: [db.list] }", "old"),
    CODER,
    "propose",
  ],
  ["a capability that may be the caller's", limited("{ tools: [db.list] }", "other"), null, "propose"],
  ["counted uses", limited("{ uses: 5 }"), CODER, "propose"],
  ["a required objective", `${READS}objective: required`, null, "propose"],
])("with %s", async ([, policy, caller, ruling]) => {
  expect(await setUp(policy, caller).ask()).toEqual(ruling);
});

test("an edit holds within a minute, and until then a call costs no request", async () => {
  const { github, ask } = setUp(READS);
  await Promise.all([ask(), ask("db.list")]);
  Object.assign(github, { text: "", now: github.now + FRESH - 1 });
  expect([await ask(), github.reads]).toEqual(["pass", 1]);
  github.now++;
  expect([await ask(), github.reads]).toEqual(["propose", 2]);
});

test("a policy that the token cannot see leaves each call to the App", async () => {
  const { github, ask } = setUp(READS);
  github.error = new UnseenPolicy("unseen");
  expect(await ask()).toBe("propose");
});

test("a capability ends on time, also within a copy's minute", async () => {
  const { github, ask } = setUp(limited('{ expires: "2030-01-01T00:00:10Z" }'), CODER);
  expect(await ask()).toBe("pass");
  github.now += 10_000;
  expect(await ask()).toEqual(refused("expired"));
});

test("in an outage the last copy serves for five minutes, and after any other failure not at all", async () => {
  const { github, ask } = setUp(READS);
  await ask();
  Object.assign(github, { error: new Outage("down"), now: github.now + LONGEST_OUTAGE - 1 });
  expect([await ask(), await ask(), github.reads]).toEqual(["pass", "pass", 2]);
  github.now++;
  await expect(ask()).rejects.toThrow("down");

  github.error = null;
  expect(await ask()).toBe("pass");
  Object.assign(github, { error: new Error("policy-invalid"), now: github.now + FRESH });
  await expect(ask()).rejects.toThrow("policy-invalid");
  github.error = new Outage("down");
  await expect(ask()).rejects.toThrow("down");
});
