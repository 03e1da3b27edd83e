import { UserError } from "../core/errors.ts";

/** `12`, `OWNER/REPO#12`, or the address of a pull request or an issue on the site `web`. */
export function parseTarget(text: string, web: string): { repo?: string; number: number } {
  const [, repo, digits] =
    /^(?:([^\s#:]+\/[^\s#:]+)#|#?)([1-9]\d{0,8})$/.exec(text) ??
    (text.toLowerCase().startsWith(`${web}/`)
      ? /^\/([^/]+\/[^/]+)\/(?:pull|issues)\/([1-9]\d{0,8})(?:[/?#]|$)/.exec(text.slice(web.length))
      : null) ??
    [];
  if (digits) return { repo, number: Number(digits) };
  throw new UserError(
    `${JSON.stringify(text)} names no pull request or issue. Give its number, OWNER/REPO#NUMBER, or its address on ${web}.`,
  );
}
