import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { crypto, dsse } from "@sigstore/core";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { startSandboxWithApp } from "../../src/cli/start-sandbox-with-app.ts";
import { digest } from "../../src/core/digest.ts";
import type { EventOf, LedgerEvent } from "../../src/core/ledger/events.ts";
import type { LedgerEntry } from "../../src/core/ledger/ledger-entry.ts";
import { sha256 } from "../../src/core/ledger/signing.ts";
import type { Contract } from "../../src/core/policy/contract.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { loadDocument, saveDocument } from "../../src/store/ledger/documents.ts";
import { KeyFile, openKeyFile } from "../../src/store/ledger/key-file.ts";
import { appendToLedger } from "../../src/store/ledger/ledger.ts";
import { EXPORT, fixture, fixtureClone, fixtureDatabase, KEY, OLD_KEY, THREADS } from "../audit/fixture.ts";
import { offeredLines, runAsAgent } from "../support/executions.ts";
import { entriesIn, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { acceptedObjective, approvedProposal, EDIT, story } from "../support/world.ts";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

const repo = "acme/app";

function cliIn(dir: string, env: Record<string, string> = {}) {
  return (...args: string[]) => runCli(dir, args, env).finished;
}

/** The fixture's database with a key of its own, since the fixture keeps none. */
async function adopted() {
  const database = await fixtureDatabase();
  const cli = cliIn(database.dir, database.env);
  const rotated = await cli("ledger", "rotate", "--lost");
  expect(rotated.status, rotated.stderr).toBe(0);
  const sql = (statement: string, ...values: unknown[]): void => {
    const db = new Sqlite(database.path);
    db.prepare(statement).run(...values);
    db.close();
  };
  return { ...database, repo, cli, sql, pem: rotated.stdout };
}

test.for([["ledger", "export"], ["report"]])("%s writes over neither the database nor the key", async (command) => {
  const { cli, dir, path } = await adopted();
  symlinkSync(path, join(dir, "link"));
  const key = (await cli("ledger", "key")).stdout;
  for (const file of [path, "link", join(dirname(path), "ledger.key")]) {
    const refused = await cli(...command, repo, "-o", file);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("Give --output another file") });
  }
  expect((await cli("ledger", "key")).stdout).toBe(key);
  expect(await cli(...command, repo, "-o", "out")).toMatchObject({ status: 0 });
});

story("an export from a running server verifies across a rotation, with either key", async ({ world }) => {
  const dir = tempFolder();
  const [cli, offline] = [cliIn(dir, world.env), cliIn(dir)];
  const { pull, approved } = await approvedProposal(world);
  writeFileSync(join(dir, "old.pub"), (await cli("ledger", "key")).stdout);
  writeFileSync(join(dir, "new.pub"), (await cli("ledger", "rotate")).stdout);
  await world.agent.merge(pull, "squash");

  const exported = await cli("ledger", "export", world.repo.toUpperCase());
  writeFileSync(join(dir, "ledger.jsonl"), exported.stdout);

  expect(exported).toMatchObject({ status: 0, stderr: "" });
  expect([...new Set(exported.stdout.match(/"key":\d+,/g))]).toEqual(['"key":0,', '"key":1,']);
  expect(statSync(world.env.LEDGER_KEY_PATH as string).mode & 0o777).toBe(0o600);
  const head = /Ledger head `(\w+)`/.exec(approved.summary)?.[1] as string;
  for (const key of ["old.pub", "new.pub"]) {
    expect(await offline("verify", "ledger.jsonl", "--key", key, "--git", world.clone.dir, "--head", head)).toEqual({
      status: 0,
      stdout: expect.stringContaining("1 authorized merge: 1 landed exactly as approved"),
      stderr: "",
    });
  }
});

describe("the database of version 1", () => {
  test("exports the entries that it was saved with", async () => {
    const { dir, cli, env } = await adopted();

    await cli("ledger", "export", repo, "--output", "ledger.jsonl");

    const text = readFileSync(join(dir, "ledger.jsonl"), "utf8");
    expect(text.split("\n").slice(1, -2)).toEqual(EXPORT.split("\n").slice(1, -2));
    expect((await verifyText(text, { key: publicKeyOf({ env }) })).counts.merges).toBe(2);
    await expect(verifyText(text, { key: KEY })).rejects.toThrow("get the current key");
  });

  test("tells a pull request's story, with no key", async () => {
    const { dir, env } = await fixtureDatabase();

    const { stdout } = await cliIn(dir, env)("ledger", "show", repo, `#${THREADS.squashed}`);

    expect(stdout).toMatch(
      /^acme\/app, pull request #1\. 1 change into main: src\/refunds\.js\n.*reviewer approved.*was lost: the digest changed from.*reviewer approved.*agent\[bot\] merged it as \w{7} \(squash\)/s,
    );
  });

  test("holds no private key and no path of the machine that made it", async () => {
    expect(readFileSync((await fixtureDatabase()).path, "latin1")).not.toMatch(/PRIVATE KEY|countersign-fixtures-/);
  });
});

