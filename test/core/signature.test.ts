import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { parsePolicy } from "../../src/core/policy/parse-policy.ts";
import { fingerprint, parsePublicKey } from "../../src/core/signature/ssh.ts";
import {
  NAMESPACE,
  readSigned,
  type Signed,
  Statement,
  statementText,
  verifySigned,
  writeSigned,
} from "../../src/core/signature/statement.ts";
import { makeKey } from "../support/ssh-keys.ts";

const statement = Statement.parse({
  repository: 12,
  thread: 7,
  digest: "3f".repeat(32),
  session: "12/pull/7/1",
  revision: 2,
  nonce: "1".repeat(32),
  time: 1_800_000_000,
  commands: ["/allow docs/é*", "/approve 3f3f3f3f3f3f3f3f@2"],
});
const text = statementText(statement);
const carried = (signature: string): Signed => readSigned(writeSigned(statement, signature)) as Signed;

describe.skipIf(spawnSync("ssh-keygen", ["-?"]).error)("with OpenSSH's own programs", () => {
  const folder = mkdtempSync(join(tmpdir(), "cs-ssh-"));
  const env = { PATH: process.env.PATH, SSH_AUTH_SOCK: join(folder, "agent") };
  const run = (program: string, args: string[], input = ""): string =>
    execFileSync(program, args, { cwd: folder, env, input, encoding: "utf8", stdio: "pipe" });
  const generate = (name: string, type: string, bits: string): string => {
    run("ssh-keygen", ["-q", "-N", "", "-C", "a comment", "-t", type, "-b", bits, "-f", name]);
    return readFileSync(join(folder, `${name}.pub`), "utf8");
  };
  afterAll(() => rmSync(folder, { recursive: true }));

  test.each([
    ["ed25519", "256"],
    ["ecdsa", "256"],
    ["ecdsa", "384"],
    ["ecdsa", "521"],
    ["rsa", "2048"],
  ])("%s of %s bits verifies, from a file and from an agent", async (type, bits) => {
    const name = type + bits;
    const { key } = parsePublicKey(generate(name, type, bits)) as { key: string };
    const sign = (file: string, ...options: string[]): Signed =>
      carried(run("ssh-keygen", ["-Y", "sign", "-n", NAMESPACE, "-f", file, ...options], text));
    expect(run("ssh-keygen", ["-l", "-f", name])).toContain(fingerprint(key));
    expect(verifySigned(sign(name), [key])).toEqual({ key });
    expect(verifySigned(sign(name, "-O", "hashalg=sha256"), [key])).toEqual({ key });
    expect(verifySigned(sign(name, "-n", "git"), [key])).toEqual({ fault: "namespace" });
    expect(verifySigned({ ...sign(name), statement: { ...statement, revision: 3 } }, [key])).toEqual({
      fault: "forged",
    });

    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { env });
    try {
      await once(agent.stdout, "data");
      run("ssh-add", [name]);
      rmSync(join(folder, name));
      expect(verifySigned(sign(`${name}.pub`), [key])).toEqual({ key });
    } finally {
      agent.kill();
      await once(agent, "exit");
    }
  });

  test("a short RSA key is refused", () => {
    expect(parsePublicKey(generate("short", "rsa", "1024"))).toEqual({ problem: expect.stringContaining("2048") });
  });

  test.each(["sk-ssh-ed25519@openssh.com", "sk-ecdsa-sha2-nistp256@openssh.com"] as const)(
    "a made signature of %s, with no device, is one that OpenSSH accepts",
    (type) => {
      const key = makeKey(type);
      writeFileSync(join(folder, "signers"), `me ${key.line}\n`);
      writeFileSync(
        join(folder, "sig"),
        `-----BEGIN SSH SIGNATURE-----\n${key.sign(text)}\n-----END SSH SIGNATURE-----\n`,
      );
      const verify = ["-Y", "verify", "-f", "signers", "-I", "me", "-n", NAMESPACE, "-s", "sig"];
      expect(run("ssh-keygen", verify, text)).toContain("Good");
    },
  );
});

test.each(["sk-ssh-ed25519@openssh.com", "sk-ecdsa-sha2-nistp256@openssh.com"] as const)(
  "a made signature of %s has to show a touch",
  (type) => {
    const { line, sign } = makeKey(type);
    expect(verifySigned(carried(sign(text)), [line])).toEqual({ key: line });
    expect(verifySigned(carried(sign(text, { touched: false })), [line])).toEqual({ fault: "untouched" });
  },
);

test("no byte of a signature can be changed or cut off", () => {
  const { line, sign } = makeKey("sk-ssh-ed25519@openssh.com");
  const bytes = Buffer.from(sign(text), "base64");
  for (const [index, byte] of bytes.entries())
    for (const broken of [bytes.subarray(0, index), Buffer.from(bytes).fill(byte ^ 1, index, index + 1)])
      expect(verifySigned({ statement, signature: broken.toString("base64") }, [line])).toHaveProperty("fault");
});

test("the signed text is fixed", () => {
  expect(text).toBe(
    `countersign 1\nrepository 12\nthread 7\ndigest ${"3f".repeat(32)}\nsession 12/pull/7/1\nrevision 2\nnonce ${"1".repeat(32)}\ntime 1800000000\n\n/allow docs/é*\n/approve 3f3f3f3f3f3f3f3f@2\n`,
  );
});

test("a comment survives CRLF and trimming, and holds nothing but its commands", () => {
  const body = writeSigned(statement, "AAAA");
  expect(readSigned(` ${body.replaceAll("\n", " \r\n")}\r\n`)).toEqual({ statement, signature: "AAAA" });
  expect(readSigned(`Looks good\n${body}`)).toBe("unreadable");
  expect(readSigned(`${body}\n/approve`)).toBeNull();
  const digits = { ...statement, digest: null, session: null };
  expect(readSigned(writeSigned(digits, "AAAA"))).toEqual({ statement: digits, signature: "AAAA" });
});

describe("a policy's keys", () => {
  const { line } = makeKey();
  const read = (approvers: string): unknown => parsePolicy(Buffer.from(`approvers: ${approvers}`));

  test("lose their comments, and are left out when there are none", () => {
    expect(read(`{ keys: { Maya: ["${line} laptop"] }, self: signed }`)).toMatchObject({
      policy: { approvers: { keys: [{ user: "maya", keys: [line] }], self: "signed" } },
    });
    expect(read("{ keys: {}, self: never }")).toEqual(read("{}"));
  });

  test.each([
    ["{ self: signed }", "nobody can sign"],
    ["{ keys: { maya: [] } }", "at least one key"],
    ['{ keys: { maya: ["ssh-ed25519 AAAA"] } }', "cut short"],
    [`{ keys: { maya: ["${line.replace("ssh-ed25519", "ssh-rsa")}"] } }`, "another type"],
    ['{ keys: { maya: ["-----BEGIN OPENSSH PRIVATE KEY-----"] } }', "private key"],
    [`{ keys: { maya: ["${line}"], noor: ["${line}"] } }`, "only one account"],
  ])("refuse %s", (approvers, cause) => {
    expect(read(approvers)).toMatchObject({ problems: [{ message: expect.stringContaining(cause) }] });
  });
});
