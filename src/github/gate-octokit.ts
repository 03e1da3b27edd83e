import { ProbotOctokit } from "probot";

/**
 * Probot's client would send a failed POST again, and hold every write for a second or more in a queue. Here a job
 * that fails is run again from live state instead, and `server/pacer.ts` keeps within the rate limits.
 */
export const GateOctokit: typeof ProbotOctokit = ProbotOctokit.plugin(onlyAuthenticate).defaults((options: object) => ({
  ...options,
  retry: { enabled: false },
  throttle: { enabled: false },
}));

type Hook = (send: unknown, options: { method: string; url: string }) => Promise<unknown>;

/**
 * An Octokit plugin that takes requests past every hook but the one that adds the token. Probot's others build each
 * request again for the log, and hide the answer when GitHub Enterprise Server says 404 about a team.
 */
function onlyAuthenticate({ auth, log, request }: Pick<ProbotOctokit, "auth" | "log" | "request">): object {
  const authenticate = (auth as typeof auth & { hook: Hook }).hook;
  const hook: Hook = (send, options) => {
    log.debug(`GitHub request: ${options.method} ${options.url}`);
    return authenticate(send, options);
  };
  return { request: request.defaults({ request: { hook } }) };
}
