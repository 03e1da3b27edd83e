import { z } from "zod";
import { unless } from "../core/errors.ts";
import { EVERY_PAGE, type RepositoryConnection } from "./connection.ts";

const LABELS = "/repos/{owner}/{repo}/issues/{issue_number}/labels";
const names = z.array(z.object({ name: z.string() }).transform(({ name }) => name));

/** Null if the thread is gone. */
export function readLabels(github: RepositoryConnection, number: number): Promise<string[] | null> {
  return unless([404, 410], github.list(`GET ${LABELS}`, { issue_number: number }, names, EVERY_PAGE));
}

/** GitHub creates a label that the repository lacks, and refuses one more on a thread that has 100. */
export async function addLabel(github: RepositoryConnection, number: number, name: string): Promise<void> {
  await unless([422], github.rest(`POST ${LABELS}`, { issue_number: number, labels: [name] }, z.unknown()));
}

export async function removeLabel(github: RepositoryConnection, number: number, name: string): Promise<void> {
  await github.find(`DELETE ${LABELS}/{name}`, { issue_number: number, name }, z.unknown());
}
