import { type Html, html } from "../../core/html.ts";
import { printable } from "../../core/printable.ts";
import { count } from "../../markdown/markdown.ts";
import { type AuditReport, type Brief, byGravity, type Part, type Totals, totalsOf } from "./audit-report.ts";
import { chartsOf, renderChart } from "./charts.ts";
import { clip, minute, renderStory, STORY_HEADINGS, titleOf } from "./render-story.ts";
import { COLUMNS, figure, listParts } from "./repository-table.ts";
import type { Story } from "./story.ts";
import { STYLE } from "./style.ts";

const MAX_STORIES = 200;
/** No story is added once those before it have this much markup. */
const MAX_CHARACTERS = 500_000;
const MAX_REPOSITORIES = 200;
const MAX_BYPASSES = 10;

/** One file that loads nothing, runs nothing, and stays small however long the ledger is. */
export function renderPage(report: AuditReport): string {
  const { account, period, generated, parts, briefs } = report;
  const [first] = parts as [Part];
  const name = printable(account ?? first.repository);
  const head = account === null && "head" in first && first.head;
  const from = Number.isFinite(period.since) ? minute(new Date(period.since).toISOString()) : "the first entry";
  const to = Number.isFinite(period.until) ? new Date(period.until).toISOString() : generated;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${name}: Countersign report</title>
<style>${STYLE}</style>
<header>
<p>Countersign report</p>
<h1>${name}</h1>
<p>From ${from} up to ${minute(to)}. Times are in UTC.</p>
</header>
<main>
${renderFailures(parts)}
${renderTotals(report.totals)}
${briefs.length > 0 && html`<section class="charts">${chartsOf(report).map(renderChart)}</section>`}
${account !== null && renderRepositories(report)}
${briefs.length > 0 ? renderStories(report) : html`<p class="soft">The ledger has no proposal in this period.</p>`}
</main>
<footer>
${head && html`<p>Read from the ledger up to entry ${head.seq}, whose hash is <code>${head.hash}</code>.</p>`}
<p>Written at ${minute(generated)}. This page is a summary and proves nothing by itself. <code>countersign verify</code> checks the ledger behind it.</p>
</footer>
</html>
`.markup;
}

function renderFailures(parts: Part[]): Html | false {
  const { length } = parts.filter((part) => "error" in part);
  return (
    length > 0 &&
    html`<p class="card alert" role="alert"><b class="bad">This report is incomplete.</b> ${figure(length)} of ${figure(parts.length)} repositories could not be read, and no figure includes them. <a href="#repositories">The table</a> says why.</p>`
  );
}

function renderTotals(totals: Totals): Html {
  const { proposals, opened, merged, ran, updates, bypasses, observed, noted, medianSecondsToApproval: wait } = totals;
  const tile = (label: string, value: string | number, detail: string | false = false, alarm = false): Html =>
    html`<div class="${alarm && "alarm"}"><dt>${label}</dt><dd>${value.toLocaleString("en-US")}</dd>${detail && html`<dd class="detail">${detail}</dd>`}</div>`;
  return html`<dl class="totals">${[
    tile("Proposals", proposals, opened < proposals && `${figure(opened)} new in this period`),
    tile("Merged or run with authority", merged + ran, `${count(merged, "merge")}, ${count(ran, "run")}`),
    tile("Median time to approval", wait === null ? "–" : duration(wait)),
    tile("Changes caught after approval", totals.caught, updates > 0 && `not counting ${count(updates, "update")}`),
    tile("Denials", totals.denials),
    tile("Bypasses", bypasses, false, bypasses > 0),
    observed > 0 && tile("Let through by observe mode", observed),
    noted > 0 && tile("Recorded only", noted),
  ]}</dl>`;
}

function renderRepositories(report: AuditReport): Html {
  const parts = listParts(report);
  const cells = (totals: Totals): Html[] =>
    COLUMNS.map(([, name]) => {
      const tone = totals[name] === 0 ? "soft" : name === "bypasses" && "bad";
      return html`<td class="${tone}">${figure(totals[name])}</td>`;
    });
  const row = (part: Part): Html =>
    html`<tr><th scope="row">${printable(part.repository)}</th>${"error" in part ? html`<td class="bad failure" colspan="${COLUMNS.length}">Could not be read. ${clip(part.error)}</td>` : cells(part.totals)}</tr>\n`;
  const rest = parts.length - MAX_REPOSITORIES;
  return html`<h2 id="repositories">Repositories</h2>
${rest > 0 && html`<p class="left-out">The table leaves out the ${figure(rest)} least notable, which the total includes. <code>--format json</code> has them all.</p>`}
<div class="card scroll"><table>
<thead><tr><th>Repository</th>${COLUMNS.map(([heading]) => html`<th>${heading}</th>`)}</tr></thead>
<tbody>${parts.slice(0, MAX_REPOSITORIES).map(row)}</tbody>
<tfoot><tr><th scope="row">Total</th>${cells(report.totals)}</tr></tfoot>
</table></div>`;
}

function renderStories({ account, briefs, storyOf, totals }: AuditReport): Html {
  const ranked = briefs.toSorted((a, b) => byGravity(a.counts, b.counts));
  const [rows, bypasses]: [Html[], Html[]] = [[], []];
  let characters = 0;
  for (const brief of ranked.slice(0, MAX_STORIES)) {
    if (characters > MAX_CHARACTERS) break;
    const story = storyOf(brief);
    const row = renderStory(story, account !== null);
    rows.push(row);
    characters += row.markup.length;
    bypasses.push(...renderBypasses(story, account !== null, MAX_BYPASSES - bypasses.length));
  }
  const more = totals.bypasses - bypasses.length;
  return html`${
    bypasses.length > 0 &&
    html`<h2>What went round the gate</h2>
<ul class="card bypasses">${bypasses}${more > 0 && html`<li class="soft">And ${figure(more)} more.</li>`}</ul>`
  }
<h2>Proposals</h2>
<p class="left-out">Bypasses come first, then what was caught or denied, then the newest. ${renderLeftOut(ranked.slice(rows.length), briefs.length)}</p>
<section class="card">
${STORY_HEADINGS}
${rows}</section>`;
}

function renderBypasses(story: Story, withRepository: boolean, room: number): Html[] {
  return story.timeline
    .filter(({ incident }) => incident === "bypass")
    .slice(0, room)
    .map(
      ({ at, text }) =>
        html`<li class="moment"><time>${minute(at)}</time><span>${clip(text)}</span><a href="#${story.id}">${titleOf(story, withRepository)}</a></li>`,
    );
}

function renderLeftOut(rest: Brief[], all: number): Html | false {
  if (rest.length === 0) return false;
  const { bypasses, caught, denials } = totalsOf(rest);
  const among =
    bypasses + caught + denials === 0
      ? "no bypass, caught change or denial"
      : `${figure(bypasses)} of the bypasses, ${figure(caught)} of the caught changes and ${figure(denials)} of the denials`;
  return html`<b>This page shows ${figure(all - rest.length)} of ${figure(all)} rows.</b> The rest hold ${among}, and the figures above include them. For every row, run the same command with <code>--format csv</code> or <code>--format json</code>, or narrow it with <code>--since</code> and <code>--until</code>.`;
}

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${(seconds / 3600).toFixed(1)} h` : `${(seconds / 86_400).toFixed(1)} days`;
}
