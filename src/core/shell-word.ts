/** The text as one word that any shell reads alike. */
export function shellWord(word: string): string {
  return /^[\w/.:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
