/** Letters of other scripts, and unusual Latin ones, that pass for ASCII letters or digits. */
const TWIN =
  /[аегіјкорсухѕһӏԁԛԝѵүԍАВЕЗКМНОРСТУХЅІЈӀԚԜԌҮαγικνορσυχϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧϹͿգզհոռսցքօՏՍՕסוןٱاه\u0660\u0661\u0665\u06F0\u06F1\u06F5〇\p{sc=Cherokee}\p{sc=Lisu}\p{sc=Coptic}\p{sc=Canadian_Aboriginal}\p{sc=Tifinagh}]/u;
/** No language's ordinary spelling needs these: clicks, phonetic letters and small capitals. */
const ODD_LATIN = /[ſƄƅƖƧƼƽǀ-ǃȷɑɡɢɩɪɴʀʏʙʜʟᴀ-ᵿỿẝꜰꜱꞙꞟꞫ-Ꞵꬲꬵꬽꭇꭈꭎꭒꭚ]/u;
const TURKISH = /[çğöşüÇĞİÖŞÜ]/;
/** Text in these scripts runs on into a Latin word, with no space between them. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const APOSTROPHE = /[’ʼ]/;
const QUOTE = /[‘-‟′″‵ʹʺʻ-ʽˈˊˋ´׳״Ꞌꞌՙ՚]/;
/** These pass for `-`, `/`, `\\`, `|`, `.`, `:`, `*`, `~`, `<` or `>`. */
const SIGN = /[‐-―−⁃˗➖─⁄∕╱⧸⟋∖⧵⧹╲∣│ꓸ․܁܂꞉∶։׃ː˸⁎∗٭˜∼⁓‹›˂˃ー一丿ノ丨]/;
/** One of these is as wide as a word. */
const WIDE = /[\uFDFD\u2E3A\u2E3B\uA9C5\u{12000}-\u{1254F}]/u;
const MAX_MARKS = 4;

const WORD = /[\p{L}\p{M}\p{N}]+|./gsu;
const isAscii = (text: string): boolean => /^\p{ASCII}*$/u.test(text);

/**
 * Replaces each character that could pass for another, and leaves ordinary text in any language as it is. It judges
 * word by word: `main` with one Cyrillic letter is a disguise, and a Russian word is not.
 */
export function replaceLookAlikes(text: string, replace: (character: string) => string): string {
  if (isAscii(text)) return text;
  const words = text.match(WORD) ?? [];
  const turkish = TURKISH.test(text);
  const marked = words.map((word, at) => {
    if (isAscii(word)) return word;
    const inProse = [-1, 1].some((side) => words[at + side] === " " && isPlainlyForeign(words[at + 2 * side] ?? ""));
    const mixed = /[A-Za-z]/.test(word);
    const disguised = mixed || !(inProse || isPlainlyForeign(word));
    const characters = [words[at - 1]?.at(-1) ?? " ", ...word, words[at + 1]?.[0] ?? " "];
    let marks = 0;
    const judged = [...word].map((one, index) => {
      const [before = "", after = ""] = [characters[index], characters[index + 2]];
      marks = /\p{M}/u.test(one) ? marks + 1 : 0;
      const misleads =
        !isAscii(one) &&
        (marks > MAX_MARKS ||
          (marks > 0 && isAscii(before)) ||
          (one === "ı" && !turkish) ||
          (disguised && isForeign(one, mixed)) ||
          passesForAscii(one, before, after));
      return misleads ? replace(one) : one;
    });
    return judged.join("");
  });
  return marked.join("");
}

/** It has a letter that nobody would take for a Latin one. */
function isPlainlyForeign(word: string): boolean {
  return [...word].some((one) => /\p{L}/u.test(one) && !/\p{sc=Latin}/u.test(one) && !TWIN.test(one));
}

/** For a word that is `mixed` with ASCII letters, or could be taken for one that has. */
function isForeign(one: string, mixed: boolean): boolean {
  if (TWIN.test(one)) return true;
  return mixed && /[\p{L}\p{Nd}]/u.test(one) && !/[\p{sc=Latin}ʼ]/u.test(one) && !UNSPACED.test(one);
}

function passesForAscii(one: string, before: string, after: string): boolean {
  const beside = before + after;
  const amidAscii = [before, after].every((next) => isAscii(next) || !/[\p{L}\p{M}]/u.test(next) || SIGN.test(next));
  if (ODD_LATIN.test(one) || WIDE.test(one) || one !== one.normalize()) return true;
  if (APOSTROPHE.test(one)) return !/^\p{L}\p{L}$/u.test(beside);
  // A shell does not take these for quotes, so what looks like one word would be several.
  if (QUOTE.test(one)) return amidAscii;
  if (SIGN.test(one)) return amidAscii && !(/[–—]/.test(one) && beside === "  ");
  // Full-width and mathematical forms. The punctuation of Chinese and Japanese is left where it stands in such text.
  const plain = one.normalize("NFKC");
  return isAscii(plain) && !/[…ªº²³¹™№]/.test(one) && (/\w/.test(plain) || !UNSPACED.test(beside));
}
