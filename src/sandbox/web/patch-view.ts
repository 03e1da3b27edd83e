import { Html, html } from "../../core/html.ts";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet" };

/** Colours a diff whose text is already escaped. */
export function patchView(patch: Html): Html {
  const lines = patch.markup.replace(/\n$/, "").split("\n");
  return html`<pre class="patch">${lines.map((line) => html`<span class="${LINE_KINDS[line.charAt(0)]}">${new Html(line)}</span>`)}</pre>`;
}
