import { type Html, html } from "../../core/html.ts";
import { diffFiles } from "../git/diff-files.ts";
import { mergeBase } from "../git/history.ts";
import { found } from "../http-error.ts";
import { checkRunsOf, findCheckRun } from "../model/check-runs.ts";
import { firstRepository } from "../model/repositories.ts";
import type { Call, Reply, Routes } from "../rest/call.ts";
import type { CheckRunRecord } from "../store/records.ts";
import { SCRIPT, STYLE } from "./assets.ts";
import { changesView } from "./changes-view.ts";
import { checksView } from "./checks-view.ts";
import { userPicker } from "./form-controls.ts";
import { homePage } from "./home-page.ts";
import { page } from "./page.ts";
import { runView } from "./run-views.ts";
import { threadPage } from "./thread-page.ts";

export const pageRoutes: Routes = {
  "GET /": firstRepositoryPage,
  "GET /sandbox.css": () => ({ status: 200, raw: STYLE, headers: { "content-type": "text/css; charset=utf-8" } }),
  "GET /sandbox.js": () => ({ status: 200, raw: SCRIPT, headers: { "content-type": "text/javascript" } }),
  "GET /favicon.ico": () => ({ status: 204 }),
  // The App is installed from the start, so its installation page has nothing to ask.
  "GET /apps/*rest": firstRepositoryPage,

  "GET /:owner/:repo": ({ world, repo }) => homePage(world, repo),
  "GET /:owner/:repo/pulls": ({ world, repo }) => homePage(world, repo),
  "GET /:owner/:repo/pull/:number": threadPage,
  "GET /:owner/:repo/pull/:number/files": threadPage,
  "GET /:owner/:repo/pull/:number/checks": threadPage,
  "GET /:owner/:repo/issues/:number": threadPage,

  "GET /:owner/:repo/runs/:id": (call) => {
    const run = found(findCheckRun(call.world, call.repo, Number(call.param("id"))));
    return page(run.name, html`<h1>Check run</h1>${commitChecks(call, run.sha, [run])}`);
  },

  "GET /:owner/:repo/actions": ({ world, repo }) => homePage(world, repo),
  "GET /:owner/:repo/actions/runs/:run": runPage,
  "GET /:owner/:repo/actions/runs/:run/attempts/:attempt": runPage,

  "GET /:owner/:repo/compare/*range": comparePage,
  "GET /:owner/:repo/pull/:number/files/:range": comparePage,

  "GET /:owner/:repo/commit/:sha": async (call) => {
    const { git } = call.repo;
    const { oid, parents, message } = found(await git.resolveCommit(call.param("sha")));
    const files = await diffFiles(git, parents[0] ?? git.emptyTree(), oid);
    const checks = commitChecks(call, oid, checkRunsOf(call.world, call.repo, oid, { latest: true }));
    return page(
      oid,
      html`<h1>Commit ${oid.slice(0, 7)}</h1><pre>${message}</pre>${checks}${await changesView(call.repo, files)}`,
    );
  },
};

function runPage({ world, run }: Call): Reply {
  return page(
    run.record.title,
    html`<h1>Workflow run</h1><section id="run" data-live>${runView(world, run)}</section>`,
  );
}

function commitChecks(call: Call, sha: string, runs: CheckRunRecord[]): Html {
  const { repo } = call;
  return html`<section id="checks" data-live>${checksView(repo, runs, `/${repo.fullName}/commit/${sha}`)}</section>
<form id="act" class="row" method="post">${userPicker(repo, call.query("as"))}</form>`;
}

function firstRepositoryPage({ world }: Call): Reply {
  return homePage(world, firstRepository(world));
}

/** `A..B` compares the two commits, and `A...B` compares B with their merge base. */
async function comparePage(call: Call): Promise<Reply> {
  const { git } = call.repo;
  const range = call.param("range");
  const [baseName, dots, headName] = range.split(/(\.{2,3})/);
  const base = found(await git.resolveCommit(found(baseName))).oid;
  const head = found(await git.resolveCommit(found(headName))).oid;
  const files = await diffFiles(git, dots === ".." ? base : found(await mergeBase(git, base, head)), head);
  return page(range, html`<h1>Comparison</h1><p><code>${range}</code></p>${await changesView(call.repo, files)}`);
}
