import type { Mention } from "../core/draft/mention.ts";
import { globProblem } from "../core/policy/glob.ts";

/** A longer word is no name, and is not looked at. */
export const MAX_WORD = 1024;
const MAX_FOLDERS = 40;
const EXTENSION = /[^/.]\.[a-z][a-z\d]{0,9}$/i;
/** With any other extension and no slash, a name is a file only if the repository has it: `user.name` seldom is. */
const COMMON_EXTENSION =
  /[^/]\.(mdx?|rst|adoc|txt|csv|json[c5]?|ya?ml|toml|lock|ini|cfg|conf|properties|xml|html|s?css|less|svg|png|sql|sh|bat|ps1|[cm]?[jt]sx?|vue|svelte|astro|pyi?|ipynb|rb|erb|gemspec|go|mod|sum|rs|java|kts?|scala|clj|gradle|cs|csproj|php|swift|dart|lua|pl|r|jl|hs|ml|zig|nix|mm?|c|h|cc|cpp|hpp|cmake|mk|in|erl|exs?|tf|proto|graphql)$/i;
const WELL_KNOWN =
  /(^|\/)(Dockerfile|Makefile|Gemfile|Rakefile|Jenkinsfile|LICENSE|CODEOWNERS|README|[Rr]eadme|CHANGELOG|\.\w+(ignore|rc|config|attributes))$/;
/** Such a name is worth looking for. */
const UNSURE = /^(?!(e\.g|i\.e|profile)$)([\p{L}\d_.+-]*\.[a-z][\w+-]*|[a-z]{3,}file)$/iu;
/** People leave out the extension of these. */
const STEMS = new Map([
  ["tsconfig", "tsconfig.json"],
  ["jsconfig", "jsconfig.json"],
  ["pyproject", "pyproject.toml"],
]);
const NOT_A_PATH =
  /^(and\/or|either\/or|ci\/cd|i\/o|n\/a|a\/b|w\/o?|ui\/ux|tcp\/ip|read\/write|on\/off|yes\/no|(node|next|vue|nuxt|react|express|three|d3|chart)\.js|[\d/.]+)$/i;
/** A place in a file, as in `a.ts:3-5`, `a.ts#L3` or `a.py::test`. */
const PLACE = /(::?[\w.,:–()-]{1,100}|#[\w-]{1,100}|\(\d+(,\d+)?\))$/;

const REPOSITORY = /^(https?:\/\/[^/]+)\/([^/]+)\/([^/]+)\//;

/** The unsure names that the repository has. */
export type Files = Pick<Set<string>, "has">;

export type Name = Pick<Mention, "name" | "shape" | "rooted"> & { hasPlace: boolean };

export function unquote(word: string): string {
  return word.replace(/^[`"]{1,2}|[`"]{1,2}$/g, "").trim();
}

/**
 * Puts the path in place of each link to a file or folder of the repository at `url`. The same name under another owner
 * may be its former address or a fork, so that path becomes a piece of code, which only mentions it.
 */
export function withLinkedPaths(markdown: string, url: string): string {
  const [, site, owner, repository] = REPOSITORY.exec(`${url.toLowerCase()}/`) ?? [];
  const pathOf = (target: string): string | undefined => {
    const [start = "", itsSite, itsOwner, itsName] = REPOSITORY.exec(target.toLowerCase()) ?? [];
    const alike = itsSite === site && itsName === repository;
    const inside = alike ? target.slice(start.length) : target.replace(/^\.\.\//, "");
    const opening = alike && itsOwner !== owner ? "at /" : "/";
    const [, path, place = ""] = /^(?:blob|tree|blame)\/[^/]+\/([^?#`]+)(?:\?[^#]*)?(#L\d+)?/.exec(inside) ?? [];
    return (
      path &&
      ` \`${opening}${path.replace(/(%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString())}${place}\` `
    );
  };
  return markdown.replace(
    /\[([^[\]]*)\]\(([^[\]()\s]*)\)|https?:\/\/[^\s<>()`"]*[\w/]/g,
    (link, label?: string, target?: string) => {
      if (target === undefined) return pathOf(link) ?? link;
      if (/^[\w./-]+(#L[\dL-]+)?$/.test(target) && !target.startsWith("..")) return ` \`${target}\` `;
      // The text of a link to another repository's file names that file.
      return pathOf(target) ?? (/\/(blob|tree)\//.test(target) ? "link" : (label as string));
    },
  );
}

/** The names in these words that only the repository can tell from other words, as `configure.ac` and `Pipfile`. */
export function unsureNames(words: Iterable<string>, most: number): string[] {
  const names = new Set<string>();
  const files = { has: (name: string): boolean => UNSURE.test(name) };
  for (const word of new Set(words)) {
    if (names.size === most) break;
    const name = /\.[a-z]|file/i.test(word) ? readName(word, false, files)?.name : undefined;
    if (name && files.has(name) && !looksLikeFile(name)) names.add(name);
  }
  return [...names];
}

/** What a word may name, by its shape or as one of the `files`. `folder` says that the text calls it one. */
export function readName(word: string, folder: boolean, files?: Files): Name | null {
  if (word.length > MAX_WORD) return null;
  const quoted = /^[`"]/.test(word);
  const bare = quoted
    ? unquote(word)
    : word
        .replace(/^[(['“‘]+|(?<![)\]'”’,.;:!?])[)\]'”’,.;:!?]+$/g, "")
        .replace(/^(\*\*|\*|_)([^*/].*[^*/])\1$/, "$2")
        .replace(/['’]s$/, "");
  const path = bare
    .replace(PLACE, "")
    .replace(/^\.[/\\]/, "/")
    .replace(/(?<=\w)\\(?=\w)/g, "/");
  const name = path.replace(/^\//, "");
  const malformed = /[\s:\\=]|^[@#!<~$/-]|\/\/|(^|\/)\.\.?(\/|$)/.test(name) || !/\p{L}|\/|^\*\*$/u.test(name);
  if (malformed || name.split("/").length > MAX_FOLDERS || !name.isWellFormed() || NOT_A_PATH.test(name)) return null;
  const whole = folder ? undefined : STEMS.get(bare.toLowerCase());
  if (whole) return readName(whole, false);
  const shape =
    files?.has(name) && !folder ? "file" : (shapeOf(name, quoted, folder) ?? (quoted && name !== path ? "path" : null));
  if (!shape || globProblem(name) !== null) return null;
  return { name, shape, rooted: name !== path, hasPlace: PLACE.test(bare) };
}

function looksLikeFile(name: string): boolean {
  return (name.includes("/") ? EXTENSION : COMMON_EXTENSION).test(name) || WELL_KNOWN.test(name);
}

function shapeOf(name: string, quoted: boolean, folder: boolean): Mention["shape"] | null {
  const nested = name.includes("/");
  if (/\*|\{.*,/.test(name)) {
    const emphasis = !quoted && /^\*+[^*/.]|[^*/.]\*\*$/.test(name);
    return !emphasis && (nested || (quoted && /^\*\*$|\.[\w{},]+$/.test(name))) ? "glob" : null;
  }
  if (name.endsWith("/")) return "folder";
  if (looksLikeFile(name)) return "file";
  if (folder && (quoted || nested)) return "folder";
  if (nested || (quoted && /^\.[\w.-]+$/.test(name))) return nested ? "path" : "file";
  return (quoted || folder) && /^[\w.-]+$/.test(name) ? "word" : null;
}
