/**
 * A path as the most forgiving file system reads it: without letter case, invisible characters, or dots and spaces at
 * the end of a name, and with backslashes as separators. Whatever restricts a path is matched against this too.
 */
export function foldPath(path: string): string {
  const plain = /^[ -~]*$/.test(path)
    ? path
    : path
        .normalize("NFKC")
        .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
        .toUpperCase();
  return plain
    .toLowerCase()
    .replaceAll("\\", "/")
    .replace(/(?<=[^/. ])[. ]+(?=\/|$)/g, "");
}
