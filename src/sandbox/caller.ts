import { type Account, APP, APP_BOT, ASSISTANT_APP, appOfBot, type GitHubApp, USERS } from "./accounts.ts";
import { type Credentials, installationOfToken, verifyAppJwt } from "./credentials.ts";
import { HttpError } from "./http-error.ts";

export interface Caller {
  account: Account;
  /** The app that makes the request, as its bot or for a user. */
  app: GitHubApp | undefined;
  credential: "login" | "installation" | "jwt";
  installation?: number;
}

export function callerByLogin(token: string): Caller | undefined {
  const login = token.replace(/\+app$/, "");
  const account = USERS.find((user) => user.login === login);
  if (!account) return undefined;
  return { account, app: appOfBot(account) ?? (login === token ? undefined : ASSISTANT_APP), credential: "login" };
}

export function authenticate(credentials: Credentials, authorization: string | undefined): Caller | undefined {
  if (!authorization) return undefined;
  const [scheme = "", value = ""] = authorization.trim().split(/\s+/);
  if (/^bearer$/i.test(scheme) && value.split(".").length === 3) {
    verifyAppJwt(credentials, value);
    return { account: APP_BOT, app: APP, credential: "jwt" };
  }
  for (const token of tokensIn(scheme.toLowerCase(), value)) {
    const installation = installationOfToken(credentials, token);
    if (installation) return { account: APP_BOT, app: APP, credential: "installation", installation };
    const caller = callerByLogin(token);
    if (caller) return caller;
  }
  throw new HttpError(401, "Bad credentials");
}

function tokensIn(scheme: string, value: string): string[] {
  if (scheme === "basic") return Buffer.from(value, "base64").toString().split(":").reverse();
  return scheme === "token" || scheme === "bearer" ? [value] : [];
}
