import { type Html, html } from "../../core/html.ts";
import { USERS } from "../accounts.ts";
import { roleOf } from "../model/permissions.ts";
import type { Call } from "../rest/call.ts";
import type { Repository } from "../world.ts";

function pickedLogin(call: Call): string {
  return call.request.caller?.account.login ?? call.query("as") ?? "reviewer";
}

/** Says who acts in every form of the page. */
export function userPicker(call: Call, repo: Repository): Html {
  const users = USERS.map(
    (user) =>
      html`<option value="${user.login}"${user.login === pickedLogin(call) && html` selected`}>${user.login} (${roleOf(repo, user)})</option>`,
  );
  return html`<form><label for="as">Act as</label> <select id="as" name="as">${users}</select>
<noscript><button>Switch</button></noscript></form>`;
}

export function form(call: Call, action: string, content: Html): Html {
  return html`<form method="post" action="${action}" autocomplete="off">${hidden("as", pickedLogin(call))}${content}</form>`;
}

/** A form that is one button. */
export function buttonForm(call: Call, action: string, label: string): Html {
  return form(call, action, html`<div class="row"><button>${label}</button></div>`);
}

export function hidden(name: string, value: string): Html {
  return html`<input type="hidden" name="${name}" value="${value}">`;
}

export function textField(label: string, name: string, value = ""): Html {
  return html`<label class="field">${label} <input name="${name}" value="${value}" required></label>`;
}

/** The fields of a new or edited issue. A parser drops the line break that follows the tag, and so keeps the body's own. */
export function issueFields({ title = "", body }: { title?: string; body?: string | null } = {}): Html {
  return html`${textField("Title", "title", title)}
<div class="field"><label for="description">Description</label><textarea id="description" name="body" rows="8">
${body}</textarea></div>`;
}
