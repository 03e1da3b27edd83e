import fc from "fast-check";
import { expect, test } from "vitest";
import { atOnce } from "../../src/core/steps.ts";
import { allowPatterns } from "../../src/core/verdict/allow-patterns.ts";
import { exact } from "../../src/markdown/markdown.ts";
import { NOT_REPEATED, renderArguments, withoutArguments } from "../../src/markdown/render-arguments.ts";

const shown = (value: unknown): string => renderArguments({ v: 1, kind: "tool", name: "t", arguments: value });
const linesOf = (text: string): string[] => text.split("\n").slice(3, -1);

test.for([
  ["a Cyrillic letter in a Latin word", "refs/heads/m\u0430in"],
  ["a word that is all look-alikes", "bin/\u0441\u043e\u0440\u0443"],
  ["the same as a folder", "\u0441\u043e\u0440\u0443/x"],
  ["a Greek omicron", "pr\u03bfd"],
  ["an Armenian letter", "pr\u0585d"],
  ["a Cherokee letter", "\u13aaPI"],
  ["full-width letters", "\uff4d\uff41\uff49\uff4e"],
  ["mathematical letters", "\u{1d5c6}ain"],
  ["a ligature", "con\ufb01g"],
  ["the Kelvin sign", "\u212aEY"],
  ["a dotless i", "ma\u0131n"],
  ["a phonetic g", "sta\u0261ing"],
  ["a combining mark", "mai\u0307n"],
  ["a hyphen that is none", "\u2010\u2010dry-run"],
  ["a slash that is none", "docs\u2215a.md"],
  ["a full stop that is none", "example\u2024com"],
  ["quotes that quote nothing", "echo \u2018a; rm x\u2019"],
  ["a digit of another script", "v1.\u0665"],
] as const)("%s: escaped", ([, text]) => {
  expect(exact(text)).toMatch(/^[ -~]+$/);
  expect(shown(text)).toMatch(/^[ -~\n]+$/);
  expect(atOnce(allowPatterns([text])).join()).toMatch(/^[ -~]+$/);
});

test.for([
  "Исправить ошибку с входом",
  "docs/отчёт_2024.md",
  "Διόρθωση σφάλματος",
  "修复API错误，请检查：日志",
  "サーバーをrestartする",
  "배포 v2를 시작",
  "Déploiement de l’été à Zürich – Łódź",
  "Tiếng Việt",
  "Yapılandırma değişikliği",
  "תיקון שגיאה",
  "إصلاح الخطأ",
  "हिन्दी में",
  "done 🎉",
])("%s stays readable", (text) => {
  expect(exact(text)).toBe(`\`${text}\``);
  expect(shown(text)).toContain(text);
});

test.for([" ", "\n", "\t", "\u00a0", "\u2800"])("3,000 of %j are counted, and what follows is in view", (blank) => {
  expect(linesOf(shown(`echo hello${blank.repeat(3000)}; echo HIDDEN`))).toContainEqual(
    expect.stringMatching(/^ {2}"arguments": "echo hello\\\{3000 × \S+\}; echo HIDDEN"$/),
  );
});

const piece = fc.constantFrom(...'a \n\t\\"`↪{×а字😀', "\\{9 × space}", "/approve ", "x".repeat(70), " ".repeat(8));

test("no line is wider than the screen or can pass for a command, and the value can be read back", () => {
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 150 }), (value) => {
      const lines = linesOf(shown(value));
      expect(lines.filter((line) => [...line].length > 90 || line.trim().startsWith("/"))).toEqual([]);
      const json = lines
        .join("\n")
        .replaceAll("\n    ↪", "")
        .replace(/\\\{(\d+) × ([^}]+)\}|\\./g, (all, times, unit) =>
          times ? (unit === "space" ? " " : unit).repeat(Number(times)) : all,
        );
      expect(JSON.parse(json).arguments).toBe(value);
      expect(withoutArguments(`Before.\n\n${shown(value)}\n\nAfter.`)).toBe(`Before.\n\n${NOT_REPEATED}\n\nAfter.`);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a long list says how long it is", () => {
  expect(shown(Array(500).fill(""))).toContain("The exact arguments (507 lines):");
});

test("a shell's line reads as it was typed, hides nothing, and goes with the arguments", () => {
  const script = `grep "a\\.b" x\n\`\`\`\n/approve abc\u202e${" ".repeat(200)}; rm -r y`;
  const command = { v: 1, kind: "command", cwd: ".", commit: "0".repeat(40), env: {}, files: {} };
  const shown = renderArguments({ ...command, argv: ["bash", "-c", script] } as never);

  expect(shown).toContain('````console\n$ grep "a\\.b" x\n> ```\n> /approve abc\\u202e\\{200 × space}; rm -r y\n````');
  expect(withoutArguments(`Before\n\n${shown}\n\nAfter`)).toMatch(
    /^Before\n\nIts arguments are not repeated[^\n]*\n\nAfter$/,
  );
  expect(renderArguments({ ...command, argv: ["bash", "-c", "$0", "id"] } as never)).toMatch(/^The exact arguments/);
});
