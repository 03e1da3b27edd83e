import { html } from "../../core/html.ts";
import { diffFiles } from "../git/diff-files.ts";
import { mergeBase } from "../git/history.ts";
import { found } from "../http-error.ts";
import { checkRunsOf, findCheckRun } from "../model/check-runs.ts";
import { firstRepository } from "../model/repositories.ts";
import type { Call, Reply, Routes } from "../rest/call.ts";
import { changesView } from "./changes-view.ts";
import { checksView } from "./checks-view.ts";
import { homePage, repositoriesPage } from "./home-page.ts";
import { repositoryPage } from "./page.ts";
import { runView } from "./run-views.ts";
import { SCRIPT } from "./script.ts";
import { STYLE } from "./style.ts";
import { newIssuePage, threadPage } from "./thread-page.ts";

export const pageRoutes: Routes = {
  "GET /": firstRepositoryPage,
  "GET /repositories": repositoriesPage,
  "GET /sandbox.css": () => ({ status: 200, raw: STYLE, headers: { "content-type": "text/css; charset=utf-8" } }),
  "GET /sandbox.js": () => ({ status: 200, raw: SCRIPT, headers: { "content-type": "text/javascript" } }),
  "GET /favicon.ico": () => ({ status: 204 }),
  // The App is installed from the start, so its installation page has nothing to ask.
  "GET /apps/*rest": firstRepositoryPage,

  "GET /:owner/:repo": namedRepositoryPage,
  "GET /:owner/:repo/pulls": namedRepositoryPage,
  "GET /:owner/:repo/pull/:number": threadPage,
  "GET /:owner/:repo/pull/:number/files": threadPage,
  "GET /:owner/:repo/pull/:number/checks": threadPage,
  "GET /:owner/:repo/issues": namedRepositoryPage,
  "GET /:owner/:repo/issues/new": newIssuePage,
  "GET /:owner/:repo/issues/:number": threadPage,

  "GET /:owner/:repo/runs/:id": (call) => {
    const run = found(findCheckRun(call.world, call.repo, Number(call.param("id"))));
    const checks = checksView(call, [run], `/${call.repo.fullName}/commit/${run.sha}`);
    return repositoryPage(call, run.name, html`<h1>Check run</h1>${checks}`);
  },

  "GET /:owner/:repo/actions": namedRepositoryPage,
  "GET /:owner/:repo/actions/runs/:run": runPage,
  "GET /:owner/:repo/actions/runs/:run/attempts/:attempt": runPage,

  "GET /:owner/:repo/compare/*range": comparePage,
  "GET /:owner/:repo/pull/:number/files/:range": comparePage,

  "GET /:owner/:repo/commit/:sha": async (call) => {
    const { git } = call.repo;
    const { oid, parents, message } = found(await git.resolveCommit(call.param("sha")));
    const files = await diffFiles(git, parents[0] ?? git.emptyTree(), oid);
    const runs = checkRunsOf(call.world, call.repo, oid, { latest: true });
    const checks = checksView(call, runs, `/${call.repo.fullName}/commit/${oid}`);
    return repositoryPage(
      call,
      oid,
      html`<h1>Commit ${oid.slice(0, 7)}</h1><pre>${message}</pre>${checks}${await changesView(call.repo, files)}`,
    );
  },
};

function runPage(call: Call): Reply {
  const { world, run } = call;
  return repositoryPage(call, run.record.title, html`<h1>Workflow run</h1>${runView(world, run)}`);
}

function namedRepositoryPage(call: Call): Reply {
  return homePage(call, call.repo);
}

function firstRepositoryPage(call: Call): Reply {
  return homePage(call, firstRepository(call.world));
}

/** `A..B` compares the two commits, and `A...B` compares B with their merge base. */
async function comparePage(call: Call): Promise<Reply> {
  const { git } = call.repo;
  const range = call.param("range");
  const [baseName, dots, headName] = range.split(/(\.{2,3})/);
  const base = found(await git.resolveCommit(found(baseName))).oid;
  const head = found(await git.resolveCommit(found(headName))).oid;
  const files = await diffFiles(git, dots === ".." ? base : found(await mergeBase(git, base, head)), head);
  return repositoryPage(
    call,
    range,
    html`<h1>Comparison</h1><p><code>${range}</code></p>${await changesView(call.repo, files)}`,
  );
}
