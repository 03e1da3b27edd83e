import type { Digest } from "../../core/ids.ts";
import type { LedgerEvent, Recorder } from "../../core/ledger/events.ts";
import type { PolicyInForce, PolicySource } from "../../core/policy/in-force.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import type { Objective } from "../../core/thread/objective.ts";
import { loadAnswers, saveAnswer } from "../../store/comments.ts";
import { type Delivery, finishDeliveries } from "../../store/deliveries.ts";
import { saveDocument } from "../../store/ledger/documents.ts";
import { appendToLedger } from "../../store/ledger/ledger.ts";
import { enqueue } from "../../store/queue/queue.ts";
import { loadPins } from "../../store/repositories.ts";
import type { Db } from "../../store/tables.ts";
import type { Gate } from "../gate.ts";
import { People } from "../policy/people.ts";
import { readPolicy } from "../policy/read-policy.ts";
import type { GitHubPort, Post } from "../ports.ts";
import { Conversation } from "./conversation.ts";

type Write = (db: Db, now: number) => Promise<void>;

/** One pass over a thread. Nothing that it finds is stored until `commit`, which stores all of it or none. */
export class Pass {
  /** Actions and contracts that the ledger's new entries name. */
  readonly documents = new Map<Digest, object>();
  /** The uses of capabilities that `commit` will take. */
  readonly uses: { agent: string; holder: string }[] = [];
  /** On an issue: its objective as this pass has left it, which the store does not have yet. */
  objective: Objective | null = null;
  readonly #events: { subject: string; event: LedgerEvent }[] = [];
  readonly #writes: Write[] = [];

  private constructor(
    readonly gate: Gate,
    readonly number: number,
    readonly inForce: PolicyInForce,
    readonly conversation: Conversation,
    readonly people: People,
  ) {}

  /** `readAt` is when GitHub was asked for `source` and `posts`. */
  static async begin(
    gate: Gate,
    number: number,
    live: { posts: Post[] } & ({ source: PolicySource | null; readAt: number } | { inForce: PolicyInForce }),
    deliveries: Delivery<ThreadNotice>[],
    people = new People(gate.github),
  ): Promise<Pass> {
    const { db, repository } = gate;
    const inForce = "inForce" in live ? live.inForce : await readPolicy(gate, live.source, live.readAt);
    const conversation = new Conversation(gate, live.posts, deliveries, await loadAnswers(db, repository, number));
    const pinned = [...(await loadPins(db, repository))].map(([login, id]): [number, string] => [id, login]);
    const posters = live.posts.flatMap(({ by }): [number, string][] => (by ? [[by.id, by.login]] : []));
    for (const [id, login] of [...pinned, ...posters]) people.names.set(id, login);
    return new Pass(gate, number, inForce, conversation, people);
  }

  get github(): GitHubPort {
    return this.gate.github;
  }

  get policy(): Policy {
    return this.inForce.policy;
  }

  recorder(subject: string): Recorder {
    return (event) => void this.#events.push({ subject, event: structuredClone(event) });
  }

  write(write: Write): void {
    this.#writes.push(write);
  }

  commit(done: Delivery<ThreadNotice>[]): Promise<void> {
    const { gate, number, conversation } = this;
    const { repository } = gate;
    return gate.finish(async (db) => {
      const now = gate.now();
      for (const [digest, document] of this.documents) await saveDocument(db, digest, document);
      await appendToLedger(db, repository, this.#events, now, gate.key);
      for (const write of this.#writes) await write(db, now);
      await finishDeliveries(db, done);
      for (const answer of conversation.answers) await saveAnswer(db, repository, number, answer);
      if (conversation.answers.length > 0) await enqueue(db, { kind: "thread", repository, number }, now);
    });
  }
}
