import { html } from "../../core/html.ts";
import { HttpError } from "../http-error.ts";
import type { Reply } from "../rest/call.ts";
import { page } from "./page.ts";

/** If a form was refused, the script shows this page's alert beside that form's button. */
export function errorPage(error: Error, back = "/"): Reply {
  const { status, errors } = error instanceof HttpError ? error : { status: 500, errors: undefined };
  const causes = (errors ?? [error]).map(({ message }) => html`<p>${message}</p>`);
  const alert = html`<div class="notice" role="alert">${causes}<p><a class="back" href="${back}">Go back</a></p></div>`;
  return page(`Error ${status}`, html`<h1>Error ${status}</h1>${alert}`, status);
}
