import { z } from "zod";
import { accountByLogin, MAINTAINER, ORGANIZATION } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import type { MembershipRecord } from "../store/records.ts";
import type { Call, Reply, Routes } from "./call.ts";

const Membership = z.object({ role: z.enum(["member", "maintainer"]).default("member") });

export const teamRoutes: Routes = {
  "GET /orgs/:org/teams/:team/memberships/:login": (call) => membershipReply(call, found(membershipOf(call))),

  "PUT /orgs/:org/teams/:team/memberships/:login": (call) => {
    requireOwner(call);
    const { role } = call.body(Membership);
    const { login, type } = found(accountByLogin(call.param("login")));
    if (type !== "User") throw new HttpError(422, "Only a user can join a team.");
    const { memberships } = call.world.store;
    // Someone from outside the organization is only invited, and never accepts.
    const state = login === "outsider" ? "pending" : "active";
    const membership = membershipOf(call) ?? memberships.add({ team: teamOf(call), login, role, state });
    memberships.update(membership, { role });
    return membershipReply(call, membership);
  },

  "DELETE /orgs/:org/teams/:team/memberships/:login": (call) => {
    requireOwner(call);
    const membership = membershipOf(call);
    if (membership) call.world.store.memberships.remove(membership);
    return { status: 204 };
  },
};

function requireOwner(call: Call): void {
  if (call.actor.id !== MAINTAINER.id) throw new HttpError(403, "Only an owner of the organization can change a team.");
}

function teamOf(call: Call): string {
  const visible = call.caller && call.param("org").toLowerCase() === ORGANIZATION.login;
  return found(visible ? call.param("team").toLowerCase() : undefined);
}

function membershipOf(call: Call): MembershipRecord | undefined {
  return call.world.store.memberships.of(teamOf(call)).find(({ login }) => login === call.param("login").toLowerCase());
}

function membershipReply(call: Call, { role, state }: MembershipRecord): Reply {
  return { status: 200, body: { url: call.world.api + call.request.path, role, state } };
}
