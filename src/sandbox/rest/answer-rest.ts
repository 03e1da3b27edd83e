import { HttpError, notImplemented } from "../http-error.ts";
import { canSee, requireScope } from "../model/installations.ts";
import { createRouter } from "../server/create-router.ts";
import type { World } from "../world.ts";
import { activityRoutes } from "./activity-routes.ts";
import { appRoutes } from "./app-routes.ts";
import { branchRoutes } from "./branch-routes.ts";
import { type ApiRequest, Call, type Reply } from "./call.ts";
import { checkRoutes } from "./check-routes.ts";
import { commentRoutes } from "./comment-routes.ts";
import { commitRoutes } from "./commit-routes.ts";
import { contentRoutes } from "./content-routes.ts";
import { controlRoutes } from "./control-routes.ts";
import { deliveryRoutes } from "./delivery-routes.ts";
import { environmentRoutes } from "./environment-routes.ts";
import { gitRoutes } from "./git-routes.ts";
import { gitWriteRoutes } from "./git-write-routes.ts";
import { historyRoutes } from "./history-routes.ts";
import { issueRoutes } from "./issue-routes.ts";
import { mergeRoutes } from "./merge-routes.ts";
import { metaRoutes } from "./meta-routes.ts";
import { answerIfEmpty, newRepositoryRoutes } from "./new-repository-routes.ts";
import { pullRoutes } from "./pull-routes.ts";
import { repositoryRoutes } from "./repository-routes.ts";
import { reviewRoutes } from "./review-routes.ts";
import { rulesetRoutes } from "./ruleset-routes.ts";
import { runRoutes } from "./run-routes.ts";
import { teamMemberRoutes, teamRoutes } from "./team-routes.ts";
import { timelineRoutes } from "./timeline-routes.ts";
import { collaboratorRoutes, userRoutes } from "./user-routes.ts";
import { workflowRoutes } from "./workflow-routes.ts";

const route = createRouter({
  ...activityRoutes,
  ...appRoutes,
  ...branchRoutes,
  ...checkRoutes,
  ...collaboratorRoutes,
  ...commentRoutes,
  ...commitRoutes,
  ...contentRoutes,
  ...controlRoutes,
  ...deliveryRoutes,
  ...environmentRoutes,
  ...gitRoutes,
  ...gitWriteRoutes,
  ...historyRoutes,
  ...issueRoutes,
  ...mergeRoutes,
  ...newRepositoryRoutes,
  ...metaRoutes,
  ...pullRoutes,
  ...repositoryRoutes,
  ...reviewRoutes,
  ...rulesetRoutes,
  ...runRoutes,
  ...teamMemberRoutes,
  ...teamRoutes,
  ...timelineRoutes,
  ...userRoutes,
  ...workflowRoutes,
});

const MEMBER_PATHS = /^\/repos\/[^/]+\/[^/]+\/collaborators\//;
const JWT_PATHS = /^\/app(\/|$)|^\/(repos\/[^/]+|orgs)\/[^/]+\/installation$/;

export function answerRest(world: World, request: ApiRequest): Reply | Promise<Reply> {
  const match = route(request.method, request.path);
  if (!match) throw notImplemented(`${request.method} ${request.path}`);
  const hasJwt = request.caller?.credential === "jwt";
  if (JWT_PATHS.test(request.path) !== hasJwt) {
    throw new HttpError(401, hasJwt ? "Bad credentials" : "This route needs the App's JSON web token.");
  }
  const call = new Call(world, request, match.params);
  if (!request.path.startsWith("/repos/")) return match.handler(call);
  const { repo } = call;
  if (!canSee(repo, request.caller)) throw new HttpError(404, "Not Found");
  if (repo.fullName.toLowerCase() !== `${call.param("owner")}/${call.param("repo")}`.toLowerCase())
    return redirect(call);
  if (request.method !== "GET" || MEMBER_PATHS.test(request.path)) requireScope(repo, request.caller);
  return answerIfEmpty(call) ?? match.handler(call);
}

function redirect({ world, repo, request }: Call): Reply {
  const path = request.path.replace(/^\/repos\/[^/]+\/[^/]+/, `/repositories/${repo.record.id}`);
  const url = world.api + path + (request.query.size > 0 ? `?${request.query}` : "");
  const status = request.method === "GET" ? 301 : 307;
  return { status, headers: { location: url }, body: { message: "Moved Permanently", url } };
}
