import type { ProbotOctokit } from "probot";

type Auth = (options?: { type?: string }) => Promise<unknown>;

/** An Octokit plugin. Probot builds a client for each event, which costs more than storing it, and no handler here uses one. */
export function shareEventClient(octokit: Pick<ProbotOctokit, "auth">): { auth: Auth } {
  const { auth } = octokit;
  return { auth: async (options) => (options?.type === "event-octokit" ? octokit : auth(options)) };
}