describe("a change in the database", () => {
  test("that cuts the tail is caught by a head that was noted before", async () => {
    const database = await adopted();
    const { seq, hash } = entriesIn(EXPORT).at(-3) as { seq: number; hash: string };
    database.sql("DELETE FROM ledger WHERE seq >= ?", seq);
    writeFileSync(join(database.dir, "key.pub"), database.pem);
    writeFileSync(join(database.dir, "cut.jsonl"), await exportOf(database));
    const verify = (...args: string[]) => database.cli("verify", "cut.jsonl", "--key", "key.pub", ...args);

    expect((await verify()).status).toBe(0);
    expect(await verify("--head", hash)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`after entry ${seq - 1}`),
    });
  });

  test("is not vouched for by what the App signs after it", async () => {
    const database = await adopted();
    const { hash: _, ...entry } = entriesIn(EXPORT).at(-1) as ReturnType<typeof entriesIn>[number];
    const body = JSON.stringify({ ...entry, at: "2020-01-01T00:00:00.000Z" });
    database.sql("UPDATE ledger SET body = ?, hash = ? WHERE seq = ?", body, sha256(body), entry.seq);
    const { db, close } = await openStore(database.env.DATABASE_URL as string);
    const key = new KeyFile(database.env.LEDGER_KEY_PATH as string);
    const events = [{ subject: entry.proposal, event: entry.event }];
    await db
      .transaction()
      .execute((db) => appendToLedger(db, entry.repository, events, 0, key))
      .finally(close);

    await expect(verifyText(await exportOf(database), { key: publicKeyOf(database) })).rejects.toThrow(
      new RegExp(`entry ${entry.seq} .*did not sign it`),
    );
  });

  test("gets no receipt", async () => {
    const { cli, sql } = await adopted();
    sql(`UPDATE ledger SET body = replace(body, '"authorized":false', '"authorized":true')`);

    expect(await cli("receipt", repo, String(THREADS.bypassed))).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("is not as the App signed it"),
    });
  });

  test("lends no other thread's merge to a receipt", async () => {
    const { cli, sql } = await adopted();
    sql("UPDATE proposals SET number = ? WHERE number = ?", THREADS.bypassed, THREADS.squashed);

    expect(await cli("receipt", repo, String(THREADS.bypassed))).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("was merged without authority"),
    });
  });

  test.for([
    ["whose approval had been revoked", "'nothing'", "never given, or no longer stood"],
    ["whose revocation was deleted", "'revoked'", "is missing"],
    ["whose revocation was filed elsewhere", null, "never given, or no longer stood"],
  ] as const)("gets no receipt for a merge %s", async ([, deleted, message]) => {
    const { cli, sql, env } = await adopted();
    const { repository, proposal } = entriesIn(EXPORT).find(({ event }) => event.type === "merged") as LedgerEntry;
    const subject = `${repository}/pull/99`;
    // What the App signs once its record of the proposal has been given the approval back.
    const events = entriesIn(EXPORT)
      .filter((entry) => entry.proposal === proposal)
      .flatMap(({ event }): LedgerEvent[] =>
        event.type === "approved"
          ? [event, { type: "revoked", by: event.by, of: event.by, comment: "comment/1" }]
          : [event],
      )
      .map((event) => ({ subject, event }));
    const store = await openStore(env.DATABASE_URL);
    await appendToLedger(store.db, repository, events, Date.now(), new KeyFile(env.LEDGER_KEY_PATH));
    await store.close();
    const change = deleted ? "DELETE FROM ledger" : "UPDATE ledger SET proposal_id = ''";
    sql(`${change} WHERE proposal_id = ? AND body ->> '$.event.type' = ${deleted ?? "'revoked'"}`, subject);

    expect(await cli("receipt", repo, "99")).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });

  test.for([
    ["an /allow that nobody gave", "an /allow by reviewer that was never given"],
    ["an objective that nobody accepted", "that nobody accepted"],
    ["a verdict that its facts do not give", "but its facts give"],
  ] as const)("gets no receipt for a merge that rests on %s", async ([flaw, message]) => {
    const { cli, env } = await adopted();
    const { repository, proposal } = entriesIn(EXPORT).find(({ event }) => event.type === "merged") as LedgerEntry;
    const genuine = entriesIn(EXPORT).flatMap((entry) => (entry.proposal === proposal ? [entry.event] : []));
    const { contract: original } = genuine.find((event) => event.type === "revised") as EventOf<"revised">;
    const { by } = genuine.find((event) => event.type === "approved") as EventOf<"approved">;
    const store = await openStore(env.DATABASE_URL);
    // What the App signs once its records, which no signature covers, have been changed.
    const contract = await loadDocument<Contract>(store.db, original);
    if (flaw.includes("/allow")) contract.amendments.push({ patterns: ["**"], by, comment: "comment/1" });
    else if (flaw.includes("objective")) {
      const terms = { criteria: [], obligations: [], agents: [2001], acceptance: 1 };
      contract.objectives.push({ ...terms, issue: THREADS.objective, draft: original, status: "active" });
    } else contract.policy.approvals = { low: 2, moderate: 2, high: 2, critical: 2 };
    await saveDocument(store.db, digest(contract), contract);
    const forged: LedgerEvent[] = JSON.parse(JSON.stringify(genuine).replaceAll(original, digest(contract)));
    const events = forged.map((event) => ({ subject: `${repository}/pull/99`, event }));
    await appendToLedger(store.db, repository, events, Date.now(), new KeyFile(env.LEDGER_KEY_PATH));
    await store.close();

    await expect(verifyText(await exportOf({ env, repo }), { key: publicKeyOf({ env }) })).rejects.toThrow(message);
    expect(await cli("receipt", repo, "99")).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});

