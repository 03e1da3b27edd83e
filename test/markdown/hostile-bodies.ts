const GITHUB_LIMIT = 65_536;

export const UNITS = [
  "[",
  "![",
  "[a](",
  "](",
  "*a ",
  "_*",
  "`a``",
  '"',
  "~~a ",
  ">",
  "- ",
  "<!--",
  "<a ",
  "<b>",
  '\n<img a="b" ',
  "&#",
  "\\",
  ".",
  "(",
  "a/b ",
  "run a.yml ",
  "fixes ",
  "tests must ",
  "|a\n|-\n",
  "[a]: b\n",
  " \n",
  `\nam ${"1 schrieb".repeat(60)}`,
  `\nam ${"1.1schrieb".repeat(60)}`,
];

/** Text as long as GitHub allows, of the shapes that make Markdown parsers and regular expressions backtrack. */
export const HOSTILE_BODIES: [name: string, text: string][] = UNITS.map((unit) => [
  JSON.stringify(unit.slice(0, 12)),
  `${unit.repeat((GITHUB_LIMIT - 40) / unit.length)}x`,
]);
