import { type Bounds, doubt, either, known } from "./bounds.ts";
import type { Outlook } from "./facts.ts";
import type { Line } from "./said.ts";

/** One revision of a pull request. Its number is the App's to choose; when it has to end is not. */
export interface Revision {
  /** The policies that it can have been issued under. */
  policies: Set<string>;
  /** Each digest shown with it, and whether the App knows that it was shown. */
  digests: Map<string, boolean>;
  inForce: Bounds;
  /** An `/allow` that the check asked for may have taken its approvals along to a higher number. */
  outlasts?: true;
}

export class Revisions {
  /** It has had one digest and one revision, which is what a bare `/approve` needs. */
  readonly pristine = known(true);
  readonly #shown = new Map<number, Revision>();
  /** Those that only an approval knows of: one that the `/allow` above it starts, or one that was not shown. */
  readonly #unnumbered: Revision[] = [];
  #newTerms = false;

  get(number: number): Revision | undefined {
    return this.#shown.get(number);
  }

  get latest(): number {
    return Math.max(0, ...this.#shown.keys());
  }

  /** The revision that an approval of this line can be under. The App may have tried to show the line, and failed. */
  named({ digest, revision: number }: Line, current: string | null, { recentPolicies }: Outlook): Revision | undefined {
    const shown = this.#shown.get(number);
    if (shown?.inForce.may === false) return undefined;
    if (shown?.digests.has(digest)) return shown;
    if (digest !== current) return undefined;
    const tried = { policies: new Set(recentPolicies.keys()), digests: new Map([[digest, false]]), inForce: either() };
    this.#unnumbered.push(tried);
    return tried;
  }

  shown({ digest, revision: number }: Line, acknowledged: boolean, { recentPolicies }: Outlook): void {
    const revision = this.#shown.get(number) ?? {
      policies: new Set(recentPolicies.keys()),
      digests: new Map(),
      inForce: { may: true, must: !this.#newTerms && recentPolicies.size === 1 },
    };
    this.#shown.set(number, revision);
    revision.digests.set(digest, acknowledged || (revision.digests.get(digest) ?? false));
    if (number > 1) Object.assign(this.pristine, known(false));
  }

  /** Casts doubt on the revisions so far. The returned function ends them. */
  doubt(): () => void {
    this.#newTerms = true;
    this.pristine.must = false;
    return doubt([...this.#shown.values(), ...this.#unnumbered].map(({ inForce }) => inForce));
  }

  /** The same for an `/allow`, which also gives the revision that follows the one that its comment names. */
  amend(named: Revision | undefined, asked: boolean): { end(): void; next: Revision | undefined } {
    const next = named && { ...named, policies: new Set(named.policies), inForce: { ...named.inForce } };
    const end = this.doubt();
    if (asked) for (const one of [...this.#shown.values(), ...this.#unnumbered]) one.outlasts = true;
    if (next) this.#unnumbered.push(next);
    return { end: asked ? () => {} : end, next };
  }

  /** `shown` is what the check says now. If all that happened is `harmless`, a higher number there is no excuse for ending a sure one. */
  catchUp({ policy }: Outlook, shown: Line | null, harmless: boolean): void {
    const unnumbered = this.#unnumbered.map((one) => [Number.POSITIVE_INFINITY, one] as const);
    for (const [number, { policies, inForce, outlasts = false }] of [...this.#shown, ...unnumbered]) {
      inForce.may &&=
        policies.has(policy.name) && (number >= (shown?.revision ?? 0) || outlasts || (harmless && inForce.must));
      inForce.must = inForce.may && (inForce.must || number === shown?.revision);
      if (inForce.must) for (const name of policies) if (name !== policy.name) policies.delete(name);
    }
    this.#newTerms = false;
  }
}
