import { type Action, type ExecutionAction, fingerprintOf, isWithheld, outlineOf } from "../core/action/action.ts";
import { DIRTY_STATES } from "../core/action/client-action.ts";
import { digest } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { RunState } from "../core/run/run.ts";
import { Notice } from "../core/thread/notice.ts";
import { Execution } from "../core/thread/state.ts";
import { loadDocument, StoredDocument } from "../store/ledger/documents.ts";
import type { KeyFile } from "../store/ledger/key-file.ts";
import { contains, parseColumn } from "../store/rows.ts";
import type { Db } from "../store/tables.ts";

export const EXECUTION_KINDS: string[] = ["workflow_dispatch", "command", "tool"] satisfies ExecutionAction["kind"][];

export interface Target {
  digest: Digest;
  action: ExecutionAction;
}

/** An action as one repository holds it: for a proposal, or for a run or a comment that never became one. */
export interface Trace extends Target {
  repository: number;
  proposal: { execution: Execution; number: number } | null;
}

/** One repository's part of a redaction. */
export interface Scope {
  db: Db;
  key: KeyFile;
  repository: number;
  target: Target;
  words: string[];
  now: number;
}

/** The one stored action whose digest starts like this. */
export async function findTarget(db: Db, prefix: string): Promise<Target> {
  const rows = await db.selectFrom("documents").selectAll().where("digest", "like", `${prefix}%`).limit(2).execute();
  const stored = rows.map(({ digest, body }) => ({
    digest: digest as Digest,
    action: parseColumn(StoredDocument, body, "documents", digest) as Action,
  }));
  const found = [...stored, ...(await unproposed(db)).filter((one) => one.digest.startsWith(prefix))];
  const [first] = found;
  if (!first) {
    throw new UserError(
      `This database holds no arguments whose digest starts with ${prefix}. Copy the digest from the proposal's check, ` +
        "and run this with the server's DATABASE_URL.",
    );
  }
  if (found.some((other) => other.digest !== first.digest))
    throw new UserError(`More than one digest starts with ${prefix}. Give more of its digits.`);
  const { action } = first;
  if (Array.isArray(action) || action.kind === "pull_request") {
    throw new UserError(
      `${first.digest} is a pull request's changes, which cannot be redacted. The ledger holds their paths and ids, and no file's content.`,
    );
  }
  if (!EXECUTION_KINDS.includes(action.kind))
    throw new UserError(`${first.digest} is no dispatch, command or tool call, so it cannot be redacted.`);
  if (action.kind === "workflow_dispatch" && !isWithheld(action) && Object.keys(action.inputs).length === 0)
    throw new UserError(`The dispatch ${first.digest} has no inputs, so there is nothing to redact.`);
  return { digest: first.digest, action };
}

/**
 * Wherever the target's arguments are: under its digest, under the digests that they have at other commits of those
 * repositories, and under every other digest of a proposal that had one of these.
 */
export async function findTraces(db: Db, target: Target): Promise<Trace[]> {
  const all = [...(await proposed(db, target.action)), ...(await unproposed(db))];
  const repositories = new Set(all.filter((one) => one.digest === target.digest).map((one) => one.repository));
  const alike = ({ repository, action }: Trace): boolean =>
    repositories.has(repository) && !isWithheld(action) && fingerprintOf(action) === fingerprintOf(target.action);
  const digests = new Set([target.digest, ...all.filter(alike).map((one) => one.digest)]);
  // A set's iteration takes in what is added meanwhile.
  for (const known of digests) {
    for (const { proposal } of all.filter((one) => one.digest === known))
      for (const other of proposal?.execution.digests ?? []) if (other) digests.add(other);
  }
  return all.filter((one) => digests.has(one.digest));
}

/** Every action of every proposal that has this one's kind and name. */
async function proposed(db: Db, like: ExecutionAction): Promise<Trace[]> {
  const { kind, name } = outlineOf(like);
  const rows = await db
    .selectFrom("proposals")
    .select(["id", "repository_id as repository", "number", "state"])
    .where("base", "is", null)
    .where(contains("state", JSON.stringify(name)))
    .execute();
  const traces: Trace[] = [];
  for (const { id, repository, number, state } of rows) {
    const execution = parseColumn(Execution, state, "proposals", id);
    if (execution.kind !== kind || execution.name !== name) continue;
    for (const digest of execution.digests.filter((one) => one !== null))
      traces.push({ repository, digest, action: await loadDocument(db, digest), proposal: { execution, number } });
  }
  return traces;
}

/** The actions that runs and deliveries hold, for which there may be no document. */
async function unproposed(db: Db): Promise<Trace[]> {
  const runs = db.selectFrom("runs").selectAll().where(contains("state", '"action":{'));
  const deliveries = db.selectFrom("deliveries").selectAll().where(contains("notice", '"action":{'));
  const held = (repository: number, actions: (ExecutionAction | null)[]): Trace[] =>
    actions.flatMap((action) => (action ? [{ repository, digest: digest(action), action, proposal: null }] : []));
  return [
    ...(await runs.execute()).flatMap(({ repository_id, run_id, state }) =>
      held(repository_id, [parseColumn(RunState, state, "runs", repository_id, run_id).action]),
    ),
    ...(await deliveries.execute()).flatMap((row) =>
      held(Number.parseInt(row.job_key, 10), actionsIn(parseColumn(Notice, row.notice, "deliveries", row.id))),
    ),
  ];
}

function actionsIn(notice: Notice): (ExecutionAction | null)[] {
  if (notice.kind === "commented") return notice.comment.commands.map((one) => ("action" in one ? one.action : null));
  return "action" in notice ? [notice.action] : [];
}

/** A shorter word turns up in other text by chance. */
const SHORTEST = 8;

/** The words in an action's arguments, longest first. Nobody has said which of them is the secret. */
export function wordsOf(actions: ExecutionAction[]): string[] {
  const words = actions.flatMap((action) => textsIn(argumentsOf(action))).flatMap((text) => text.split(/[\s=]+/));
  return [...new Set(words)].filter((word) => word.length >= SHORTEST).sort((a, b) => b.length - a.length);
}

export function mask(text: string, words: string[]): string {
  return words.reduce((rest, word) => rest.replaceAll(word, "…"), text);
}

function argumentsOf(action: ExecutionAction): unknown {
  if (action.kind === "workflow_dispatch") return action.inputs;
  if (action.kind === "tool") return [action.arguments, action.writes, action.show];
  const { argv, env, show, dirty, unpushed } = action;
  return [argv.slice(1), env, show, DIRTY_STATES.map((state) => dirty?.[state]), unpushed?.branch, unpushed?.refs];
}

function textsIn(value: unknown): string[] {
  if (typeof value !== "object") return value === undefined ? [] : [String(value)];
  return Object.values(value ?? {}).flatMap(textsIn);
}
