import { z } from "zod";
import { nodes } from "./shapes.ts";

/** A status check that a ruleset requires. `app` is null where any app, or anyone with write access, may post it. */
export interface RequiredCheck {
  name: string;
  app: number | null;
}

/** For a `Ref`. Classic branch protection does not tell an App which app a check is pinned to. */
export const REQUIRED_CHECKS = `
  hintRules: rules(first: 100) { nodes { parameters {
    ... on RequiredStatusChecksParameters { requiredStatusChecks { context integrationId } }
  } } }
  hintClassic: refUpdateRule { requiredStatusCheckContexts }`;

const rule = z.object({
  parameters: z
    .object({
      requiredStatusChecks: z.array(z.object({ context: z.string(), integrationId: z.number().nullable() })).optional(),
    })
    .nullable(),
});

export interface Requirements {
  rulesets: RequiredCheck[];
  classic: string[];
}

/** Null if GitHub would not say. */
export const requiredChecks = z
  .object({
    hintRules: nodes(rule).nullish(),
    hintClassic: z.object({ requiredStatusCheckContexts: z.array(z.string()).nullable() }).nullish(),
  })
  .transform(({ hintRules, hintClassic }): Requirements | null => {
    const checks = hintRules?.flatMap(({ parameters }) => parameters?.requiredStatusChecks ?? []);
    const rulesets = checks?.map(({ context, integrationId }) => ({ name: context, app: integrationId }));
    return rulesets ? { rulesets, classic: hintClassic?.requiredStatusCheckContexts ?? [] } : null;
  });
