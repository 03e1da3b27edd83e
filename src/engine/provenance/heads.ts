import type { MergeBase } from "../../changes/carry-over.ts";
import { readDifference, type TreeDifference } from "../../changes/diff-trees.ts";
import { type PullRequestAction, pullRequestAction } from "../../core/action/pull-request-action.ts";
import { digest } from "../../core/digest.ts";
import { UNREADABLE, unless } from "../../core/errors.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { Branch } from "../../core/policy/in-force.ts";
import { lookup } from "../lookups.ts";
import type { Ancestry, Comparison, ListedCommits, Ports } from "../ports.ts";

const MAX_PAST_HEADS = 20;
const MAX_PAST_COMPARISONS = 2 * MAX_PAST_HEADS;

/** One head's commits as they came with the pull request, and what an earlier pass found out about their past. */
interface Hint {
  listed: ListedCommits;
  known: Ancestry | null;
}

/** The comparisons, digests and actions of one pull request's heads against its base, each read at most once. */
export class Heads {
  /** The actions that this pass has computed, for it to store. */
  readonly computed = new Map<Digest, PullRequestAction>();
  readonly #comparisons = new Map<Oid, Promise<Comparison>>();
  readonly #digests = new Map<Oid, Digest | null>();
  readonly #earlierBases = new Map<Oid, Oid>();
  readonly #mergeBases = new Map<Digest, MergeBase>();
  readonly #stored = lookup((found: Digest) => this.ports.state.loadDocument<PullRequestAction>(found));

  constructor(
    private readonly ports: Ports,
    private readonly base: Branch,
    private readonly hint: Hint | null = null,
  ) {}

  comparison(head: Oid): Promise<Comparison> {
    const comparison = this.#comparisons.get(head) ?? this.#compare(head);
    this.#comparisons.set(head, comparison);
    return comparison;
  }

  async changes(head: Oid): Promise<{ digest: Digest; difference: TreeDifference }> {
    const comparison = await this.comparison(head);
    const difference = await readDifference(this.ports.objects, comparison);
    const action = pullRequestAction(this.base.name, difference.changes);
    const found = digest(action);
    this.computed.set(found, action);
    if (!this.#mergeBases.has(found)) this.#mergeBases.set(found, comparison.mergeBase);
    return { digest: found, difference };
  }

  /** The merge base from which this pass computed the digest, if it did. */
  mergeBase(found: Digest): MergeBase | undefined {
    return this.#mergeBases.get(found);
  }

  /** `mergeBase` is the one from which an earlier pass computed the digest. */
  remember(head: Oid, found: Digest | null, mergeBase?: Oid | null): void {
    this.#digests.set(head, found);
    if (mergeBase) this.#earlierBases.set(head, mergeBase);
    else this.#earlierBases.delete(head);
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
    return this.#earlierBases.get(head) ?? (await this.pastComparison(head))?.mergeBase.id ?? null;
  }

  /** Null for a head that is gone or too large, and for all but the first few asked about. */
  async pastDigest(head: Oid): Promise<Digest | null> {
    if (!this.#digests.has(head) && this.#digests.size < MAX_PAST_HEADS) {
      this.remember(head, (await unless(UNREADABLE, this.changes(head)))?.digest ?? null);
    }
    return this.#digests.get(head) ?? null;
  }

  async action(found: Digest): Promise<PullRequestAction> {
    return this.computed.get(found) ?? this.#stored.load(found);
  }

  async #compare(head: Oid): Promise<Comparison> {
    const { github } = this.ports;
    const hint = this.hint?.listed.head.id === head ? this.hint : null;
    const found = hint && (await github.findMergeBase(hint.listed, hint.known));
    return found ?? github.readComparison(this.base.tip, head);
  }
}
