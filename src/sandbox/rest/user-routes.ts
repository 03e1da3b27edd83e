import { type Account, accountById, accountByLogin } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { LONG_AGO } from "../payloads/app-payload.ts";
import { userPayload } from "../payloads/user-payload.ts";
import type { Call, Reply, Routes } from "./call.ts";

export const userRoutes: Routes = {
  "GET /user": (call) => {
    if (call.caller.credential === "installation") throw new HttpError(403, "Resource not accessible by integration");
    return profile(call, call.actor);
  },
  "GET /user/:id": (call) => profile(call, found(accountById(Number(call.param("id"))))),
  "GET /users/:login": (call) => profile(call, found(accountByLogin(call.param("login")))),
};

function profile({ world }: Call, account: Account): Reply {
  const blank = { name: null, company: null, blog: "", location: null, email: null, hireable: null, bio: null };
  const counts = { public_repos: 0, public_gists: 0, followers: 0, following: 0 };
  return { status: 200, body: { ...userPayload(world, account), ...blank, ...counts, ...LONG_AGO } };
}
