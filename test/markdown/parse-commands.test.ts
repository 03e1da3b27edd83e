import fc from "fast-check";
import { expect, test } from "vitest";
import { Command } from "../../src/core/thread/command.ts";
import { parseCommands } from "../../src/markdown/parse-commands.ts";
import { HOSTILE_BODIES, UNITS } from "./hostile-bodies.ts";

const PREFIX = "3fa9c1d27be04a51";
const LINE = `/approve ${PREFIX}@2`;

test.for([
  ["after a remark", `Looks right to me.\r\n${LINE}\r\nThanks!`],
  ["in capitals, with spaces", `  /APPROVE   SHA256: ${PREFIX.toUpperCase()} @ 2  `],
  ["with its reference in code", `/approve \`${PREFIX}@2\``],
  ["with no-break spaces", `\u00A0/approve\u00A0${PREFIX}@2\u00A0`],
  ["after a BOM", `\uFEFF${LINE}`],
  ["with a full stop", `${LINE}.`],
  ["below a quote", `> /deny\n\n${LINE}`],
  ["below a closed details", `<details>\n\n/deny\n\n</details>\n\n${LINE}`],
  ["right below a list", `Checked:\r\n- the index\r\n  1. its name\r\n${LINE}`],
  ["right below a pasted screenshot", `<img width="90" alt="a > b" src="a.png" />\r\n${LINE}`],
  ["below a screenshot and a remark", `<img src="a.png">\nIt renders.\n${LINE}`],
  ["right below a closed details", `<details>\n<summary>Log</summary>\n/deny\n</details>\n${LINE}`],
  ["below a remark that is no mail's header", `On line 42 the agent wrote:\n\n\`\`\`\nretry()\n\`\`\`\n\n${LINE}`],
  ["above a signature", `${LINE}\n-- \nSent from a phone`],
  [
    "above a wrapped Gmail quote",
    `${LINE}\n\nOn Tue, 3 Mar 2026 at 10:02, countersign[bot] <\nn@example.com> wrote:\n\n> /deny`,
  ],
  ["below a mail's quote", `On 3 Mar 2026, at 10:02, countersign[bot] wrote:\n\n> /deny\n\n${LINE}`],
  [
    "above Outlook's unquoted original",
    `${LINE}\r\n________________________________\r\nFrom: a\r\nSent: b\r\n\r\n/deny`,
  ],
  ["above a German one", `${LINE}\n\nVon: a\nGesendet: b\n\n/deny`],
  ["above an Original Message", `${LINE}\n\n-----Original Message-----\n\n/deny`],
])("an approval %s", ([, body]) => {
  expect(parseCommands(body as string)).toEqual([{ name: "approve", reference: { prefix: PREFIX, revision: 2 } }]);
});

test.for([
  `> ${LINE}`,
  `> It says\n${LINE}`,
  `- ${LINE}`,
  `- It says\n  ${LINE}`,
  `- > It says\n${LINE}`,
  `> - It says\n${LINE}`,
  `- \`a\n${LINE}\nb\``,
  `<details>\n<img src="a.png">\n${LINE}`,
  `<!--\n<img src="a.png">\n${LINE}\n-->`,
  `<img src="a.png">\n\`\`\`\n${LINE}\n\`\`\``,
  `<img src="a.png">\n> It says\n${LINE}`,
  `<img src="a.png">\n    ${LINE}`,
  `<img src="a.png">\n<a title="\n${LINE}\n">a</a>`,
  `    ${LINE}`,
  `\`\`\`\n${LINE}`,
  `~~~\n${LINE}\n~~~`,
  `\`a\n${LINE}\nb\``,
  `~~a\n${LINE}\nb~~`,
  `<!--\n\n${LINE}\n\n-->`,
  `a <!--\n${LINE}\n-->`,
  `<details>\n\n${LINE}\n\n</details>`,
  `<blockquote>\n\n${LINE}`,
  `<a title="\n${LINE}\n">a</a>`,
  `[a\n${LINE}\n](https://example.com)`,
  `![a\n${LINE}\n](https://example.com)`,
  `[a]: https://example.com "\n${LINE}\n"`,
  `| a |\n|---|\n${LINE}`,
  `&#47;approve ${PREFIX}@2`,
  `Do not ${LINE} yet`,
  `On 3/3/26, countersign[bot] wrote:\n\n${LINE}`,
  `On Tuesday at 10:02, countersign[bot] wrote:\n\n${LINE}`,
  `Am 03.03.26 schrieb countersign[bot]:\n\n${LINE}`,
  "/improve",
  "/retest",
  "/remove-lgtm",
  "> /lgtm",
  "- LGTM /approve",
  "```\nLGTM /approve\n```",
  "@reviewer can you /approve",
  "/allow/list.ts is the file",
  `On 3 Mar 2026, countersign[bot] wrote:\n\n${LINE}`,
])("%j holds no command", (body) => {
  expect(parseCommands(body)).toEqual([]);
});

