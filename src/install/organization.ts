/** What `doctor` and `protect` have in common for all the repositories of an organization or a user. */
import { z } from "zod";
import { GitHubError, UserError } from "../core/errors.ts";
import { POLICY_PATH } from "../core/policy/policy.ts";
import type { Repository } from "../core/repository.ts";
import { type ListedRepository, readListedRepositories } from "../github/app.ts";
import { Connection } from "../github/connection.ts";
import { guard, REF_RULES } from "../github/protection.ts";
import { readPolicySource } from "../github/repository.ts";
import { maybeOid, PAGE_INFO, page } from "../github/shapes.ts";
import { Pace, type PaceOptions } from "./pace.ts";
import { describeRefusal } from "./refusal.ts";
import type { SignedIn } from "./sign-in.ts";
import type { Survey, SurveyConnection } from "./survey-connection.ts";

const AT_ONCE = 4;

export interface Watcher extends Pick<PaceOptions, "onWait"> {
  onProgress(done: number, total: number): void;
}

/** A repository on which the App is installed. */
export type Installed = ListedRepository & Repository;

/** The running App has the same allowance, so this takes no more of it than the App's own work in bulk would. */
export async function surveyAsApp({ probot }: SignedIn, installation: number, options: PaceOptions): Promise<Survey> {
  return { octokit: await probot.auth(installation), pace: new Pace("work", options), common: new Map() };
}

export function surveyAsPerson(octokit: Survey["octokit"], options: PaceOptions): Survey {
  return { octokit, pace: new Pace("stop", options), common: new Map() };
}

export async function readInstalled({ octokit, pace }: Survey, installation: number): Promise<Installed[]> {
  const listed = await pace.patiently(() => readListedRepositories(new Connection(octokit, {}, pace)));
  // A repository that is added between two pages repeats another.
  return [...new Map(listed.map((one) => [one.id, { ...one, installation }])).values()];
}

const OWNED = `query($owner: String!, $after: String) { repositoryOwner(login: $owner) {
  repositories(first: 50, after: $after, isArchived: false, ownerAffiliations: [OWNER]) { ${PAGE_INFO} nodes {
    databaseId nameWithOwner viewerPermission defaultBranchRef { ${REF_RULES} }
    policyFile: object(expression: "HEAD:${POLICY_PATH}") { oid }
  } }
} }`;

const visible = z.object({
  databaseId: z.number(),
  nameWithOwner: z.string(),
  viewerPermission: z.string().nullable(),
  defaultBranchRef: guard.nullable(),
  policyFile: maybeOid,
});
const owned = z.object({ repositoryOwner: z.object({ repositories: page(visible) }).nullable() });

/** A repository that is not archived, and that a token can see. */
export type Visible = z.infer<typeof visible>;

/** By their ids. Only this shows those on which the App is not installed. */
export async function readVisible({ octokit, pace }: Survey, owner: string): Promise<Map<number, Visible>> {
  const github = new Connection(octokit, {}, pace);
  const found = new Map<number, Visible>();
  for (let after: string | null = null; ; ) {
    const reply: z.infer<typeof owned> = await pace.patiently(() => github.graphql(OWNED, { owner, after }, owned));
    if (!reply.repositoryOwner) throw new UserError(`GitHub knows no organization or user ${owner}.`);
    for (const one of reply.repositoryOwner.repositories.nodes) found.set(one.databaseId, one);
    after = reply.repositoryOwner.repositories.next;
    if (after === null) return found;
  }
}

export const NOT_INSTALLED = "The App is not installed here.";

export function notInstalled(visible: Map<number, Visible>, installed: Installed[]): Visible[] {
  const ids = new Set(installed.map(({ id }) => id));
  return [...visible.values()].filter(({ databaseId }) => !ids.has(databaseId));
}

/** Its default branch, or why no pull request can come there. A rule in an empty repository would refuse its first push. */
export async function readState(
  app: SurveyConnection,
  { archived, disabled }: Installed,
): Promise<{ defaultBranch: string } | { idle: string }> {
  if (archived) return { idle: "It is archived." };
  if (disabled) return { idle: "GitHub has disabled it." };
  const source = await readPolicySource(app);
  return source ? { defaultBranch: source.defaultBranch.name } : { idle: "It has no commits yet." };
}

export function fullName({ owner, name }: Pick<Repository, "owner" | "name">): string {
  return `${owner}/${name}`;
}

export function byName(one: { repository: string }, other: { repository: string }): number {
  return one.repository.localeCompare(other.repository, "en", { numeric: true });
}

export interface Failed {
  repository: string;
  status: "failed";
  reason: string;
}

/** Works on a few at a time, and goes on past one that fails. */
export async function eachRepository<Item extends Repository, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
  onProgress: Watcher["onProgress"],
  atOnce = AT_ONCE,
): Promise<(Result | Failed)[]> {
  const results: (Result | Failed)[] = [];
  const left = items.values();
  const worker = async (): Promise<void> => {
    for (const item of left) {
      const repository = fullName(item);
      const failed = (error: Error): Failed => ({ repository, status: "failed", reason: reasonOf(error, repository) });
      results.push(await work(item).catch(failed));
      onProgress(results.length, items.length);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  return results;
}

function reasonOf(error: Error, repository: string): string {
  return error instanceof GitHubError ? describeRefusal(error, repository) : error.message;
}
