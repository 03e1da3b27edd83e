import type { IssueRecord } from "../store/records.ts";
import type { Call } from "./call.ts";

/** Applies the `state`, `sort` and `direction` parameters that the issue and pull request lists share. */
export function listThreads<T extends IssueRecord>(call: Call, threads: T[]): T[] {
  const state = call.query("state") ?? "open";
  const listed = threads.filter((thread) => state === "all" || thread.state === state);
  if (call.query("sort") === "updated") listed.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  return call.query("direction") === "asc" ? listed : listed.reverse();
}
