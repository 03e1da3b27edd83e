import { type Html, html } from "../../core/html.ts";
import { type FileDiff, patchOf } from "../git/diff-files.ts";
import type { Repository } from "../world.ts";

const SHOWN_FILES = 50;
const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet" };

export async function changesView(repo: Repository, files: FileDiff[]): Promise<Html> {
  const views: Html[] = [];
  for (const file of files.slice(0, SHOWN_FILES)) views.push(fileView(file, await patchOf(repo.git, file)));
  const more = files.length - views.length;
  return html`<h2>Changes <small>${files.length} ${files.length === 1 ? "file" : "files"}</small></h2>
${views}${more > 0 && html`<p>${more} more are not shown.</p>`}`;
}

function fileView(file: FileDiff, patch: string | undefined): Html {
  const { path, previousPath, status, before, after } = file;
  const modes = status !== "added" && status !== "removed" && before.mode !== after.mode;
  const lines = patch?.split("\n").map((line) => html`<span class="${LINE_KINDS[line.charAt(0)]}">${line}</span>`);
  return html`<details class="box" open>
<summary>${previousPath && html`${pathView(previousPath)} → `}${pathView(path)}
<small>${status}${modes && `, mode ${before.mode} → ${after.mode}`}, +${file.additions} −${file.deletions}</small></summary>
${lines && html`<pre class="patch">${lines}</pre>`}</details>`;
}

function pathView(path: string): Html {
  const visible = path.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
  return html`<code>${visible}</code>`;
}
