/** People leave out the extension and the capitals of these. */
const DOCUMENT = /^(readme|changelog|(?:contributing|security)(?=\.))(\.md)?$/i;

export const spellingsOf = (name: string): string[] => {
  const stem = DOCUMENT.exec(name)?.[1]?.toUpperCase();
  // A sentence may start with "Package.json".
  return stem
    ? [name, `${stem}.md`, `${stem}.rst`]
    : [trimmed(name), name.replace(/^[A-Z](?=[a-z]+\.\w+$)/, (first) => first.toLowerCase())];
};

export const trimmed = (path: string): string => path.replace(/\/$/, "");
