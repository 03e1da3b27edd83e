import { parseDocument } from "yaml";
import { z } from "zod";

export const WORKFLOWS = ".github/workflows/";
export const MAX_WORKFLOW_BYTES = 1024 * 1024;

export interface Input {
  name: string;
  type: string;
  required: boolean;
  default: string;
  options: string[];
}

export interface Workflow {
  inputs: Input[];
  /** A step uses Countersign's gate, or a job calls another workflow, which might. */
  mayGate: boolean;
  environments: string[];
}

const scalar = z
  .union([z.string(), z.number(), z.boolean()])
  .nullish()
  .transform((value) => String(value ?? ""));

const input = z
  .object({ type: scalar, required: scalar, default: scalar, options: z.array(scalar).nullish() })
  .nullable();

const job = z.object({
  uses: z.unknown().optional(),
  environment: z.union([z.object({ name: scalar }).transform(({ name }) => name), scalar]),
  steps: z.array(z.object({ uses: scalar, with: z.looseObject({}).catch({}) })).catch([]),
});

const file = z.object({
  on: z.union([
    z.string().transform((event) => ({ [event]: null })),
    z.array(z.string()).transform((events) => Object.fromEntries(events.map((event) => [event, null]))),
    z.looseObject({}),
  ]),
  jobs: z.record(z.string(), job).catch({}),
});

const trigger = z.object({ inputs: z.record(z.string(), input).nullish() }).nullable();

/** What a workflow file says about being dispatched, or why it cannot be. */
export function parseWorkflow(text: string): Workflow | { problem: string } {
  const document = parseDocument(text, { prettyErrors: false });
  if (document.errors[0]) return { problem: `it is not valid YAML: ${document.errors[0].message}` };
  let parsed: z.output<typeof file>;
  let declared: z.output<typeof trigger>;
  try {
    parsed = file.parse(document.toJS());
    if (!("workflow_dispatch" in parsed.on)) return { problem: "it has no workflow_dispatch trigger" };
    declared = trigger.parse(parsed.on.workflow_dispatch);
  } catch {
    return { problem: "its triggers or inputs cannot be read" };
  }
  const jobs = Object.values(parsed.jobs);
  return {
    inputs: Object.entries(declared?.inputs ?? {}).map(([name, one]) => ({
      name,
      type: one?.type || "string",
      required: one?.required === "true",
      default: one?.default ?? "",
      options: one?.options ?? [],
    })),
    mayGate: jobs.some(({ uses, steps }) => uses || steps.some((step) => "countersign-url" in step.with)),
    environments: jobs.map(({ environment }) => environment).filter(Boolean),
  };
}