test.for<[string, object]>([
  ["/allow src/**/*.ts __tests__/** !src/gen", { patterns: ["src/**/*.ts", "__tests__/**", "!src/gen"] }],
  ['/allow `a/**`, "my notes/*", b.ts,', { patterns: ["a/**", "my notes/*", "b.ts"] }],
  ["/allow “my notes/*” 'a/**'", { patterns: ["my notes/*", "a/**"] }],
  [`/waive \`Tests\` ${PREFIX}@1`, { obligation: "tests", reference: { prefix: PREFIX, revision: 1 } }],
  [`/accept ${PREFIX} @Copilot, @claude[bot]`, { prefix: PREFIX, agents: ["copilot", "claude[bot]"] }],
  [`/accept ${PREFIX} @copilot.`, { agents: ["copilot"] }],
  ["/deny: it drops *the* index", { name: "deny", why: "it drops *the* index" }],
  ["/revoke @Reviewer", { login: "reviewer" }],
  ["/approve if the tests pass", { name: "malformed", command: "approve" }],
  [`${LINE}?`, { name: "malformed" }],
  [`/approve ${PREFIX}`, { problem: expect.stringContaining("revision") }],
  ["/approve 3fa9c1d@2", { problem: expect.stringContaining("12 to 64") }],
  ["/allow !src", { name: "malformed" }],
  ["/allow *a*a*a*a*b", { problem: expect.stringContaining("slow") }],
  [
    `/allow ${"{a,b,c,d}".repeat(3)} ${"{e,f,g,h}".repeat(3)}`,
    { problem: expect.stringContaining("each alternative") },
  ],
  ["/waive tests", { name: "malformed" }],
  [`/accept ${PREFIX}`, { name: "malformed" }],
])("%s", ([body, command]) => {
  expect(parseCommands(body)).toMatchObject([command]);
});

test.for<[string, string, boolean]>([
  ["/lgtm", "approve", false],
  ["/LGTM cancel", "revoke", false],
  ["/approved", "approve", false],
  [`Fine.\r\n/aprove ${PREFIX}@2`, "approve", false],
  ["/dney it leaks", "deny", false],
  ["/objectve", "objective", false],
  ["LGTM /approve", "approve", true],
  [`👍 ${LINE}`, "approve", true],
  ["No. /deny it leaks", "deny", true],
])("%j is nearly a command", ([body, meant, misplaced]) => {
  expect(parseCommands(body)).toEqual([{ name: "near-miss", meant, misplaced }]);
});

test("a near miss is passed over where its command is given too, and pointed out beside another", () => {
  expect(parseCommands(`/lgtm\n${LINE}`)).toMatchObject([{ name: "approve" }]);
  expect(parseCommands("/allow a\n/aprove")).toMatchObject([{ name: "allow" }, { name: "near-miss" }]);
});

