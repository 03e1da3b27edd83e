import type { TargetOptions } from "../../client/connect.ts";
import { printable } from "../../core/printable.ts";
import { type Desk, type Failure, openDesk } from "../../review/repositories.ts";
import { type InboxItem, readInbox } from "../../review/waiting.ts";
import { expiryOf, inboxTable } from "../inbox-table.ts";
import { progress, writeOutput } from "../output.ts";

const NAMED = 3;

export async function inbox(options: TargetOptions & { org?: string; json?: boolean }): Promise<void> {
  const desk = await openDesk(options);
  const { waiting, failures } = await readInbox(desk);
  const now = Date.now();
  const { viewer, unpinned } = desk;
  const lines = options.json
    ? [
        printable(
          JSON.stringify({ viewer: viewer.login, waiting: waiting.map((one) => toJson(one, now)), failures, unpinned }),
        ),
      ]
    : waiting.length > 0
      ? inboxTable(waiting, process.stdout.columns || Number(process.env.COLUMNS) || 80, now)
      : [`Nothing waits for ${printable(viewer.login)}${failures.length > 0 ? " in what could be read" : ""}.`];
  await writeOutput(lines.map((line) => `${line}\n`));
  tellOmissions(desk, failures);
  if (failures.length > 0) process.exitCode = 1;
}

/** Names the repositories that a list says nothing of. */
export function tellOmissions({ unpinned }: Desk, failures: Failure[]): void {
  for (const { repository, error } of failures) progress(printable(`${repository} could not be read. ${error}`));
  if (unpinned.length === 0) return;
  const names =
    unpinned.slice(0, NAMED).join(", ") + (unpinned.length > NAMED ? ` and ${unpinned.length - NAMED} more` : "");
  progress(printable(`No ruleset pins the App in ${names}. Give --app-id to look there too.`));
}

function toJson(item: InboxItem, now: number): object {
  const { repository, number, kind, title, url, draft, commit, digest, revision, look, approved, reasons, report } =
    item;
  const time = (at: number | null): string | null => (at === null ? null : new Date(at).toISOString());
  const what = {
    repository,
    number,
    kind,
    title,
    url,
    draft,
    agent: report.asks?.agent ?? null,
    class: report.asks?.class ?? null,
  };
  return {
    ...what,
    since: time(item.since),
    expires: time(expiryOf(item, now)),
    commit,
    digest,
    revision,
    look,
    approved,
    reasons,
  };
}
