import type { RepositoryConnection } from "../github/connection.ts";
import type { GitHubPort } from "../github/port.ts";
import type { Texts } from "../github/texts.ts";
import type { Trees } from "../github/trees.ts";
import type { KeyFile } from "../store/ledger/key-file.ts";
import type { Db } from "../store/tables.ts";
import type { Commit, Ports } from "./ports.ts";

/** What one run of a job works with. */
export interface Gate extends Ports {
  db: Db;
  github: RepositoryConnection & GitHubPort;
  trees: Trees;
  texts: Texts;
  repository: number;
  appId: number;
  /** Signs the ledger. */
  key: KeyFile;
  /** The login of the App's own bot. */
  appLogin(): Promise<string>;
  now(): number;
  /** Writes the job's results and takes the job off the queue, in one transaction. */
  finish(write: (db: Db) => Promise<void>): Promise<void>;
  /** Carries out writes inside a transaction that is open already. */
  write(db: Db, writes: Commit): Promise<void>;
}
