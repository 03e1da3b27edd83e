import { z } from "zod";
import { Account, Digest, Oid } from "../ids.ts";
import { layersOf } from "./layers.ts";
import type { Policy } from "./policy.ts";

export const Criterion = z.object({
  id: z.string(),
  paths: z.array(z.string()),
  workflows: z.array(z.string()),
  changes: z.array(z.enum(["add", "modify", "delete"])),
});
export type Criterion = z.infer<typeof Criterion>;
export type ChangeKind = Criterion["changes"][number];

/** A named check from a named app that has to succeed on the head commit. */
export const Obligation = z.object({ id: z.string(), check: z.string(), app: z.number() });
export type Obligation = z.infer<typeof Obligation>;

/** A check run that had not succeeded while its obligation was open. */
export const Setback = z.object({ check: z.string(), app: z.number(), commit: Oid, run: z.number() });
export type Setback = z.infer<typeof Setback>;

export const Terms = z.object({ criteria: z.array(Criterion), obligations: z.array(Obligation) });
export type Terms = z.infer<typeof Terms>;

/** An accepted objective, as it binds the proposals that work under it. */
export const BindingObjective = Terms.extend({
  issue: z.number(),
  draft: Digest,
  /** Counts acceptances, so that the same text accepted again is a new contract. */
  acceptance: z.number(),
  agents: z.array(z.number()),
  status: z.enum(["active", "suspended", "completed", "closed"]),
});
export type BindingObjective = z.infer<typeof BindingObjective>;
export type ObjectiveStatus = BindingObjective["status"];

/** One `/allow`. */
export const Amendment = z.object({
  patterns: z.array(z.string()),
  by: Account,
  comment: z.string(),
  /** Its giver approves only some paths, so it cannot take the place of anyone else's approval. */
  limited: z.boolean().optional(),
  /** Its giver is ruled out, and this is the comment in which another who is had asked for the same. */
  seconded: z.string().optional(),
  /** Under a floor, its giver is an approver for this layer and not for the other. */
  only: z.enum(["floor", "repository"]).optional(),
});
export type Amendment = z.infer<typeof Amendment>;

export interface Contract {
  policy: Omit<Policy, "observing">;
  objectives: BindingObjective[];
  amendments: Amendment[];
}

/** Every obligation once. Two that share an id but not a check are both kept, and one waiver covers both. */
export function obligationsOf({ policy, objectives }: Contract): Obligation[] {
  const all = [
    ...layersOf(policy).flatMap(({ obligations }) => obligations),
    ...objectives.flatMap(({ obligations }) => obligations),
  ];
  return [...new Map(all.map((one) => [JSON.stringify([one.id, one.check, one.app]), one])).values()];
}
