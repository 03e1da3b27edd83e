import { createPrivateKey, generateKeyPairSync, randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../core/errors.ts";
import { type Keyring, keyToHex, type Link, STATEMENTS, signWith } from "../../core/ledger/signing.ts";
import { databaseUrl } from "../database/database-url.ts";
import type { Db } from "../tables.ts";

const LINK = /^key ([0-9a-f]{64})(?: ([0-9a-f]{128}))?\r?$/gm;

/** The ledger's private key in PEM, then a line for each public key that the App has had. Replicas share one file. */
export class KeyFile {
  #loaded: { version: string; keyring: Keyring } | null = null;

  constructor(readonly path: string) {}

  exists(): boolean {
    return fs.existsSync(this.path);
  }

  /** Follows a rotation at once. A server whose file goes away keeps signing with the key that it has. */
  read(): Keyring {
    if (this.#loaded && !this.exists()) return this.#loaded.keyring;
    return this.#attempt("read", () => {
      const { ino, mtimeMs, size } = fs.statSync(this.path);
      const version = `${ino} ${mtimeMs} ${size}`;
      if (this.#loaded?.version !== version)
        this.#loaded = { version, keyring: parse(fs.readFileSync(this.path, "utf8")) };
      return this.#loaded.keyring;
    });
  }

  /** Makes a key that follows the `lost` ones. If another replica has just made one, that one stays. */
  create(lost: string[] = []): void {
    const draft = `${this.path}.${randomUUID()}`;
    this.#attempt("created", () => {
      fs.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      const earlier = lost.map((key) => ({ key, endorsement: null }));
      try {
        fs.writeFileSync(draft, nextKey(earlier, null), { mode: 0o600, flush: true });
        fs.linkSync(draft, this.path);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      } finally {
        fs.rmSync(draft, { force: true });
      }
      syncFolderOf(this.path);
    });
  }

  /** Replaces the private key with a new one, for which the old one signs. */
  rotate(): void {
    this.read();
    this.#attempt("replaced", () => {
      const path = fs.realpathSync(this.path);
      const draft = `${path}.new`;
      // Held from before the old key is read, so that two rotations cannot both succeed the same key.
      fs.closeSync(fs.openSync(draft, "wx", 0o600));
      try {
        const old = this.read();
        const { uid, gid } = fs.statSync(path);
        fs.writeFileSync(draft, nextKey(old.succession, old), { flush: true });
        if (fs.statSync(draft).uid !== uid) fs.chownSync(draft, uid, gid);
        fs.renameSync(draft, path);
      } catch (error) {
        fs.rmSync(draft);
        throw error;
      }
      syncFolderOf(path);
    });
  }

  #attempt<T>(verb: string, act: () => T): T {
    try {
      return act();
    } catch (cause) {
      const problem = `The ledger's key ${this.path} cannot be ${verb}: ${(cause as Error).message}`;
      throw new UserError(`${problem}. Check LEDGER_KEY_PATH.`, { cause });
    }
  }
}

function parse(text: string): Keyring {
  const privateKey = createPrivateKey(text);
  if (privateKey.asymmetricKeyType !== "ed25519") throw new Error("it is not an Ed25519 key");
  const key = keyToHex(privateKey);
  const listed = [...text.matchAll(LINK)].map(([, key = "", endorsement = null]): Link => ({ key, endorsement }));
  const succession = listed.length > 0 ? listed : [{ key, endorsement: null }];
  if (succession.at(-1)?.key !== key) throw new Error("its last line names another key than the one it holds");
  return { privateKey, key, succession };
}

function nextKey(earlier: Link[], endorser: Keyring | null): string {
  const pem = generateKeyPairSync("ed25519", {
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" },
  }).privateKey;
  const key = keyToHex(createPrivateKey(pem));
  const endorsement = endorser && signWith(endorser, STATEMENTS.successor(earlier.length, key));
  const lines = [...earlier, { key, endorsement }].map((link) => `key ${link.key} ${link.endorsement ?? ""}`.trim());
  return `${pem}${lines.join("\n")}\n`;
}

/** Entries that are signed with a key must not outlast it through a power cut. */
function syncFolderOf(path: string): void {
  if (process.platform === "win32") return;
  const folder = fs.openSync(dirname(path), "r");
  fs.fsyncSync(folder);
  fs.closeSync(folder);
}

/** Which of the App's keys this is, counting from 0. */
export function positionOf(signer: string, { succession }: Keyring): number {
  const position = succession.findIndex(({ key }) => key === signer);
  if (position >= 0) return position;
  throw new UserError(
    `The ledger in this database is signed with the key ${signer}, which the key file does not list. ` +
      "Set LEDGER_KEY_PATH to this database's own key file, as of its last rotation.",
  );
}

export interface KeySettings {
  databaseUrl: string;
  ledgerKeyPath?: string;
}

export function keyFileOf(settings: KeySettings): KeyFile {
  if (settings.ledgerKeyPath) return new KeyFile(settings.ledgerKeyPath);
  const database = databaseUrl(settings.databaseUrl);
  return new KeyFile(join(database.engine === "sqlite" ? dirname(database.path) : "data", "ledger.key"));
}

/** The key for a server. One is made only while nothing has been signed. */
export async function openKeyFile(db: Db, settings: KeySettings): Promise<KeyFile> {
  const file = keyFileOf(settings);
  const newestFirst = db.selectFrom("ledger").select("signer").orderBy("repository_id", "desc").orderBy("seq", "desc");
  const signed = await newestFirst.limit(1).executeTakeFirst();
  if (!file.exists() && signed) {
    throw new UserError(
      `The ledger in this database is signed, and its key is not at ${file.path}. Put the file back, or set ` +
        "LEDGER_KEY_PATH to it. If it is gone for good, run `countersign ledger rotate --lost`.",
    );
  }
  if (!file.exists()) file.create();
  const keyring = file.read();
  if (signed) positionOf(signed.signer, keyring);
  return file;
}
