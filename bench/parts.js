// The parts of `npm run bench`, each under the name that selects it. A part resolves to figures: see `report` in run.js.
// brief.js has the flags. Under `.ci/with-postgres`, `deliveries`, `isolation` and `crashes` run on PostgreSQL too.
// A server is new for each part, with no sweeps. CPU time, of all threads, and peak resident memory are its own.

export { backtest } from "./backtest.js";
export { calls } from "./calls.js";
export { changedFiles as files } from "./changed-files.js";
export { crashes } from "./crashes.js";
export { crowdedBase as base } from "./crowded-base.js";
export { decisions as decide } from "./decisions.js";
export { deliveries } from "./deliveries.js";
export { hook } from "./hook.js";
export { hostileTexts as texts } from "./hostile-texts.js";
export { hugePullRequest as huge } from "./huge-pull-request.js";
export { hugeWebhook as webhook } from "./huge-webhook.js";
export { isolation } from "./isolation.js";
export { latency } from "./latency.js";
export { longThreads as threads } from "./long-threads.js";
export { mcpProxy as mcp } from "./mcp-proxy.js";
export { oddShapes as shapes } from "./odd-shapes.js";
export { openProposals as proposals } from "./open-proposals.js";
export { organization } from "./organization.js";
export { pacing } from "./pacing.js";
export { pushCpu as cpu } from "./push-cpu.js";
export { repositorySize as size } from "./repository-size.js";
export { routes } from "./routes.js";
export { startUp as start } from "./start-up.js";
export { subcommands } from "./subcommands.js";
