/**
 * GitHub tells of a workflow run only once it exists. A pass over it starts here, answers its gate steps and protection
 * rules (`gate.ts`), and stops it if it has gone round both (`bypass.ts`). Each rule takes a pass and returns the next.
 * People approve in a thread, which leaves the run an answer. A run that the App starts itself is in `dispatch.ts`.
 */

import { z } from "zod";
import { DispatchAction } from "../action/action.ts";
import { Gating } from "../action/gate-steps.ts";
import { type Account, Digest, type Oid } from "../ids.ts";
import type { EventOf, LedgerEvent } from "../ledger/events.ts";
import { actsInPerson, isKnownAgent } from "../policy/agents.ts";
import { layersOf } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";
import type { RunReport } from "../thread/notice.ts";
import type { Attempt } from "../thread/state.ts";

/** A workflow run's latest attempt, as GitHub has it now. */
export interface LiveRun extends Attempt {
  event: string;
  workflow: string;
  branch: string | null;
  commit: Oid;
  status: string | null;
  conclusion: string | null;
  /** Who started the first attempt, and who started this one. */
  actor: Account;
  trigger: Account;
  /** GitHub does not name one of them, and another account stands in its place. */
  unattributed: boolean;
  createdAt: number;
  /** When this attempt began, and when the run last changed. */
  startedAt: number;
  updatedAt: number;
}

/** Where one attempt of a run stands with the gate. */
export const RunAnswer = z.object({
  status: z.enum(["granted", "waiting", "refused"]),
  message: z.string(),
  digest: Digest.optional(),
  url: z.string().optional(),
  lines: z.array(z.string()).optional(),
  /** While it is waiting: when the step that asked gives up. An approval after that is not claimed for it. */
  until: z.number().optional(),
  /** For a run that the App dispatched, so that a re-run of it can be described. */
  action: DispatchAction.optional(),
  /** It was granted, and is on record as a bypass since. */
  withdrawn: z.literal(true).optional(),
});
export type RunAnswer = z.infer<typeof RunAnswer>;

/** What the App remembers of a workflow run. All but `action` and `noted` is about its latest attempt. */
export const RunState = z.object({
  attempt: z.number(),
  /** What each gate step sent, by a digest of it: the action's digest, or the answer that it gets at once. */
  asks: z.record(z.string(), z.union([Digest, RunAnswer])),
  /** Environments whose protection rule has had no answer yet. */
  environments: z.array(z.string()),
  /** When it was first seen under way. */
  startedAt: z.number().nullable(),
  /** When its gate step was first seen to have been refused. */
  refusedAt: z.number().optional(),
  /** When the App found it unapproved, whether it could still cancel it, and whether it has had to insist. */
  stopped: z.object({ at: z.number(), cancelled: z.boolean(), forced: z.boolean().optional() }).nullable(),
  reported: z.boolean(),
  action: DispatchAction.nullable(),
  /** The digest under which another bot's run was recorded. Its inputs are not kept. */
  noted: Digest.nullish(),
  /** Why the inputs that its gate step sent make no action. */
  problem: z.string().optional(),
  gating: Gating.optional(),
  /** GitHub's, at the last pass. */
  status: z.string().nullish(),
});
export type RunState = z.infer<typeof RunState>;

/** What a pass starts from. */
export interface RunFacts {
  live: LiveRun;
  stored: RunState | null;
  /** This attempt's answer, as `answerInForce` gives it. */
  answer: RunAnswer | null;
  /** What the App dispatched, if it started the first attempt. */
  sent: DispatchAction | null;
  /** A webhook led to this pass, and not a timer or the sweep. */
  delivered: boolean;
  appLogin: string;
  policy: Policy;
  /** The policy says to report and block nothing. */
  observing: boolean;
  /** Its branch requires the check, by each layer of the policy. */
  gated: boolean;
}

export interface RunPass extends Readonly<RunFacts> {
  /** Those who started or re-ran it, apart from the App. */
  readonly starters: Account[];
  /** Whether the gate step and the protection rule hold it. They hold every bot, a trusted one too. */
  readonly governed: boolean;
  /** Who answers for it: an agent that started or re-ran it, or else the person who did. */
  readonly by: Account;
  readonly state: Readonly<RunState>;
  /** For the thread where people answer it. */
  readonly reports: readonly RunReport[];
  readonly events: readonly LedgerEvent[];
  /** Set in the pass that records another bot's run, which then gets a check of its own. */
  readonly noted?: Extract<EventOf<"noted">, { how: "dispatch" }>;
  /** When to look again although nothing has happened. */
  readonly againAt: number;
}

export const NEVER = Number.POSITIVE_INFINITY;

/** The App may have granted its own run without having seen which commit it got. */
export function answerInForce(answer: RunAnswer | null, { commit }: LiveRun): RunAnswer | null {
  return answer?.action && answer.action.commit !== commit ? null : answer;
}

export function governsRun(policy: Policy, { unattributed, actor, trigger }: LiveRun): boolean {
  return policy.govern === "everyone" || unattributed || !actsInPerson(actor, policy) || !actsInPerson(trigger, policy);
}

export function beginRunPass(facts: RunFacts): RunPass {
  const { live, stored, sent, policy } = facts;
  const { attempt, actor, trigger, commit, status } = live;
  const starters = actor.login === facts.appLogin ? [trigger] : [trigger, actor];
  // The floor's choice comes first, so that a repository's list of agents cannot take a run from its capabilities.
  const [agent] = layersOf(policy).flatMap(
    (layer) =>
      starters.find((one) => isKnownAgent(one, layer)) ?? starters.find((one) => !actsInPerson(one, layer)) ?? [],
  );
  const fresh = { attempt, asks: {}, environments: [], startedAt: null, stopped: null, reported: false };
  const action = stored?.action ?? (sent && { ...sent, commit });
  return {
    ...facts,
    starters,
    governed: governsRun(policy, live),
    by: agent ?? trigger,
    state: { ...(stored?.attempt === attempt ? stored : fresh), action, noted: stored?.noted, status },
    reports: [],
    events: [],
    againAt: NEVER,
  };
}

export function remember(pass: RunPass, change: Partial<RunState>): RunPass {
  return { ...pass, state: { ...pass.state, ...change } };
}

export function withEvent(pass: RunPass, event: LedgerEvent): RunPass {
  return { ...pass, events: [...pass.events, event] };
}

export function lookAgain(pass: RunPass, at: number): RunPass {
  return { ...pass, againAt: Math.min(pass.againAt, at) };
}

/** Whether one of its gate steps was refused at once. */
export function hasRefusedStep({ state }: RunPass): boolean {
  return Object.values(state.asks).some((ask) => typeof ask !== "string" && ask.status === "refused");
}
