import { hidesNothing, landAlike, type MergeBase, proveCarryOver, proveUpdate } from "../../changes/carry-over.ts";
import { readForkPoints } from "../../changes/check-landing.ts";
import { type Known, readDifference, type TreeDifference } from "../../changes/diff-trees.ts";
import { findMoves } from "../../changes/find-moves.ts";
import { breathe, inTurns } from "../../changes/turns.ts";
import type { Likenesses, Move, Namesakes } from "../../core/action/moves.ts";
import { type Divided, divide, type KnownParts } from "../../core/action/parts.ts";
import { MAX_CHANGES, normalizing, type PullRequestAction, pathKey } from "../../core/action/pull-request-action.ts";
import type { UpdateProof } from "../../core/action/tree.ts";
import { UNREADABLE, unless } from "../../core/errors.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import { concat, inBatches } from "../../core/lists.ts";
import type { Branch, PolicyInForce } from "../../core/policy/in-force.ts";
import type { Push } from "../../core/provenance/trail.ts";
import type { isUpdate, UpdateLookups } from "../../core/provenance/updates.ts";
import { indexEach } from "../../core/steps.ts";
import { fetching, lookup } from "../lookups.ts";
import type { People } from "../policy/people.ts";
import type { Ancestry, Commit, Comparison, ListedCommits, LivePullRequest, Ports } from "../ports.ts";

const MAX_PAST_HEADS = 20;
const MAX_PAST_COMPARISONS = 2 * MAX_PAST_HEADS;
/** Heads share the parts that they agree in, so only very large ones that differ throughout come to this. */
const MAX_CHANGES_HELD = 1.5 * MAX_CHANGES;
const PARTS_A_COMMIT = 16;

/** A job's ports, with what its pass over one pull request has at hand. */
export interface PullPorts extends Ports {
  live: LivePullRequest;
  inForce: PolicyInForce;
  heads: Heads;
  people: People;
}

/** One head's commits as they came with the pull request, and what an earlier pass found out about their past. */
interface Hint {
  listed: ListedCommits;
  known: Ancestry | null;
}

/** The comparisons, digests and actions of one pull request's heads against its base, each read at most once. */
export class Heads {
  /** The merge base from which this pass first computed each digest. */
  readonly mergeBases = new Map<Digest, MergeBase>();
  readonly #computed = new Map<Digest, Divided>();
  readonly #parts: KnownParts = new Map();
  readonly #comparisons = new Map<Oid, Promise<Comparison>>();
  readonly #past = new Map<Oid, { digest: Digest | null; mergeBase?: Oid | null }>();
  readonly #stored = lookup((found: Digest) => this.ports.state.loadDocument<PullRequestAction>(found, this.#parts));

  constructor(
    private readonly ports: Ports,
    readonly base: Branch,
    private readonly hint: Hint | null = null,
    /** What the last search for moves found out, in this pass or an earlier one. */
    public likenesses?: Likenesses,
  ) {}

  comparison(head: Oid): Promise<Comparison> {
    const comparison = this.#comparisons.get(head) ?? this.#compare(head);
    this.#comparisons.set(head, comparison);
    return comparison;
  }

