/** Which of the files that fit a name it stands for. */
import { MAX_MATCHES } from "./endings.ts";

/** A name that fits up to so many files stands for them all. */
const MAX_OFFERED = 5;
/** A bare name is seldom meant for a file in one of these, if it fits another. */
const SIDELINE =
  /(^|\/)(\.[^/]+|_*tests?_*|testdata|specs?|fixtures?|examples?|samples?|demos?|vendor|third_party|node_modules)\//i;

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[a-z\d]+/g) ?? [];

/** Of a name's matches, the only one beside the `known` files, or else those that are no test or example. */
export function likeliest(matches: string[], known: string[] = []): string[] {
  if (matches.length >= MAX_MATCHES) return matches;
  const folders = new Set(known.map(folderOf));
  const main = matches.filter((path) => !SIDELINE.test(path));
  const near = main.filter((path) => folders.has(folderOf(path)));
  return near.length === 1 ? near : main.length > 0 ? main : matches;
}

/** The few that a draft offers. Of too many, those with the most folders among the text's `words`, then the topmost. */
export function offered(matches: string[], words: Set<string>): string[] {
  const foldersOf = (path: string): string[] => path.split("/").slice(0, -1);
  const isNamed = (folder: string): boolean => {
    const parts = wordsOf(folder);
    return parts.length > 0 && parts.every((word) => words.has(word));
  };
  const narrowed = (paths: string[], score: (path: string) => number): string[] => {
    if (paths.length <= MAX_OFFERED) return paths;
    const scores = paths.map(score);
    const best = Math.max(...scores);
    return paths.filter((_, at) => scores[at] === best);
  };
  const named = narrowed(likeliest(matches), (path) => foldersOf(path).filter(isNamed).length);
  const topmost = narrowed(named, (path) => -foldersOf(path).length);
  return topmost.length > MAX_OFFERED ? [] : topmost;
}
