/**
 * Text that a runner shows and does not obey. It takes `::` after any leading blanks, and `##[` anywhere, as a command.
 * @param {string} text
 * @returns {string}
 */
export function inert(text) {
  return text
    .replace(/(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, " ")
    .replace(/^(\s*):(?=:)/gm, "$1: ")
    .replaceAll("##[", "## [");
}
