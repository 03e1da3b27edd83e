import { type IssueRecord, isPull } from "../store/records.ts";
import type { Repository, World } from "../world.ts";

export function apiUrl(world: World, repo: Repository, path = ""): string {
  return `${world.api}/repos/${repo.fullName}${path}`;
}

export function webUrl(world: World, repo: Repository, path = ""): string {
  return `${world.web}/${repo.fullName}${path}`;
}

export function sshUrl(world: World, repo: Repository): string {
  return `git@${new URL(world.web).hostname}:${repo.fullName}.git`;
}

export function threadUrl(world: World, repo: Repository, issue: IssueRecord): string {
  return world.web + threadPath(repo, issue);
}

export function threadPath(repo: Repository, issue: IssueRecord): string {
  return `/${repo.fullName}/${isPull(issue) ? "pull" : "issues"}/${issue.number}`;
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}