describe("the key", () => {
  test("is not made anew for a ledger that is signed, and another's is refused", async () => {
    const { dir, env } = await fixtureDatabase();

    await expect(startSandboxWithApp({ dataDir: dir })).rejects.toThrow(/its key is not at .*ledger\.key.*--lost/);
    expect(existsSync(env.LEDGER_KEY_PATH as string)).toBe(false);

    new KeyFile(env.LEDGER_KEY_PATH as string).create();
    await expect(startSandboxWithApp({ dataDir: dir })).rejects.toThrow("which the key file does not list");
  });

  test("is made beside a SQLite file, once, and the first replica's stays", async () => {
    const dir = tempFolder();
    const databaseUrl = `sqlite:${join(dir, "x.db")}`;
    const { db, close } = await openStore(databaseUrl);
    const file = await openKeyFile(db, { databaseUrl }).finally(close);
    const { key } = file.read();

    new KeyFile(join(dir, "ledger.key")).create();

    expect(new KeyFile(join(dir, "ledger.key")).read().key).toBe(key);
    expect(statSync(file.path).mode & 0o777).toBe(0o600);
  });

  test("can be a plain PEM file, and stays in use if that goes away", () => {
    const file = new KeyFile(join(tempFolder(), "own.key"));
    writeFileSync(file.path, generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));
    const { key } = file.read();

    file.rotate();
    const rotated = file.read();
    renameSync(file.path, `${file.path}.away`);

    expect(rotated.succession.map((link) => link.key)).toEqual([key, rotated.key]);
    expect(file.read()).toBe(rotated);
  });

  test("of a replica that missed a rotation signs nothing after its successor", async () => {
    const { env, dir } = await adopted();
    const [key, stale] = [new KeyFile(env.LEDGER_KEY_PATH as string), new KeyFile(join(dir, "stale.key"))];
    writeFileSync(stale.path, readFileSync(key.path));
    key.rotate();
    const { repository, proposal: subject, event } = entriesIn(EXPORT)[0] as ReturnType<typeof entriesIn>[number];
    const { db, close } = await openStore(env.DATABASE_URL as string);
    const append = (file: KeyFile) =>
      db.transaction().execute((db) => appendToLedger(db, repository, [{ subject, event }], 0, file));

    await append(key);

    await expect(append(stale).finally(close)).rejects.toThrow("as of its last rotation");
  });
});

