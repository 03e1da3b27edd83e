import { Command } from "commander";
import { parseRepositoryName } from "../../client/connect.ts";
import { GitHubError, UserError } from "../../core/errors.ts";
import { printable } from "../../core/printable.ts";
import { diagnose } from "../../install/diagnose.ts";
import type { TopicFinding } from "../../install/finding.ts";
import { withEnvFile } from "../../server/env-file.ts";
import { hasCredentials, readSettings } from "../../server/settings.ts";
import { readAdminTarget } from "../read-admin-target.ts";

const UNHEALTHY = 2;

export function doctorCommand(): Command {
  return new Command("doctor")
    .description("check the App's setup for a repository, and say how to fix what is wrong")
    .argument("<OWNER/REPO>", "the repository")
    .option("--json", "print one line of JSON")
    .addHelpText(
      "after",
      "\nThe App's credentials are read as for serve. With an admin's token in GH_TOKEN, bypass lists and classic protection are read too." +
        "\nExit codes: 0 no problem found, 1 could not start, 2 problems found.",
    )
    .action(doctor);
}

async function doctor(repo: string, { json }: { json?: boolean }): Promise<void> {
  const name = parseRepositoryName(repo);
  const env = withEnvFile(".env", process.env);
  if (!hasCredentials(env)) {
    throw new UserError("No App is configured. Run this where `countersign serve` runs, with the same settings.");
  }
  const settings = readSettings(env);
  const admin = process.env.GH_TOKEN?.trim() ? await readAdminTarget({ repo }, env) : null;
  const findings = await diagnose(settings, name, admin?.token).catch((cause: unknown) => {
    if (!(cause instanceof GitHubError)) throw cause;
    throw new UserError(`${cause.message}. Check that ${settings.baseUrl} can be reached, and try again.`, { cause });
  });
  const count = (wanted: string): number => findings.filter(({ status }) => status === wanted).length;
  const ok = count("problem") === 0;
  const totals = `Problems: ${count("problem")}. Warnings: ${count("warning")}. Not checked: ${count("unchecked")}.`;
  console.log(
    json ? JSON.stringify({ repository: repo, ok, findings }) : [...findings.flatMap(format), "", totals].join("\n"),
  );
  if (!ok) process.exitCode = UNHEALTHY;
}

function format(finding: TopicFinding): string[] {
  const label = finding.status.padEnd(11) + finding.topic.padEnd(14);
  const fix = "fix" in finding ? [`${"Fix: ".padStart(label.length + 5)}${finding.fix}`] : [];
  return [label + finding.message, ...fix].map(printable);
}
