import { type Html, html } from "../../core/html.ts";
import { type FileDiff, patchOf } from "../git/diff-files.ts";
import type { Repository } from "../world.ts";
import { patchView } from "./patch-view.ts";

const SHOWN_FILES = 50;

export async function changesView(repo: Repository, files: FileDiff[]): Promise<Html> {
  const views: Html[] = [];
  for (const file of files.slice(0, SHOWN_FILES)) views.push(fileView(file, await patchOf(repo.git, file)));
  const more = files.length - views.length;
  return html`<section id="changes"><h2>Changes <small>${files.length} ${files.length === 1 ? "file" : "files"}</small></h2>
${views}${more > 0 && html`<p>${more} more are not shown.</p>`}</section>`;
}

function fileView(file: FileDiff, patch: string | undefined): Html {
  const { path, previousPath, status, before, after } = file;
  const modes = status !== "added" && status !== "removed" && before.mode !== after.mode;
  return html`<details class="box" open>
<summary>${previousPath && html`${pathView(previousPath)} → `}${pathView(path)}
<small>${status}${modes && `, mode ${before.mode} → ${after.mode}`}, +${file.additions} −${file.deletions}</small></summary>
${patch && patchView(html`${patch}`)}</details>`;
}

function pathView(path: string): Html {
  const visible = path.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
  return html`<code>${visible}</code>`;
}
