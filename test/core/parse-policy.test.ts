import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DEPENDABOT } from "../../src/core/policy/known-agents.ts";
import { parsePolicy } from "../../src/core/policy/parse-policy.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";

const FULL = readFileSync(new URL("../fixtures/full-policy.yml", import.meta.url), "utf8");

const parse = (text: string | Buffer) => parsePolicy(Buffer.from(text));
const times = (length: number, item: (index: number) => string, separator = "\n") =>
  Array.from({ length }, (_, index) => item(index)).join(separator);

function problems(text: string | Buffer): string[] {
  const parsed = parse(text);
  return "problems" in parsed
    ? parsed.problems.map(({ line, column, message }) => `${line}:${column}: ${message}`)
    : [];
}

it("reads a policy that has every key", () => {
  expect(parse(FULL)).toMatchObject({
    policy: {
      branches: ["main", "release/*"],
      agents: { copilot: { users: [198982749], may: { uses: 50, expires: Date.parse("2027-07-01T00:00:00Z") } } },
      expires: { pull_request: 14 * 86_400_000, dispatch: 3_600_000 },
      risk: [{ class: "critical", approvals: 2, approvers: { permission: null, teams: ["acme/sre"] } }],
      criteria: [{ id: "updates", agents: [DEPENDABOT], changes: ["modify"] }],
      obligations: [{ id: "tests", check: "test", app: 15368 }],
    },
  });
});

describe("the same meaning", () => {
  it.for([
    ["CRLF", FULL.replaceAll("\n", "\r\n")],
    ["CR alone, after a comment", `# why\n${FULL}`.replaceAll("\n", "\r")],
    ["a BOM", `\uFEFF${FULL}`],
    ["quoted numbers", FULL.replace(/(?<=: |\[)\d+(?=[\],\s])/g, '"$&"')],
    ["a quoted date", FULL.replace("2027-06-30", '"2027-06-30"')],
    ["anchors", FULL.replace("low: 1, moderate: 1, high: 1", "low: &one 1, moderate: *one, high: *one")],
    ["a YAML 1.1 directive", `%YAML 1.1\n---\n${FULL}...\n`],
    ["comments", FULL.replaceAll("\n", " # why\n")],
    ["capitals in a choice", FULL.replace("enforce", "Enforce").replace("class: critical", "class: CRITICAL")],
    ["another order and a repeat", FULL.replace("[author, pushers]", "[pushers, author, pushers]")],
  ] as const)("with %s", ([, text]) => {
    expect(text).not.toBe(FULL);
    expect(parse(text)).toEqual(parse(FULL));
  });

  it("with merge keys", () => {
    const merged = parse("risk:\n  - &a { class: high, paths: [a], approvals: 2 }\n  - { <<: *a, paths: [b] }");
    expect(merged).toHaveProperty("policy");
    expect(merged).toEqual(
      parse("risk: [{ class: high, paths: [a], approvals: 2 }, { class: high, paths: [b], approvals: 2 }]"),
    );
  });

  it.for(["", "# nothing yet\n", "---\n", "agents:\napprovers:\nrisk:\n"])("as the defaults for %j", (text) => {
    expect(parse(text)).toEqual({ policy: DEFAULT_POLICY });
  });

  it.for([
    ["yes", true],
    ["'true'", true],
    ["Off", false],
  ] as const)("for the flag %s", ([text, codeowners]) => {
    expect(parse(`approvers: { codeowners: ${text} }`)).toMatchObject({ policy: { approvers: { codeowners } } });
  });
});

