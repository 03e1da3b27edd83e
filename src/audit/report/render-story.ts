import { type Html, html } from "../../core/html.ts";
import { printable } from "../../core/printable.ts";
import { count } from "../../markdown/markdown.ts";
import { figure } from "./repository-table.ts";
import { FORTUNES, INCIDENTS, type Incident, type Moment, notesOn, type Story } from "./story.ts";

const MAX_TEXT = 300;
const MAX_MOMENTS = 30;

/** The incidents that a row names without being opened. */
const FLAGS: [Incident, label: string, tone: string][] = [
  ["bypass", "Bypass", "bad"],
  ["caught", "Caught", "warn"],
  ["denial", "Denied", "warn"],
];

export const STORY_HEADINGS = html`<div class="row heading">${["", "Proposed", "Agent", "Class", "Opened", "Approved by", "Outcome"].map((heading) => html`<span>${heading}</span>`)}</div>`;

/** A row of the page, which opens on its timeline. */
export function renderStory(story: Story, withRepository: boolean): Html {
  const { number, kind, approvers, voided, basis, counts } = story;
  const [outcome, tone] = FORTUNES[story.outcome];
  const label = number === null ? (kind === "push" ? "Push" : "Run") : `#${number}`;
  const risk = story.class && html`<i class="${story.class}"></i>${story.class.toUpperCase()}`;
  const upheld = approvers.filter((login) => !voided.includes(login));
  const approved = [
    upheld.length > 0 ? clip(upheld.join(", ")) : basis !== "approval" && basis && `a ${basis}`,
    voided.length > 0 && html`<small>${clip(voided.join(", "))} (void)</small>`,
  ];
  const runs = counts.ran > Number(story.outcome === "ran") && html`<small>${count(counts.ran, "run")}</small>`;
  const place = withRepository && html`<small>${printable(story.repository)}</small>`;
  return html`<details>
<summary class="row"><b>${label}</b><span>${place}${clip(story.summary)}${renderFlags(story)}</span><span>${clip(story.agent)}</span><span>${risk}</span><time>${story.opened.slice(0, 10)}</time><span class="approvers">${approved}</span><span><b class="${tone}">${outcome}</b>${runs}</span></summary>
<ol id="${story.id}">${renderTimeline(story)}</ol>
</details>
`;
}

function renderFlags(story: Story): (Html | false)[] {
  return FLAGS.map(([incident, label, tone]) => {
    const latest = notesOn(story, incident).at(-1)?.replace(`${label}: `, "");
    const times = story.counts[INCIDENTS[incident]];
    // A push or an unasked run has no other summary than this.
    if (times === 1 && story.summary === `${label}: ${latest}`) return false;
    const heading = times > 1 ? `${label} ${figure(times)} times, last` : label;
    return latest !== undefined && html`<small class="flag"><b class="${tone}">${heading}:</b> ${clip(latest)}</small>`;
  });
}

/** Of a long one, the latest incidents, and then the latest of the rest. */
function renderTimeline({ timeline, number, repository }: Story): (Html | false)[] {
  const byWorth = timeline.toSorted((a, b) => Number(a.incident !== null) - Number(b.incident !== null));
  const kept = byWorth.slice(-MAX_MOMENTS).sort((a, b) => a.seq - b.seq);
  const rest = timeline.length - kept.length;
  const whole = number === null ? "--format json" : `countersign ledger show ${printable(repository)} ${number}`;
  const notice = html`<li class="soft">This leaves out ${figure(rest)} of ${figure(timeline.length)} entries. <code>${whole}</code> has them all.</li>`;
  return [rest > 0 && notice, ...kept.map(renderMoment)];
}

function renderMoment({ seq, at, type, incident, text, note }: Moment): Html {
  const tone = type === "approved" ? "good" : FLAGS.find(([flagged]) => flagged === incident)?.[2];
  const words = clip(note === undefined || note === text ? text : `${text} ${note}.`);
  const said = tone ? html`<b class="${tone}">${words}</b>` : html`<span>${words}</span>`;
  return html`<li class="moment"><time>${minute(at)}</time>${said}<span class="soft">entry ${seq}</span></li>\n`;
}

export function titleOf({ name, repository }: Story, withRepository: boolean): string {
  return printable(withRepository ? `${repository}, ${name}` : name);
}

/** Anyone's text, made visible and short. */
export function clip(text: string): string {
  const shown = printable(text.slice(0, MAX_TEXT + 1));
  return shown.length > MAX_TEXT ? `${shown.slice(0, MAX_TEXT).toWellFormed()}…` : shown;
}

export function minute(time: string): string {
  return time.replace(/T(\d\d:\d\d).*/, " $1");
}
