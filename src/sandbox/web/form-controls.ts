import { type Html, html } from "../../core/html.ts";
import { USERS } from "../accounts.ts";
import { roleOf } from "../model/permissions.ts";
import type { Repository } from "../world.ts";

export function userPicker(repo: Repository, picked = "reviewer"): Html {
  const users = USERS.map(
    (user) =>
      html`<option value="${user.login}"${user.login === picked && html` selected`}>${user.login} (${roleOf(repo, user)})</option>`,
  );
  return html`<label>Act as <select name="as">${users}</select></label>`;
}

// Every button submits the form `act`, so that its one picker says who is acting.
export function button(action: string, label: string, value = ""): Html {
  return html`<button form="act" formnovalidate formaction="${action}" name="value" value="${value}">${label}</button> `;
}