describe("mistakes", () => {
  it("are all reported in one run, each at its place", () => {
    const text = [
      "mode: enforce",
      "mode: observe",
      "aprovals: {}",
      "branches: main",
      "agents:",
      "  bot: { may: { uses: 1 } }",
      "approvals: { critical: 0 }",
      "risk:",
      "  - { paths: [a], aprovers: {} }",
      "obligations: [{ id: a, check: x }, { id: A, check: y }]",
    ];
    expect(problems(text.join("\r\n"))).toEqual([
      '2:1: the key "mode" is given twice',
      '3:1: aprovals: unknown key; the nearest valid key is "approvals"',
      "4:1: branches: expected a list, such as [a, b]",
      "6:10: agents.bot.may: capabilities attach to accounts: list the agent's users",
      "7:14: approvals.critical: expected at least 1",
      "9:5: risk.0.class: missing; expected one of low, moderate, high, critical",
      '9:19: risk.0.aprovers: unknown key; the nearest valid key is "approvers"',
      "10:1: obligations: two obligations have the same id",
    ]);
  });

  it("include patterns that YAML would take for a tag or an alias", () => {
    expect(problems("branches:\n  - !old\n  - *-stable\n")).toEqual([
      expect.stringMatching(/^2:5: .* in quotes$/),
      expect.stringMatching(/^3:5: .* in quotes$/),
    ]);
  });

  it("name what a paste from a page brought along", () => {
    expect(problems("mode:\u00A0enforce\ngovern: agents")).toContain("1:6: this is a no-break space; type a plain one");
    expect(problems("```yaml\nmode: enforce\n```")).toContain("1:1: remove this Markdown fence");
  });

  it("are cut off after a hundred", () => {
    const found = problems(times(3000, (index) => `key${index}: 1`));
    expect(found).toHaveLength(101);
    expect(found.at(-1)).toBe("101:1: and 2900 more");
  });

  const bomb = (seed: string, level: (aliases: string) => string) =>
    `a0: &a0 ${seed}\n${times(30, (index) => `a${index + 1}: &a${index + 1} ${level(times(9, () => `*a${index}`, ","))}`)}`;
  const pattern = (glob: string) => `risk: [{ class: high, paths: [${JSON.stringify(glob)}] }]`;

  it.for<[string, string | Buffer, string]>([
    ["an alias bomb", bomb("[x]", (aliases) => `[${aliases}]`), "alias"],
    ["an alias bomb of empty lists", bomb("[]", (aliases) => `[${aliases}]`), "alias"],
    ["a merge bomb", bomb("{ x: 1 }", (aliases) => `{ <<: [${aliases}] }`), "alias"],
    ["thousands of aliases", `risk: &a []\ncriteria: [${times(19_000, () => "*a", ",")}]`, "500 aliases"],
    ["a recursive alias", "risk: &a [*a]", "alias"],
    ["a recursive merge", "approvers: &a { <<: *a }", "alias"],
    ["deep nesting", `risk: ${"[".repeat(15_000)}${"]".repeat(15_000)}`, "nested more than 50 deep"],
    ["mappings as keys", `${"{".repeat(30)}${"}".repeat(30)}`, "a key must be plain text"],
    ["a huge file", "#".repeat(128 * 1024 + 1), "larger than 128 KiB"],
    ["thousands of keys", times(14_000, (index) => `k${index}: 1`), "YAML tokens"],
    ["a slow glob", pattern("*a*a*a*a*a*a*b"), "slow to match"],
    ["a brace bomb", pattern("{a,b}".repeat(40)), "braces"],
    ["a brace range", pattern("{1..999999999}"), "range"],
    [
      "many braces",
      `branches: [${times(40, (index) => `"{a,b,c,d}{a,b,c,d}{a,b,c,d}${index}"`, ",")}]`,
      "2000 patterns",
    ],
    ["an object for a flag", "approvers: { codeowners: { toString: 1 } }", "true or false"],
    ["a list for a flag", "approvers: { codeowners: [true] }", "true or false"],
    ["an agent named __proto__", "agents: { __proto__: { users: [1] } }", "reserved"],
    ["an empty exclude, which could mean nobody or the default", "approvers:\n  exclude:\n", "empty; expected a list"],
    ["two documents", "mode: enforce\n---\nmode: observe", "second YAML document"],
    ["UTF-16", Buffer.from("\uFEFFmode: enforce", "utf16le"), "save it as UTF-8"],
  ])("include %s", ([, text, message]) => {
    expect(problems(text)[0]).toContain(message);
  });
});

it("any YAML gives a policy or problems with their places", () => {
  const units = [
    "risk",
    "paths",
    "class",
    "high",
    ": ",
    "\n",
    " ",
    "- ",
    "? ",
    "&a ",
    "*a",
    "<<",
    "---",
    ...'[]{},"|#!',
  ];
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...units), size: "medium" }), (text) => {
      const parsed = parsePolicy(Buffer.from(text));
      if ("policy" in parsed) expect(parsed.policy.mode).toBe("enforce");
      else expect(Math.max(...parsed.problems.map(({ line }) => line))).toBeLessThanOrEqual(text.split("\n").length);
    }),
    { seed: 1, numRuns: 300 },
  );
});
