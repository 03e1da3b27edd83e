import type { z } from "zod";
import type { Action } from "../action/action.ts";
import type { UpdateProof } from "../action/tree.ts";
import type { BuiltIn } from "../policy/built-in-risk.ts";
import type { Contract } from "../policy/contract.ts";
import type { Governance } from "../provenance/governance.ts";
import type { Fate } from "../thread/state.ts";
import type { Facts } from "../verdict/decide.ts";
import type { Verdict } from "../verdict/verdict.ts";
import type { EventOf } from "./events.ts";
import type { WireAction, WireBuiltIn, WireContract, WireProof } from "./wire-documents.ts";

// Only the compiler reads this file. It sees a required field's new name wherever an event is recorded, but not an
// optional one's, which would silently go unsigned. If a line here fails, give the field its old name back, or
// translate it where it is recorded. A new field that a verdict depends on needs a place on the wire.

/** The path of every field, optional or not, at any depth. */
type Paths<T> = T extends string
  ? never
  : T extends readonly (infer Item)[]
    ? Paths<Item>
    : T extends object
      ? { [K in keyof T & string]: K | `${K}.${Paths<T[K]>}` }[keyof T & string]
      : never;

type Lacking<From, In> = Exclude<Paths<From>, Paths<In>>;
type Differing<A, B> = Lacking<A, B> | Lacking<B, A>;
type None<T extends never> = T;

type Decided = EventOf<"decided">;

export type SameFields = [
  None<Differing<Action, z.infer<typeof WireAction>>>,
  None<Differing<Contract, z.infer<typeof WireContract>>>,
  None<Differing<UpdateProof, z.infer<typeof WireProof>>>,
  None<Differing<BuiltIn, z.infer<typeof WireBuiltIn>>>,
  None<Differing<Verdict, Decided["verdict"]>>,
  None<Exclude<keyof Facts, keyof Decided["facts"] | "action">>,
  None<Lacking<Decided["facts"], Facts>>,
  None<Lacking<EventOf<"governed">["because"], Governance>>,
  None<Lacking<EventOf<"concluded">["fate"], Fate>>,
];
