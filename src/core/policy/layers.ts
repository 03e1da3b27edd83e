/**
 * An organization's required policy is a floor. It is never merged into a repository's: it is kept whole as `floor`,
 * and a verdict is decided under each of the two layers by itself, so no key that a verdict reads can loosen it.
 * `BESIDE` says what the rules that come before a verdict see of each key, and compiles only if it has them all.
 */
import type { Layer, Policy } from "./policy.ts";

/** Each layer keeps its own. Whatever reads such a key outside a verdict goes through `layersOf`. */
const APART = "apart";

type Stricter<T> = { [K in keyof Required<T>]: typeof APART | ((own: T[K], floor: T[K]) => T[K]) };

const ifBoth = <T>(own: T, floor: T): T => (floor === undefined ? floor : own);
const ifEither = <T>(own: T, floor: T): T => own ?? floor;

const APPROVERS: Stricter<Layer["approvers"]> = {
  permission: APART,
  users: APART,
  teams: APART,
  codeowners: APART,
  exclude: APART,
  self: APART,
  reviews: ifBoth,
  // Whoever has keys in the floor signs with no others. A repository can leave some of them out.
  keys(own, floor) {
    if (!own || !floor) return own ?? floor;
    const narrowed = floor.map(({ user, keys }) => {
      const shared = keys.filter((key) => own.some((one) => one.user === user && one.keys.includes(key)));
      return { user, keys: shared.length > 0 ? shared : keys };
    });
    return [...narrowed, ...own.filter(({ user }) => !floor.some((one) => one.user === user))];
  },
};

const BESIDE: Stricter<Layer> = {
  mode: (own, floor) => (floor === "enforce" ? floor : own),
  required: APART,
  inherited: APART,
  branches: APART,
  objective: APART,
  agents: APART,
  approvals: APART,
  expires: APART,
  risk: APART,
  criteria: APART,
  calls: APART,
  obligations: APART,
  govern: (own, floor) => (floor === "everyone" ? floor : own),
  outsiders: ifBoth,
  trusted(own, floor) {
    const both = own?.filter((bot) => floor?.includes(bot));
    return both?.length ? both : undefined;
  },
  approvers: (own, floor) => stricter(APPROVERS, own, floor),
  carry_over: (own, floor) => (floor === "never" ? floor : own),
  labels: ifEither,
};

function stricter<T extends object>(rules: Stricter<T>, own: T, floor: T): T {
  const entries = (Object.keys(rules) as (keyof T)[]).map((key) => {
    const rule = rules[key];
    return [key, rule === APART ? own[key] : rule(own[key], floor[key])];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/**
 * The policy of a repository that has its own, given its organization's. A layer that only observes stops no pull request,
 * run or hook, so it is set aside if the other enforces. Where logins can be looked up, both have to have their ids by now.
 */
export function underFloor(own: Layer, organization: Layer): Policy {
  if (!organization.required) return own;
  if (own.mode === organization.mode) return joined(own, organization);
  return own.mode === "enforce" ? { ...own, observing: organization } : { ...organization, observing: own };
}

function joined(own: Layer, floor: Layer): Policy {
  return { ...stricter(BESIDE, own, floor), floor };
}

/** The policy for what waits in either mode: `/dispatch`, a client's call, and the objective that they work under. */
export function withObserving(policy: Policy): Policy {
  const { observing, ...enforcing } = policy;
  if (!observing) return policy;
  return observing.required ? joined(enforcing, observing) : joined(observing, enforcing);
}

/** A pull request has no executor. */
type Proposed = { id: string; executor?: { kind: string } };

export function waitsInEitherMode({ executor }: Proposed): boolean {
  return executor !== undefined && executor.kind !== "run";
}

/** The policy that a proposal is judged by, as its contract has it. */
export function policyFor(policy: Policy, proposal: Proposed): Policy {
  if (!policy.observing) return policy;
  return waitsInEitherMode(proposal) ? withObserving(policy) : topOf(policy);
}

/** The policy without its floor, or the layer that was set aside. */
export function topOf(policy: Policy): Layer {
  const { floor, observing, ...top } = policy;
  return floor || observing ? top : policy;
}

/** Each policy that has to be satisfied, the floor first. */
export function layersOf(policy: Policy): Layer[] {
  return policy.floor ? [policy.floor, topOf(policy)] : [policy];
}

/** The required policy, which is the whole of it in a repository that has none of its own. */
export function floorOf(policy: Policy): Layer | undefined {
  return withObserving(policy).floor ?? (policy.required ? policy : undefined);
}

/** The agents of every layer, with their names. Two can share one. */
export function everyAgent(policy: Policy): [string, Layer["agents"][string]][] {
  return layersOf(policy).flatMap(({ agents }) => Object.entries(agents));
}

/** The `calls` of every layer, for a reader that only asks what restricts. No file can give an id a slash. */
export function everyCall({ calls = [], floor, inherited }: Policy): NonNullable<Layer["calls"]> {
  if (!floor) return calls;
  const required = (floor.calls ?? []).map((entry) => ({ ...entry, id: `organization/${entry.id}` }));
  return [...required, ...calls.filter(({ id }) => !inherited?.includes(`calls.${id}`))];
}