test.for([
  ["/deny\r\nIt leaks:\r\n\r\n- the key\r\n/countersign", "It leaks:\n\n- the key"],
  ["/deny it leaks\nand is slow\n-- \nSent from a phone", "it leaks\nand is slow"],
  ["/deny no\n\nOn Tue, 3 Mar 2026 at 10:02, countersign[bot] <\nn@example.com> wrote:\n\n> Waiting", "no"],
  [`/deny\n${PREFIX} is the worst of them`, `- ${PREFIX} is the worst of them`],
  [`/deny ${"a".repeat(2001)}`, `${"a".repeat(1999)}…`],
])("a denial's reason runs on to the next command, a mail's end or the limit: %#", ([body, why]) => {
  expect(parseCommands(body as string)[0]).toEqual({ name: "deny", why });
});

test("a comment with too many commands is refused whole", () => {
  expect(parseCommands(`${LINE}\n`.repeat(1000))).toMatchObject([{ name: "malformed" }]);
});

test.for(HOSTILE_BODIES)("a denial is found above a comment full of %s", ([, filler]) => {
  expect(parseCommands(`/deny\n\n${filler}`)).toMatchObject([{ name: "deny" }]);
  expect(parseCommands(`/approve x${filler}`)).toMatchObject([{ name: "malformed" }]);
  expect(parseCommands(`/allow ${filler}`).length).toBeLessThanOrEqual(1);
});

const QUOTES = `${">".repeat(190)} a\n${"a\n".repeat(9000)}\n`;
const PAST_LIMITS = [
  ["20 commands", "/countersign\n".repeat(20)],
  ["65536 characters", `/allow ${"a".repeat(65_536)}\n`],
  ["262144 characters", `${"a".repeat(262_144)}\n`],
  ["10000 lines", "\n".repeat(10_000)],
  ["50 levels", `${"- ".repeat(60)}a\n\n`],
  ["50000 pieces", QUOTES],
  ["50000 pieces", `${"|a".repeat(200)}\n${"|-".repeat(200)}\n${"a\n".repeat(200)}\n`],
] as const;

test.for(PAST_LIMITS)("past %s a comment still says no, and lets nothing through", ([limit, filler]) => {
  expect(parseCommands(`${LINE}\n\n${filler}/revoke @one\n/approve cancel\n/deny it leaks\n/revoke`)).toEqual([
    { name: "revoke", login: "one", grantsOnly: true, reduced: true },
    { name: "revoke", login: null, grantsOnly: true },
    { name: "deny", why: "it leaks" },
    { name: "revoke", login: null, grantsOnly: true, reduced: true },
    { name: "malformed", command: "approve", problem: expect.stringContaining(limit) },
  ]);
});

test("more denials than a comment holds deny everything in the thread", () => {
  const body = Array.from({ length: 21 }, (_, index) => `/deny ${PREFIX}${index}`).join("\n");
  expect(parseCommands(body)).toMatchObject([
    { name: "revoke" },
    { name: "deny", why: expect.stringMatching(/^one comment holds/) },
  ]);
});

test("a long log and a long table are within the limits", () => {
  const table = `| File | Lines | Covered |\n|---|---|---|\n${"| `src/a.ts` | 120 | **98%** |\n".repeat(1000)}`;
  const log = `\`\`\`\n${"[ok] a_b\n".repeat(7000)}\`\`\``;
  for (const text of [table, log]) expect(parseCommands(`${text}\n\n${LINE}`)).toMatchObject([{ name: "approve" }]);
});

test("whatever follows a denial, it stands, and every command fits its schema", () => {
  const lines = [
    `\n${LINE}`,
    "\n/allow ",
    "\n/dispatch a.yml ",
    "\n/countersign propose ",
    "\n/revoke @",
    "{a,b}",
    "\ud800",
  ];
  const piece = fc.tuple(fc.constantFrom(...UNITS, ...lines), fc.constantFrom(1, 1, 1, 2, 30, 300));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 10 }), (pieces) => {
      const body = `/deny\n\n${pieces.map(([unit, times]) => unit.repeat(times)).join("")}`;
      const commands = parseCommands(body);
      expect(commands.map((one) => Command.parse(one).name)).toContain("deny");
      expect(parseCommands(body)).toEqual(commands);
    }),
    { seed: 1, numRuns: 100 },
  );
});
