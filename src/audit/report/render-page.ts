import { type Html, html } from "../../core/html.ts";
import { printable } from "../../core/printable.ts";
import { type AuditReport, FORTUNES, type Moment, type Story } from "./audit-report.ts";
import { chartsOf, renderChart } from "./charts.ts";
import { STYLE } from "./style.ts";

const TONES: Partial<Record<Moment["type"] | (Moment["incident"] & string), string>> = {
  approved: "good",
  caught: "warn",
  denial: "warn",
  bypass: "bad",
};

/** One file that loads nothing and runs nothing. */
export function renderPage(report: AuditReport): string {
  const { repository, since, generated, head, proposals } = report;
  const body =
    proposals.length === 0
      ? html`<p class="soft">The ledger has no proposal in this period.</p>`
      : html`<section class="charts">${chartsOf(report).map(renderChart)}</section>
${renderBypasses(report)}
<h2>Proposals</h2>
<section class="card">
<div class="row heading"><span></span><span>Proposed</span><span>Agent</span><span>Class</span><span>Opened</span><span>Outcome</span></div>
${proposals.map(renderStory)}</section>`;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${repository}: Countersign report</title>
<style>${STYLE}</style>
<header>
<p>Countersign report</p>
<h1>${repository}</h1>
<p>${since ? `From ${minute(since)}` : "From the first entry"} to ${minute(generated)}. Times are in UTC.</p>
</header>
<main>
${renderTotals(report)}
${body}
</main>
<footer>
${head && html`<p>Read from the ledger up to entry ${head.seq}, whose hash is <code>${head.hash}</code>.</p>`}
<p>This page is a summary and proves nothing by itself. <code>countersign verify</code> checks the ledger behind it.</p>
</footer>
</html>
`.markup;
}

function renderTotals({ totals }: AuditReport): Html {
  const { medianSecondsToApproval: median, bypasses, observed, noted } = totals;
  const tile = (label: string, value: string | number, alarm = false): Html =>
    html`<div class="${alarm && "alarm"}"><dt>${label}</dt><dd>${value.toLocaleString("en-US")}</dd></div>`;
  return html`<dl class="totals">${[
    tile("Proposals", totals.proposals),
    tile("Merged or run with authority", totals.merged + totals.ran),
    tile("Median time to approval", median === null ? "–" : duration(median)),
    tile("Changes caught after approval", totals.caught),
    tile("Denials", totals.denials),
    tile("Bypasses", bypasses, bypasses > 0),
    observed > 0 && tile("Let through by observe mode", observed),
    noted > 0 && tile("Recorded only", noted),
  ]}</dl>`;
}

function renderBypasses({ proposals, since }: AuditReport): Html | null {
  const items = proposals.flatMap((story) =>
    story.timeline
      .filter(({ incident, at }) => incident === "bypass" && at >= (since ?? ""))
      .map(
        ({ seq, at, text }) =>
          html`<li class="moment"><time>${minute(at)}</time><span>${printable(text)}</span><a href="#entry-${seq}">${story.name}</a></li>`,
      ),
  );
  return items.length > 0 ? html`<h2>What went round the gate</h2>\n<ul class="card bypasses">${items}</ul>` : null;
}

function renderStory(story: Story): Html {
  const [outcome, tone] = FORTUNES[story.outcome];
  const label = story.number === null ? (story.kind === "push" ? "Push" : "Run") : `#${story.number}`;
  const risk = story.class && html`<i class="${story.class}"></i>${story.class.toUpperCase()}`;
  return html`<details>
<summary class="row"><b>${label}</b><span>${printable(story.summary)}</span><span>${printable(story.agent)}</span><span>${risk}</span><time>${story.opened.slice(0, 10)}</time><b class="${tone}">${outcome}</b></summary>
<ol>${story.timeline.map(renderMoment)}</ol>
</details>
`;
}

function renderMoment({ seq, at, type, incident, text }: Moment): Html {
  const tone = TONES[incident ?? type];
  const said = tone ? html`<b class="${tone}">${printable(text)}</b>` : html`<span>${printable(text)}</span>`;
  return html`<li class="moment" id="entry-${seq}"><time>${minute(at)}</time>${said}<span class="soft">entry ${seq}</span></li>\n`;
}

function minute(time: string): string {
  return time.slice(0, 16).replace("T", " ");
}

function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${(seconds / 3600).toFixed(1)} h` : `${(seconds / 86_400).toFixed(1)} days`;
}
