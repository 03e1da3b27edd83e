import { type Html, html } from "../../core/html.ts";
import { getRun, type Run, refOfRun } from "../actions/runs.ts";
import type { Repository, World } from "../world.ts";
import { badge, commitLink, list } from "./page.ts";
import { renderMarkdown } from "./render-markdown.ts";

const SHOWN_RUNS = 50;

export function runsView(world: World, repo: Repository): Html {
  const runs = world.store.runs.of(repo.record.id).slice(-SHOWN_RUNS).reverse();
  return html`${runs.length > 0 && html`<h2>Workflow runs</h2>${list(runs.map(({ id }) => runRow(getRun(world, id))))}`}`;
}

export function runView(world: World, run: Run): Html {
  const jobs = world.store.jobs.of(run.attempt.id).map(
    (job) => html`${badge(job.conclusion ?? job.status)} <b>${job.name}</b>
${job.environment && html`<small>deploys to ${job.environment}</small>`}`,
  );
  const reviews = run.attempt.reviews.map(
    ({ by, state, environment, comment }) => html`<article class="box">
<header><b>${by.login}</b> on ${environment}: ${state}</header>
<div class="markdown">${renderMarkdown(comment)}</div></article>`,
  );
  return html`<p>${runRow(run)}</p><h2>Jobs</h2>${list(jobs)}${reviews}`;
}

function runRow({ repo, record, attempt }: Run): Html {
  return html`${badge(attempt.conclusion ?? attempt.status)}
<a href="/${repo.fullName}/actions/runs/${record.id}">${record.title}</a>
<small>#${record.number}, attempt ${attempt.number}, by ${attempt.triggeredBy.login} on ${refOfRun(record).name}
at ${commitLink(repo, record.commit.oid)}</small>`;
}
