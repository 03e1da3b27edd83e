import type { Mention } from "../core/draft/mention.ts";
import { joined } from "./markdown.ts";
import { type Files, MAX_WORD, type Name, readName, unquote } from "./read-name.ts";

export const WORD = /``[^`]+``|`[^`]+`|"[^"]+"|[^\s`"]+/g;

const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}\uff01-\uff1f]`;
const SCRIPT_CHANGE = new RegExp(`(?<=${UNSPACED})(?=[a-z_])|(?<=[a-z\\d])(?=${UNSPACED})`, "giu");

/** Sets a name apart from the words of a script that has no spaces. What is quoted stays whole. */
export function spaced(text: string): string {
  return text.replace(WORD, (word) => (/^[`"]|^[ -~]*$/.test(word) ? word : word.replace(SCRIPT_CHANGE, " ")));
}

/** These three are tested on the words from some place on. This one puts the paths after it out of scope. */
const DECLINING =
  /^(except|excluding|avoid|leave|leaving|keep|keeping|preserve|skip|ignore|exclude|excluded|besides|unlike|outside|other than|apart from|instead of|rather than)( |$)/;
/** This one does so for folders and globs, and for a file only if it is said of a change. */
const NEGATION = /^(not|never|nothing|neither|without|cannot|dont|doesnt|\w+n['’]t|no(?! longer))( |$)/;
/** And this one the paths around it, as in "`a` should not change". */
const LEFT_ALONE =
  /^(unchanged|untouched|unaffected|read[ -]only|frozen|(is|are|looks?) (fine|correct|ok)|(needs?|requires?) no|no (changes?|work)|(is|are) not to|not (now|(for|in) this (pr|pull|issue|change|task))|(not|\w+n['’]t) need|(stays?|remains?)( the same| intact| as|$)|off[ -]limits|out[ -]of[ -]scope|as[ -]is|(not|never|cannot|\w+n['’]t) (to )?((be|get) (chang|touch|edit|modif|updat|alter|rewrit|delet|remov|mov|renam|affect|refactor|includ|part)\w*|changed|touched|edited|modified|in scope|(change|touch|edit|modify)( it| them)?$)|(must|should|may|will) ?(not|never|n['’]t) change)( |$)/;
/** "The flag does not work in `a.ts`" tells of a fault and forbids nothing, unless a word of `TOUCHING` follows. */
const DESCRIBING =
  /^((does|did|is|are|was|were|has|have|ca|could)n['’]?t|cannot|(does|did|is|are|was|were|can|could) (not|never)|(is|are|has|have|when|if|where) no)( |$)/;
const TOUCHING =
  /^(touch|chang|edit|modif|updat|alter|need|scope|affect|involv|part$|relat|concern|requir|writ|rewrit|refactor|renam|delet|remov|allow|permit|suppos|mean|want|planned|included)/;
const CAUSING = /^(caus|fault|problem|issue|bug|about)/;
/** The words up to a negation that make it an order. */
const ORDERING =
  /(^|: |\b(please|we|you|and|but|so|also|just|then) )((do|should|shall|will|may) ?(not|n['’]?t|never)|won['’]t|never)$|\bmust ?(not|n['’]t|never)$/i;
/** What opens a request, and the verb after it. */
const REMEDY = /^(?:so )?(?:please|(?:we|you|i) (?:need to|have to|had to|should|must)) (\w+)/;
/** What follows is an example or something to read. */
const CITING =
  /^(like|similar(ly)? to|same as|as (in|done|described|documented)|follow|according|based on|inspired|mirror|mirroring|(please|have|ve|i) read|refer|consult)( |$)/;
const DELETION = /^(delete|remove|drop)$/;
/** What can follow a path that is itself to be deleted, unlike the "imports" of "remove the `a` imports". */
const AFTER_DELETION =
  /^($|(entirely|outright|completely|altogether|too|as|since|because|once|after|now|if|when|which|that|so|in favou?r|from (the |this )?(repo|repository|project|codebase|tree))( |$))/;
const DELETED =
  /^(is|are|gets?|(should|must|can|will|shall|needs? to|(is |are )?to) be) (deleted|removed|dropped|gone)\b ?/;
const MOVING = /^(move|rename)$/;
const MOVED = /^(is|are|(should|must|can|will|needs? to) be) (moved|renamed) (to|into)( |$)/;
const CREATING = /^(add|adding|create|creating|new|write|introduce|implement)$/;
const CREATED = /^(new( file)?$|(is|are|(should|must|will|needs? to) be) (added|created)($| at the root| with))/;
/** What can follow a file that is itself new, unlike the "support" of "add `chart.js` support". */
const AFTER_CREATION = /^($|(with|for|that|which|to|in|at|under|containing|so|as|module|script|page|workflow)( |$))/;
/** A verb and the word before a path that may be new. "Add a flag to `a.ts`" takes it that there is one. */
const EXTENDING = /^((move|extract|split|rename) (to|into)|(create|creating|write) (at|in|as))$/;
/** These two say that a file itself is not there, unlike "`a` is missing from the package" or "`a` is missing a key". */
const LACKING = /^(missing|needs?|needed|lacks?)( of| for)?$/;
const LACKED = /^((is|are|seems to be) )?(missing|needed)$|^would be (nice|good|great|helpful|useful)/;
/** After "no" and a file, this tells that there is none, and forbids nothing. */
const ABSENT = /^(in (the |this )?(repo|repository|project)|found|exists?|provided)$/;
/** With one of these, "is not in `a.ts`" clears that file. Otherwise it says what the file lacks. */
const BLAMED = /^(it|this|that|fix|error|work|task|crash|leak)(['’]s)?$/;
const TEST_FILE = /(^|[^a-z])(test|spec)s?[^a-z]/i;
const EDITING =
  /^(edit|update|change|fix|add|adding|create|creating|write|implement|modify|rewrite|refactor|delete|remove|drop|move|rename|replace|extract|split|put|migrate|convert|port|tidy|clean|improve|document|translate|format|(updat|chang|fix|modifi|refactor|mov|remov|delet|renam|replac)ed)$/;
/** A verb asks for something only at the start of a phrase or after one of these. */
const ASKING = /^(please|to|should|must|could|can|we|let['’]?s|just|also|then|and|or|be|todo)$/;
const SUPPOSING = /^(if|when|whenever|after|once|whether|why|try|tried|trying)$/;
const FOLDER = /^(folders?|dirs?|director(y|ies))$/;
const TEST_COMMAND = /^((npm|pnpm|yarn|bun)( run)? test|(cargo|go|make|mvn|dotnet|mix) test|pytest)( |$)/;
const FILLER =
  /^(the|a|an|and|or|all|both|old|unused|obsolete|legacy|dead|stale|entire|whole|files?|folders?|director(y|ies)|also|then|these|following|named|called)$/;
const RUNNING = /^(run|dispatch|trigger|deploy)$/;
const PASSING = /^(pass(es|ing)?|green|succeeds?)$/;
const TESTS_PASS =
  /\b(tests?|test suite|ci)( (in|under|for) \S+)?( (must|should|still|all|are|is|stays?|remains?|keeps?|continue to))* (pass|green|succeed)|\bpass(es|ing)? (all |the )*tests\b/;
/** No sentence is as long. The rest of a longer one is read as the next, and a "not" carries over. */
const MAX_CLAUSE = 200;

export interface Reading {
  mentions: Mention[];
  /** Named checks. Null stands for "tests pass". */
  checks: (string | null)[];
  /** The words that nothing puts out of scope. */
  open: string[];
}

/** What is known of a passage before it is read. */
export interface Setting {
  /** What a path is for if the passage does not say. */
  intent: Mention["intent"];
  /** In a list, "tests pass" is a demand. In prose that takes a "must" or a "should". */
  listed: boolean;
  files: Files;
}

/** Reads a passage by fixed rules, one clause at a time. In doubt a word is not scope. */
export function readMentions(text: string, setting: Setting): Reading {
  const reading: Reading = { mentions: [], checks: [], open: [] };
  const clause: string[] = [];
  let negated = false;
  const end = (carries = false): void => {
    negated = readClause(clause.splice(0), negated ? { ...setting, intent: "spare" } : setting, reading) && carries;
  };
  const words = text.match(WORD) ?? [];
  for (const [at, word] of words.entries()) {
    if (/^\(?(but|without|except|excluding|while)$/i.test(word) || turnsToRemedy(clause, words.slice(at, at + 5)))
      end();
    clause.push(word.length > MAX_WORD ? "…" : word);
    if (/[.;!?][*_)]{0,2}$/.test(word) && !/^\(?(e\.g|i\.e|etc|incl|esp)\.$/i.test(word)) end();
    else if (clause.length === MAX_CLAUSE) end(true);
  }
  end();
  return reading;
}

/** In "It does not build, we need to fix `a.ts`" the fault's negation ends at the comma. That of an order goes on, as does one about changing. */
function turnsToRemedy(clause: string[], next: string[]): boolean {
  if (!clause.at(-1)?.endsWith(",") && next[0] !== "so") return false;
  if (!EDITING.test(REMEDY.exec(next.join(" ").toLowerCase())?.at(-1) ?? "")) return false;
  const plain = clause.map(plainOf);
  return (
    plain.some((word) => NEGATION.test(word)) &&
    !plain.some(
      (word, at) =>
        TOUCHING.test(word) ||
        LEFT_ALONE.test(from(plain, at)) ||
        DECLINING.test(from(plain, at)) ||
        ORDERING.test(joined(" ", plain.slice(Math.max(at - 3, 0), at + 1))),
    )
  );
}

/** What a passage says of the paths in the list that it leads into, as "Delete these files:" does. */
export function leadsTo(text: string, setting: Setting): Mention["intent"] {
  const { mentions } = readMentions(`${text.trim().replace(/[.:*_]{1,5}$/, "")} \`/\0.txt\``, setting);
  const last = mentions.at(-1);
  if (last?.name !== "\0.txt") return "point";
  const listsScope = /^\W*(in scope|scope|affected \w+|(\w+ ){1,2}(affected|to (change|modify|edit|update)))\W*$/i.test(
    text,
  );
  return last.intent === "run" || (last.intent === "point" && listsScope) ? "edit" : last.intent;
}

interface Clause {
  words: string[];
  /** In lower case, without punctuation. */
  plain: string[];
  names: (Name | null)[];
  /** Whether each word is more than a path or a filler. */
  tells: boolean[];
}

/** Gives whether it ends under a negation. */
function readClause(words: string[], setting: Setting, reading: Reading): boolean {
  const plain = words.map(plainOf);
  const demands =
    !isDenied(setting) && (setting.listed || plain.some((word) => /^(must|should|ensure|sure)$/.test(word)));
  const passing = plain.some((word) => PASSING.test(word));
  const checks = passing ? namedChecks(words, plain) : [];
  if (demands && passing) {
    reading.checks.push(
      ...checks.map((at) => unquote(words[at] as string)).map((name) => (TEST_COMMAND.test(name) ? null : name)),
    );
    if (checks.length === 0 && TESTS_PASS.test(from(plain, 0, plain.length))) reading.checks.push(null);
  }
  const isFolder = (at: number): boolean =>
    FOLDER.test(plain[at + 1] ?? "") ||
    (/^[`"]/.test(words[at] ?? "") &&
      FOLDER.test(plain[at - (/^(named|called)$/.test(plain[at - 1] ?? "") ? 2 : 1)] ?? ""));
  const names = words.map((word, at) =>
    checks.includes(at) || (isFiller(plain[at] as string) && word !== "**")
      ? null
      : readName(word, isFolder(at), setting.files),
  );
  const tells = plain.map((word, at) => (names[at]?.shape ?? "word") === "word" && !isFiller(word));
  // "The tests in `test/auth` pass" does not ask to change them.
  const intent = passing && setting.intent === "edit" ? "point" : setting.intent;
  return readPaths({ words, plain, names, tells }, { ...setting, intent }, reading);
}

function readPaths(clause: Clause, setting: Setting, { mentions, open }: Reading): boolean {
  const { words, plain, names, tells } = clause;
  let negated = isDenied(setting);
  let forbidden = setting.intent === "spare";
  let ordered = false;
  let supposed = words.at(-1)?.endsWith("?") ?? false;
  let verb: string | null = null;
  const blameless =
    setting.intent === "point" &&
    !plain.some((word, at) => tells[at] && [TOUCHING, CAUSING, EDITING, BLAMED].some((words) => words.test(word)));
  const lastChange = plain.findLastIndex((word, at) => tells[at] && (TOUCHING.test(word) || word === "anything"));
  for (const phrase of phrasesOf(words, plain, tells)) {
    const said = phrase.map((index) => plain[index] as string).filter(Boolean);
    const leftAlone = said.some((_, at) => LEFT_ALONE.test(from(said, at)));
    // "Out of scope: `a`, and also the schema in `b`" goes on past its phrase.
    if (LEFT_ALONE.test(from(said, 0))) negated = forbidden = true;
    /** The last word before a path that says anything. */
    let before: string | null = null;
    let described: "barely" | "fully" | null = null;
    /** Nothing but a preposition has followed the negation. */
    let bare = false;
    let citing = false;
    let moved: Mention | null = null;
    for (const index of phrase) {
      const [name, lower] = [names[index], plain[index] as string];
      if (name?.shape === "word" && (negated || leftAlone)) mentions.push(mentionOf(name, "spare"));
      if (tells[index]) {
        const denies = NEGATION.test(from(plain, index));
        bare = denies || (bare && /^(in|on|at|from|to|for|of|within|inside|even|nor)$/.test(lower));
        if (denies && describes(plain, index)) described = "barely";
        else if (denies) {
          negated = true;
          forbidden ||=
            lastChange > index ||
            [words[index - 1], plain[index + 1]].some((one = "") => EDITING.test(one.toLowerCase()));
          ordered ||= ORDERING.test(
            joined(" ", words.slice(Math.max(index - 3, phrase[0] as number), index + 1)).replace(/[*_(]/g, ""),
          );
        } else if (DECLINING.test(from(plain, index)) || (described && (TOUCHING.test(lower) || CAUSING.test(lower))))
          negated = forbidden = true;
        else if (described && !bare) described = "fully";
        const asks = before === null || ASKING.test(plain[index - 1] ?? "") || words[index - 1]?.endsWith(":");
        const edits =
          EDITING.test(lower) &&
          (lower.endsWith("ed")
            ? plain[index - 1] === "be"
            : asks || (lower.endsWith("ing") && !supposed) || setting.intent !== "point");
        if (edits || (before === null && RUNNING.test(lower))) verb = lower;
        citing =
          !edits &&
          (citing ||
            (CITING.test(from(plain, index)) && !/^(would|.*['’]d|looks?|seems?)$/.test(plain[index - 1] ?? "")));
        supposed ||= SUPPOSING.test(lower);
        before = lower === "to" && /^links?$/.test(before ?? "") ? "see" : lower;
      }
      if (!negated && !leftAlone && described !== "barely") open.push(words[index] as string);
      if (!name || name.shape === "word") continue;
      const next = phrase.find((other) => other > index && tells[other]);
      const after = next === undefined ? "" : from(plain, next, Math.min(8, (phrase.at(-1) as number) + 1 - next));
      const absent =
        blameless &&
        /^((is|has) )?no$/.test(plain.slice(Math.max(index - 2, 0), index).join(" ")) &&
        ABSENT.test(after);
      const isFile = name.shape === "file";
      const denied = negated || described === "barely" || (described && !isFile);
      // "Do not open `a.ts`" is about the file, and "Do not crash in `a.ts`" about what it does.
      const refused =
        forbidden || (ordered && before !== "in") || (bare && !(blameless && (described || before === "in")));
      if (leftAlone || (denied && !(absent && isFile))) {
        const spared = leftAlone || refused || !isFile;
        if (!spared) open.push(name.name);
        mentions.push(mentionOf(name, spared ? "spare" : "doubt"));
        continue;
      }
      if (
        citing ||
        (/^(see|read|my|your)$/.test(before ?? "") && !name.hasPlace && !words[index - 1]?.endsWith("see,"))
      )
        continue;
      const aside = next !== undefined && /^[(:—–-]/.test(words[next] as string);
      const direct = before === verb;
      const deleted =
        before === null
          ? (DELETED.test(after) && AFTER_DELETION.test(after.replace(DELETED, ""))) ||
            (setting.intent === "delete" && after === "")
          : direct && DELETION.test(before) && (aside || AFTER_DELETION.test(after));
      const created =
        CREATED.test(after) ||
        (before === null
          ? setting.intent === "create"
          : CREATING.test(before) &&
            (direct || before === "new" || before.endsWith("ing")) &&
            (aside || AFTER_CREATION.test(after)));
      const mention = mentionOf(name, intentOf(name, { verb, before, after }, setting));
      const opening = plain.slice(Math.max(index - 3, 0), index).filter((word) => !isFiller(word));
      if (absent || LACKED.test(after) || [1, 2].some((length) => LACKING.test(opening.slice(-length).join(" "))))
        mention.lacking = true;
      if (deleted && !supposed) mention.intent = "delete";
      else if (created) mention.intent = "create";
      else if (moved && /^(to|into)$/.test(before ?? "") && !supposed) {
        moved.intent = "delete";
        Object.assign(mention, { intent: "create", from: moved.name });
      }
      const moves =
        before === null ? MOVED.test(after) : direct && MOVING.test(before) && /^(to|into)( |$)/.test(after);
      moved = moves ? mention : null;
      mentions.push(mention);
    }
  }
  return negated;
}

function plainOf(word: string): string {
  return word.toLowerCase().replace(/^[(*_[]+|(?<![)*_\],.;:!?])[)*_\],.;:!?]+$/g, "");
}

function isDenied({ intent }: Setting): boolean {
  return intent === "spare" || intent === "doubt";
}

function describes(plain: string[], index: number): boolean {
  return DESCRIBING.test(from(plain, index, 1)) || (index > 0 && DESCRIBING.test(from(plain, index - 1, 2)));
}

function mentionOf({ name, shape, rooted }: Name, intent: Mention["intent"]): Mention {
  return { name, shape, rooted, intent };
}

interface Around {
  verb: string | null;
  before: string | null;
  after: string;
}

function intentOf({ name }: Name, { verb, before, after }: Around, { intent }: Setting): Mention["intent"] {
  if (verb !== null) {
    const addsTests = CREATING.test(verb) && /^(to|in|at)$/.test(before ?? "") && TEST_FILE.test(name);
    return RUNNING.test(verb) ? "run" : addsTests || EXTENDING.test(`${verb} ${before}`) ? "extend" : "edit";
  }
  if (/^(should|must|needs? to) be \w+ed( |$)/.test(after) && EDITING.test(after.split(" be ")[1]?.split(" ")[0] ?? ""))
    return "edit";
  return intent === "point" ? intent : "edit";
}

function from(plain: string[], index: number, length = 6): string {
  return joined(" ", plain.slice(index, index + length));
}

function isFiller(word: string): boolean {
  return word === "" || FILLER.test(word);
}

/** The places of a clause's words, split where a comma or a conjunction starts something other than one more path. */
function phrasesOf(words: string[], plain: string[], tells: boolean[]): number[][] {
  const phrases: number[][] = [[]];
  const meaningful = plain.map((word) => !isFiller(word));
  // Paths that open a clause are the subject of what follows them.
  let onlyPaths = true;
  for (const [index, word] of plain.entries()) {
    const joins = /^(and|so|then|with)$/.test(word) || words[index - 1]?.endsWith(",");
    if (joins && !onlyPaths && tells[meaningful.indexOf(true, index)]) {
      phrases.push([]);
      onlyPaths = true;
    }
    phrases.at(-1)?.push(index);
    onlyPaths &&= !tells[index];
  }
  return phrases;
}

/** The places of quoted words that stand beside "check" or "job", or right before "passes". */
function namedChecks(words: string[], plain: string[]): number[] {
  const isPath = (word: string): boolean => (readName(word, false)?.shape ?? "word") !== "word";
  const isCheck = (index: number): boolean => /^(checks?|jobs?)$/.test(plain[index] ?? "");
  const hasCheck = plain.some((_, index) => isCheck(index));
  const passesAfter = (index: number): boolean =>
    /^((must|should|is|stays) )?(pass|green|succeed)/.test(plain.slice(index + 1, index + 3).join(" "));
  return [...words.keys()].filter((index) => {
    const word = words[index] as string;
    if (/^[`"]/.test(word))
      return isCheck(index - 1) || isCheck(index + 1) || (!isPath(word) && (hasCheck || passesAfter(index)));
    const vague = /^(the|all|every|each|a|ci|status|required|and)$/.test(plain[index] as string);
    return isCheck(index + 1) && passesAfter(index + 1) && !vague && !isPath(word);
  });
}