describe("a receipt", () => {
  function open(text: string, pem: string) {
    const { payload, payloadType, signatures } = JSON.parse(text);
    const bytes = Buffer.from(payload, "base64");
    const holds = (body: Buffer, key = crypto.createPublicKey(pem)): boolean =>
      crypto.verify(dsse.preAuthEncoding(payloadType, body), key, Buffer.from(signatures[0].sig, "base64"));
    expect(payloadType).toBe("application/vnd.in-toto+json");
    expect([holds(bytes), holds(Buffer.from(`${bytes} `)), holds(bytes, OLD_KEY)]).toEqual([true, false, false]);
    return JSON.parse(bytes.toString());
  }

  test("for a merge names the landed commit, and Sigstore's DSSE code verifies it", async () => {
    const { cli, pem } = await adopted();
    const merge = entriesIn(EXPORT).find(({ event }) => event.type === "merged");

    const statement = open((await cli("receipt", repo, String(THREADS.squashed))).stdout, pem);

    expect(statement).toMatchObject({
      _type: "https://in-toto.io/Statement/v1",
      subject: [{ name: "acme/app@refs/heads/main", digest: { gitCommit: Reflect.get(merge?.event ?? {}, "commit") } }],
      predicate: {
        authority: { basis: "approval", by: [{ login: "reviewer" }] },
        merge: { method: "squash" },
        ledger: { seq: merge?.seq, hash: merge?.hash },
      },
    });
    expect(digest(statement.predicate.action)).toBe(statement.predicate.binding.digest);
  });

  story("for a tool call is of the latest use, and each use needed its own approval", async ({ world }) => {
    const issue = await world.maintainer.openIssue("Drop the table");
    const number = String(issue.number);
    const cli = cliIn(tempFolder(), world.env);
    for (const approver of [world.reviewer, world.reviewer2]) {
      const request = runAsAgent(world, ["request", "--issue", number, "--tool", "db.drop", "--arguments", "{}"]);
      await approver.comment(issue, await offeredLines(request, "stderr"));
      expect((await request.finished).status).toBe(0);
    }

    const { predicate } = open((await cli("receipt", world.repo, number)).stdout, (await cli("ledger", "key")).stdout);

    expect(predicate).toMatchObject({ action: { name: "db.drop" }, authority: { by: [{ login: "reviewer2" }] } });
    expect((await verifyText(await exportOf(world), { key: publicKeyOf(world) })).counts.claims).toBe(2);
  });

  story("for a merge under an objective is given", async ({ world }) => {
    const { body } = await acceptedObjective(world, "- [ ] Raise the limit in `src/limits.ts`");
    const pull = await world.agent.propose("work", EDIT, { body });
    await world.reviewer.approve(pull);
    await world.agent.merge(pull);

    const { status, stderr } = await cliIn(tempFolder(), world.env)("receipt", world.repo, String(pull.number));

    expect(status, stderr).toBe(0);
  });

  test("for a merge whose approval was carried over is given", async () => {
    const { cli } = await adopted();

    expect(await cli("receipt", repo, String(THREADS.carried))).toMatchObject({ status: 0, stderr: "" });
  });

  test("for a run names its digest and its id", async () => {
    const { cli, pem } = await adopted();
    const receipt = (...args: string[]) => cli("receipt", repo, String(THREADS.dispatched), ...args);

    const { subject, predicate } = open((await receipt()).stdout, pem);

    expect(subject).toEqual([{ name: "deploy.yml", digest: { sha256: digest(predicate.action) } }]);
    expect(predicate.action.inputs.target).toBe("staging");
    expect((await receipt("--run", String(predicate.run))).status).toBe(0);
    expect((await receipt("--run", String(predicate.run + 1))).status).toBe(1);
  });
});

test("verify reads standard input", async () => {
  const { child, finished } = runCli(tempFolder(), [
    "verify",
    "-",
    "--key",
    fixture("key.pub"),
    "--git",
    fixtureClone(),
  ]);
  child.stdin?.end(EXPORT);

  expect(await finished).toMatchObject({ status: 0, stdout: expect.stringContaining("1 bypass on record") });
});

test("each mistake is explained, with no stack trace", async () => {
  const { cli, dir } = await adopted();
  writeFileSync(join(dir, "empty"), "");
  writeFileSync(join(dir, "utf16"), Buffer.from(`\ufeff${EXPORT}`, "utf16le"));
  const [ledger, key] = [fixture("ledger.jsonl"), fixture("key.pub")];
  const mistakes: [string[], string][] = [
    [["ledger", "export", "acme/other"], "such as acme/app"],
    [["ledger", "export", repo, "-o", "no/such/folder"], "Cannot write no/such/folder"],
    [["ledger", "show", repo, "99"], "says nothing of #99"],
    [["ledger", "rotate", "--lost"], "Leave out --lost"],
    [["receipt", repo, String(THREADS.bypassed)], "was merged without authority"],
    [["receipt", repo, String(THREADS.open)], "no such merge or run"],
    [["report", repo, "--since", "2027-02-30"], "Give a day"],
    [["verify", "missing", "--key", key], "Cannot read missing"],
    [["verify", "empty", "--key", key], "the file is empty"],
    [["verify", "utf16", "--key", key], "saved as UTF-8"],
    [["verify", ledger, "--key", ledger], "gives no Ed25519 public key"],
    [["verify", ledger, "--key", key, "--git", "missing"], "is not a git repository"],
    [["verify", ledger, "--key", key, "--git", "empty"], "is not a git repository"],
    [["verify", ledger, "--key", key, "--head", "abc"], "64 hex digits"],
  ];

  for (const [args, message] of mistakes) {
    const { stderr, ...rest } = await cli(...args);
    expect(rest, args.join(" ")).toEqual({ status: 1, stdout: "" });
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("    at ");
  }
  expect((await cliIn(tempFolder())("ledger", "key")).stderr).toContain("makes one at its first start");
});