  async changes(head: Oid): Promise<{ digest: Digest; difference: TreeDifference }> {
    const comparison = await this.comparison(head);
    const difference = await readDifference(this.ports.objects, comparison, await this.#known());
    const action = await inTurns(normalizing(this.base.name, difference.changes));
    const divided = await inTurns(divide(action, this.#parts));
    const found = divided.digest;
    this.#computed.set(found, divided);
    if (!this.mergeBases.has(found)) this.mergeBases.set(found, comparison.mergeBase);
    return { digest: found, difference };
  }

  /** What stores the actions that this pass has computed. Their many parts go ahead, so that no commit is long. */
  async save(): Promise<Commit> {
    const all = [...this.#computed.values()];
    for (const { parts } of all.filter(({ parts }) => parts.length > PARTS_A_COMMIT)) {
      for (const some of inBatches(parts, PARTS_A_COMMIT)) {
        await this.ports.commit([["parts", some]]);
        await breathe();
      }
    }
    return all.map((divided) => ["changes", divided]);
  }

  /** `mergeBase` is the one from which an earlier pass computed the digest. */
  remember(head: Oid, found: Digest | null, mergeBase?: Oid | null): void {
    this.#past.set(head, { digest: found, mergeBase });
  }

  /** Null for a head that is gone or too large, and for all but the first few asked about. */
  async pastComparison(head: Oid): Promise<Comparison | null> {
    return this.mayCompare(head) ? unless(UNREADABLE, this.comparison(head)) : null;
  }

  mayCompare(head: Oid): boolean {
    return this.#comparisons.has(head) || this.#comparisons.size < MAX_PAST_COMPARISONS;
  }

  /** The merge base that goes with `pastDigest`. */
  async pastMergeBase(head: Oid): Promise<Oid | null> {
    return this.#past.get(head)?.mergeBase ?? (await this.pastComparison(head))?.mergeBase.id ?? null;
  }

  /** Null for a head that is gone or too large, and for all but the first few asked about. */
  async pastDigest(head: Oid): Promise<Digest | null> {
    const held = [...this.#parts.values()].reduce((sum, { length }) => sum + length, 0);
    if (!this.#past.has(head) && this.#past.size < MAX_PAST_HEADS && held <= MAX_CHANGES_HELD) {
      this.remember(head, (await unless(UNREADABLE, this.changes(head)))?.digest ?? null);
    }
    return this.#past.get(head)?.digest ?? null;
  }

  async action(found: Digest): Promise<PullRequestAction> {
    return this.#computed.get(found)?.action ?? this.#stored.load(found);
  }

  async moves(namesakes: Namesakes[]): Promise<Move[]> {
    const { moves, likenesses } = await findMoves(this.ports.objects, namesakes, this.likenesses);
    this.likenesses = likenesses;
    return moves;
  }

  async #known(): Promise<Known> {
    const held = await inTurns(indexEach(concat([...this.#parts.values()]), pathKey));
    return {
      get(key) {
        const change = held.get(key);
        return change && { key: pathKey(change), before: change.before, after: change.after };
      },
    };
  }

  async #compare(head: Oid): Promise<Comparison> {
    const { github } = this.ports;
    const hint = this.hint?.listed.head.id === head ? this.hint : null;
    const found = hint && (await github.findMergeBase(hint.listed, hint.known));
    return found ?? github.readComparison(this.base.tip, head);
  }
}

/** The proof by which `carry_over` lets an approval of `from` hold for `to`, or null if a person has to approve again. */
export async function proveCarried(ports: PullPorts, from: Digest, to: Digest): Promise<UpdateProof | null> {
  const { objects, heads, live } = ports;
  const { policy } = ports.inForce;
  const [earlier, later] = [await heads.action(from), await heads.action(to)];
  const onto = heads.mergeBases.get(to);
  const proof = await proveCarryOver(objects, policy, earlier, later, onto);
  if (!proof) return null;
  const { base } = await heads.comparison(live.head);
  return onto?.id === base.id || (await landAlike(objects, earlier, later, base.tree)) ? proof : null;
}

/** Whether the live merge base has all of the change that an earlier head made. */
export async function isAbsorbed({ objects, heads, live }: PullPorts, earlier: Oid): Promise<boolean> {
  const digest = await heads.pastDigest(earlier);
  if (!digest) return false;
  const [change, { mergeBase }] = [await heads.action(digest), await heads.comparison(live.head)];
  return (await unless(UNREADABLE, proveUpdate(objects, change, { ...change, changes: [] }, mergeBase))) !== null;
}

/** Whether a rule of `updates.ts` holds for a push. What cannot be read is not proved. */
export async function provePush({ objects, heads }: PullPorts, rule: typeof isUpdate, push: Push): Promise<boolean> {
  const ask: UpdateLookups = {
    comparison: lookup((head) => heads.pastComparison(head)),
    digest: lookup((head) => heads.pastDigest(head)),
    mergeBase: lookup((head) => heads.pastMergeBase(head)),
    action: lookup((digest) => heads.action(digest)),
    forkPoints: lookup(async (head) => readForkPoints(objects, await heads.comparison(head))),
    isAncestor: lookup(async (older, newer) => (await objects.history.ancestor(older, newer)) !== null),
    isCleanMerge: lookup(async (from, to, head) => {
      const [earlier, later] = [await heads.action(from), await heads.action(to)];
      const { mergeBase, base } = await heads.comparison(head);
      if (!(await proveUpdate(objects, earlier, later, mergeBase))) return false;
      return mergeBase.id === base.id || landAlike(objects, earlier, later, base.tree);
    }),
    hidesNothing: lookup(async (push, to) =>
      hidesNothing(objects, push, await heads.action(to), (head) => heads.comparison(head)),
    ),
  };
  const proving = fetching(() => rule(push, ask));
  return (await unless(UNREADABLE, proving)) ?? false;
}
