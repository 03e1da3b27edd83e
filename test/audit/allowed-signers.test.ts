import { expect, test } from "vitest";
import { parseAllowedSigners } from "../../src/audit/allowed-signers.ts";
import { makeKey } from "../support/ssh-keys.ts";

const KEY = makeKey().line;
const parse = (text: string) => parseAllowedSigners(text, "list");

test.for<[string, object]>([
  [`\uFEFF# Approvers\r\n\r\n  Reviewer\t${KEY.replace(" ", "\t")} my "laptop\r\n`, { names: ["reviewer"] }],
  [`"@reviewer, reviewer@example.com,42" ${KEY}`, { names: ["reviewer", "42"] }],
  [`reviewer, maintainer ${KEY}`, { names: ["reviewer", "maintainer"] }],
  [`42+reviewer@users.noreply.github.com ${KEY}`, { names: ["42", "reviewer"] }],
  [`reviewer,maintainer,!main* ${KEY}`, { names: ["reviewer"] }],
  [`reviewer NAMESPACES="git,countersign-*",valid-after="20270102Z" ${KEY}`, { after: Date.UTC(2027, 0, 2) }],
  [`reviewer valid-before=202701021530Z ${KEY}`, { after: -Infinity, before: Date.UTC(2027, 0, 2, 15, 30) }],
])("reads line %#", ([text, signer]) => {
  expect(parse(text)).toMatchObject([{ key: KEY, ...signer }]);
});

test("someone whose key is only for git is listed, with no key", () => {
  const text = `reviewer ${KEY}\nmaintainer namespaces="git" ${KEY}\nsomeone@example.com namespaces="git" ${KEY}`;
  expect(parse(text).slice(1)).toMatchObject([
    { names: ["maintainer"], key: null },
    { names: [], key: null },
  ]);
});

test.for([
  [`\nreviewer@example.com ${KEY}`, "list:2: reviewer@example.com names no GitHub account"],
  [`* ${KEY}`, "names no GitHub account"],
  [`${KEY} reviewer`, "list:1: expected a GitHub login"],
  [`reviewer maintainer ${KEY}`, "maintainer is no option"],
  [`reviewer cert-authority ${KEY}`, "certificates"],
  [`reviewer valid-after="2027-01-02" ${KEY}`, "is no time"],
  [`reviewer ${KEY.slice(0, -8)}`, "cut short"],
  [`reviewer namespaces="git" ${KEY}`, "lists no key for the namespace"],
  ["", "lists no key"],
  ["-----BEGIN OPENSSH PRIVATE KEY-----\nsecret", "holds a private key"],
] as const)("refuses list %#", ([text, problem]) => {
  expect(() => parse(text)).toThrow(problem);
});
