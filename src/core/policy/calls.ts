import { z } from "zod";
import { patternWords } from "../call/match-command.ts";
import { flag, globs, integer, name, object, rules, set } from "./fields.ts";
import { MAX_APPROVALS, members, withDefaultPermission } from "./pool.ts";

const MAX_COMMAND_LENGTH = 512;

const PLAIN =
  'expected one plain command, such as "terraform apply", with no variable, pipe, redirection or second command';

export const commands = set(
  z
    .string()
    .trim()
    .min(1)
    .max(MAX_COMMAND_LENGTH)
    .refine((text) => text.isWellFormed() && (patternWords(text)?.length ?? 0) > 0, PLAIN),
);

const entry = object({
  id: name.meta({ type: ["string", "number"] }).describe("The name that the check shows for what this matches."),
  commands: commands.prefault([]).describe('Programs with their first arguments, such as "terraform apply".'),
  tools: globs.prefault([]).describe("Tools by name. A tool of the MCP server db is db.TOOL."),
  files: globs.prefault([]).describe("The files that an agent's own tools write."),
  approvals: integer(0, MAX_APPROVALS)
    .optional()
    .describe("How many people must approve the exact call. 0 holds only for a plain, exact match. Default: 1."),
  approvers: object(members)
    .transform(withDefaultPermission)
    .optional()
    .describe("Who has to give them. Default: the policy's approvers."),
  deny: flag.prefault(false).describe("No approval lets such a call through."),
  repeat: flag.prefault(false).describe("An approver may let the same call repeat in the agent's session."),
})
  .superRefine((one, context) => {
    const fault = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if (one.commands.length + one.tools.length + one.files.length === 0)
      fault("id", "an entry needs commands, tools or files");
    const asks = one.approvers !== undefined || one.repeat;
    if (one.deny && (asks || one.approvals !== undefined))
      fault("deny", "nobody can approve what is denied, so leave out approvals, approvers and repeat");
    if (one.approvals === 0 && asks) fault("approvals", "0 asks nobody, so leave out approvers and repeat");
  })
  .transform(({ approvals = 1, ...one }) => ({ ...one, approvals }));

export const calls = rules(entry).refine(
  (list) => new Set(list.map(({ id }) => id.toLowerCase())).size === list.length,
  "two entries have the same id",
);

export type CallEntry = z.output<typeof entry>;
