import { type Html, html } from "../../core/html.ts";
import { printable } from "../../core/printable.ts";

const [WIDTH, HEIGHT] = [520, 200];
const [LEFT, RIGHT, TOP, BOTTOM] = [36, 14, 10, 24];
const MAX_BAR = 44;
const MAX_LABELS = 7;
const TICKS = 4;

export interface Series {
  name: string;
  /** A class of the page's style sheet. */
  color: string;
  values: number[];
}

export interface Chart {
  title: string;
  caption: string;
  labels: string[];
  series: Series[];
}

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

/** Stacked columns. The legend gives each total, so no figure depends on a color. */
export function renderChart({ title, caption, labels, series }: Chart): Html {
  const heights = labels.map((_, index) => sum(series.map(({ values }) => values[index] ?? 0)));
  const step = stepFor(Math.max(...heights));
  const top = Math.max(step, Math.ceil(Math.max(...heights) / step) * step);
  const y = (value: number): number => round(HEIGHT - BOTTOM - (value / top) * (HEIGHT - TOP - BOTTOM));
  const slot = (WIDTH - LEFT - RIGHT) / labels.length;
  const bar = round(Math.min(slot * 0.72, MAX_BAR));

  const grid = Array.from({ length: top / step + 1 }, (_, index) => index * step).map(
    (value) =>
      html`<line x1="${LEFT}" x2="${WIDTH - RIGHT}" y1="${y(value)}" y2="${y(value)}"/><text x="${LEFT - 7}" y="${y(value) + 4}" text-anchor="end">${value}</text>`,
  );
  const columns = labels.map((label, index) => {
    const middle = round(LEFT + slot * (index + 0.5));
    let below = 0;
    const parts = series.map(({ name, color, values }) => {
      const value = values[index] ?? 0;
      below += value;
      return (
        value > 0 &&
        html`<rect class="${color}" x="${round(middle - bar / 2)}" y="${y(below)}" width="${bar}" height="${round(y(below - value) - y(below))}"><title>${label}, ${printable(name)}: ${value}</title></rect>`
      );
    });
    const named = index % Math.ceil(labels.length / MAX_LABELS) === 0;
    return [parts, named && html`<text x="${middle}" y="${HEIGHT - 6}" text-anchor="middle">${label}</text>`];
  });
  const legend = series.map(
    ({ name, color, values }) => html`<li><i class="${color}"></i>${printable(name)} <b>${sum(values)}</b></li>`,
  );
  return html`<figure>
<figcaption><h3>${title}</h3><p>${caption}</p></figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}">${grid}${columns}</svg>
<ul class="legend">${legend}</ul>
</figure>`;
}

/** 1, 2 or 5 times a power of ten. */
function stepFor(highest: number): number {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(highest / TICKS)));
  return power * ([1, 2, 5].find((factor) => factor * power * TICKS >= highest) ?? 10);
}

function round(value: number): number {
  return Math.round(value * 10) / 10;
}
