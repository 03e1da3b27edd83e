import { z } from "zod";
import { type Account, accountById, accountByLogin } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { setRole } from "../model/membership.ts";
import { hasRole, requireRole, requireThreadRole, roleOf } from "../model/permissions.ts";
import { LONG_AGO } from "../payloads/app-payload.ts";
import { userPayload } from "../payloads/user-payload.ts";
import type { Role } from "../store/records.ts";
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

const ROLES = { pull: "read", triage: "triage", push: "write", maintain: "maintain", admin: "admin" } as const;
const FOLDED = { read: "read", triage: "read", write: "write", maintain: "write", admin: "admin" } as const;

const Grant = z.object({
  permission: z.enum(["pull", "push", "read", "triage", "write", "maintain", "admin"]).default("push"),
});

export const collaboratorRoutes: Routes = {
  "GET /repos/:owner/:repo/collaborators/:login/permission": (call) => {
    requireThreadRole(call.repo, call.actor, "write");
    const account = accountOf(call);
    const role = roleOf(call.repo, account);
    const permissions = Object.entries(ROLES).map(([name, needed]) => [name, hasRole(call.repo, account, needed)]);
    const user = { ...userPayload(call.world, account), role_name: role, permissions: Object.fromEntries(permissions) };
    return { status: 200, body: { permission: FOLDED[role], role_name: role, user } };
  },

  "PUT /repos/:owner/:repo/collaborators/:login": (call) => grant(call, roleAsked(call)),

  "DELETE /repos/:owner/:repo/collaborators/:login": (call) => grant(call),
};

export function accountOf(call: Call): Account {
  return found(accountByLogin(call.param("login")));
}

/** The role that a request's `permission` names. */
export function roleAsked(call: Call): Role {
  const { permission } = call.body(Grant);
  return permission === "pull" || permission === "push" ? ROLES[permission] : permission;
}

function grant(call: Call, role?: Role): Reply {
  requireRole(call.repo, call.actor, "admin");
  setRole(call.world, call.repo, call.actor, accountOf(call), role);
  return { status: 204 };
}
