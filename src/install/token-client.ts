import type { ProbotOctokit } from "probot";
import { GateOctokit } from "../github/connection.ts";

/** The App's kind of client with a person's token, so that the App's readers work with it. */
export function tokenClient(baseUrl: string, token: string): ProbotOctokit {
  const quiet = (): void => {};
  return new GateOctokit({ baseUrl, auth: { token }, log: { debug: quiet, info: quiet, warn: quiet, error: quiet } });
}
