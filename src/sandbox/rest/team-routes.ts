import { z } from "zod";
import { accountByLogin, MAINTAINER, ORGANIZATION } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { deleteTeam, joinTeam, leaveTeam, removeFromOrganization, setTeamRole } from "../model/membership.ts";
import { requireRole } from "../model/permissions.ts";
import { userPayload } from "../payloads/user-payload.ts";
import type { MembershipRecord, Role } from "../store/records.ts";
import type { Call, Reply, Routes } from "./call.ts";
import { listReply } from "./paginate.ts";
import { accountOf, roleAsked } from "./user-routes.ts";

const Membership = z.object({ role: z.enum(["member", "maintainer"]).default("member") });

export const teamRoutes: Routes = {
  "GET /orgs/:org/teams/:team/memberships/:login": (call) => membershipReply(call, found(membershipOf(call))),

  "PUT /orgs/:org/teams/:team/memberships/:login": (call) => {
    requireOwner(call);
    const { role } = call.body(Membership);
    const member = accountOf(call);
    if (member.type !== "User") throw new HttpError(422, "Only a user can join a team.");
    // Someone from outside the organization is only invited, and never accepts.
    const state = member.login === "outsider" ? "pending" : "active";
    const membership =
      membershipOf(call) ?? joinTeam(call.world, call.actor, member, { team: teamOf(call), role, state });
    call.world.store.memberships.update(membership, { role });
    return membershipReply(call, membership);
  },

  "DELETE /orgs/:org/teams/:team/memberships/:login": (call) => {
    requireOwner(call);
    const membership = membershipOf(call);
    if (membership) leaveTeam(call.world, call.actor, accountOf(call), membership);
    return { status: 204 };
  },

  "PUT /orgs/:org/teams/:team/repos/:owner/:repo": (call) => grant(call, roleAsked(call)),

  "DELETE /orgs/:org/teams/:team/repos/:owner/:repo": (call) => grant(call),

  "DELETE /orgs/:org/teams/:team": (call) => {
    requireOwner(call);
    deleteTeam(call.world, call.actor, teamOf(call));
    return { status: 204 };
  },

  "DELETE /orgs/:org/members/:login": removeMember,

  "DELETE /orgs/:org/memberships/:login": removeMember,
};

function grant(call: Call, role?: Role): Reply {
  requireRole(call.repo, call.actor, "admin");
  if (call.repo.record.owner.id !== ORGANIZATION.id) throw new HttpError(422, "The organization does not own it.");
  setTeamRole(call.world, call.repo, call.actor, teamOf(call), role);
  return { status: 204 };
}

function removeMember(call: Call): Reply {
  requireOwner(call);
  removeFromOrganization(call.world, call.actor, accountOf(call));
  return { status: 204 };
}

function requireOwner(call: Call): void {
  if (call.actor.id !== MAINTAINER.id)
    throw new HttpError(403, "Only an owner of the organization can change its members.");
  requireOrganization(call);
}

function requireOrganization(call: Call): void {
  if (!call.caller || call.param("org").toLowerCase() !== ORGANIZATION.login) throw new HttpError(404, "Not Found");
}

function teamOf(call: Call): string {
  requireOrganization(call);
  return call.param("team").toLowerCase();
}

function membershipOf(call: Call): MembershipRecord | undefined {
  return call.world.store.memberships.of(teamOf(call)).find(({ login }) => login === call.param("login").toLowerCase());
}

function membershipReply(call: Call, { role, state }: MembershipRecord): Reply {
  return { status: 200, body: { url: call.world.api + call.request.path, role, state } };
}

export const teamMemberRoutes: Routes = {
  // A team exists from its first membership on. Someone who is only invited is not listed.
  "GET /orgs/:org/teams/:team/members": (call) => {
    const { memberships } = call.world.store;
    const team = call.param("team").toLowerCase();
    const visible = call.caller && call.param("org").toLowerCase() === ORGANIZATION.login;
    if (!visible || !memberships.knows(team)) throw new HttpError(404, "Not Found");
    const members = memberships.of(team).filter(({ state }) => state === "active");
    return listReply(call, members, ({ login }) => userPayload(call.world, found(accountByLogin(login))));
  },
};
