import { agentOfId, agentOfLogin, CODING_AGENTS, UNKNOWN_AGENT } from "./known-agents.ts";

export interface Named {
  name: string;
  email: string;
}

/** No name or footer is longer. Patterns see no more than this of one, which keeps the work linear. */
const MAX_NAME = 200;

/** Of a longer message only the start and the end are read, which is where marks stand. */
const MAX_MESSAGE = 65_536;
const MAX_TRAILERS = 200;
const MAX_TOOLS = 20;

/** The keys of trailers that say who wrote a commit, and of those that usually say what with. */
const AUTHOR_KEY = /^(?:co-?)?(?:authored|written|developed)-by$/;
const TOOL_KEY = /^(?:(?:[a-z]+-)?(?:assisted|generated|made|created|built)-(?:by|with|using)|coding-agent)$/;
/** An agent that signs off made the commit. Other bots sign off on work that people then take over. */
const SIGN_OFF = "signed-off-by";

const TRAILER = /^([a-z][a-z-]{0,40}):(.*)$/is;
const FOOTER =
  /^([^a-z\d]{0,12})(?:this [a-z ]{2,20} (?:was|is) )?(generated|made|created|built|written|assisted|co-authored) (with|by|using) (?:assistance (?:of|from) )?(.+)$/s;
const NOREPLY = /^(?:(\d+)\+)?([^@]*)@users\.noreply\.(github\.com$)?/;
/** A mailbox that is no person's. */
const ROLE = /^(?:no-?reply|agent|bot|assistant)(?:\+[^@]*)?@(?!users\.noreply\.)(.*)$/;

/** What makes a product of a word, as in "Kiro Agent", and what else may follow a name: a version, or a model. */
const PRODUCT = "(?:[ -](?:code|coder|agent|assistant|ai|cli|ide|app|bot|cloud|desktop))";
const DETAILS = `${PRODUCT}{0,3}(?: v?\\d[\\w.]*)?(?: ?[(:,/].*)?`;

const sources = (patterns: RegExp[] = []): string[] => patterns.map(({ source }) => source);
const starting = (list: string[], rest = ""): RegExp => new RegExp(`^(?:${list.join("|") || "(?!)"})${rest}`, "s");

const AGENTS = CODING_AGENTS.map(({ name, users = [], domains = [], addresses = [], words = [], ...patterns }) => ({
  name,
  users,
  domains,
  addresses,
  names: starting([...sources(patterns.names), ...words.map((word) => word + PRODUCT)], `${DETAILS}$`),
  words: starting(words, `${DETAILS}$`),
  lines: starting(sources(patterns.lines)),
  branches: starting(sources(patterns.branches)),
}));

const agentsWhere = (test: (agent: (typeof AGENTS)[number]) => boolean): string[] =>
  AGENTS.filter(test).map(({ name }) => name);

const ANY_LINE = starting(CODING_AGENTS.flatMap(({ lines }) => sources(lines)));

/** The names of the agents whose marks a commit bears. Anyone can write a mark, so one may only add gating. */
export function agentsOfCommit({ signatures, message }: { signatures: Named[]; message: string }): string[] {
  const written = linesOf(message);
  const lines = written.map((line) => line.toLowerCase());
  const found = new Set([
    ...signatures.flatMap(({ name, email }) => agentsOfSignature(name.toLowerCase(), email.toLowerCase(), false)),
    ...trailersOf(lines).flatMap(agentsOfTrailer),
    // A subject is never wrapped.
    ...lines.flatMap((line, index) => agentsOfFooter(line, index > 1 ? (lines[index - 1] ?? "") : "")),
    // In a subject, what comes before a colon is the part of the project that changed.
    ...lines.slice(1).flatMap(agentsOfOwnLine),
  ]);
  // What is left unread could be any agent's mark.
  const cut = (): boolean =>
    message.length > MAX_MESSAGE || (written.length > MAX_TRAILERS && allTrailers(written).length > MAX_TRAILERS);
  return found.size === 0 && cut() ? [UNKNOWN_AGENT] : [...found];
}

/** The names of the agents that name their branches like this. */
export function agentsOfBranch(branch: string): string[] {
  const lower = branch.toLowerCase();
  return agentsWhere(({ branches }) => branches.test(lower));
}

/** Those whom a message credits with writing the commit: co-authors and the like, but no reviewer or reporter. */
export function namedInTrailers(message: string): Named[] {
  return trailersOf(linesOf(message)).flatMap(({ key, name, email }) => (key === SIGN_OFF ? [] : [{ name, email }]));
}

/** An agent that quotes its message wrongly for the shell leaves a backslash and an `n` where lines should end. */
function linesOf(message: string): string[] {
  const half = MAX_MESSAGE / 2;
  const read = message.length > MAX_MESSAGE ? `${message.slice(0, half)}\n\n${message.slice(-half)}` : message;
  return read.split(/\r\n?|\n|\\n/i).map((line) => line.trim());
}

type Trailer = Named & { key: string };

function trailersOf(lines: string[]): Trailer[] {
  return allTrailers(lines).slice(-MAX_TRAILERS);
}

function allTrailers(lines: string[]): Trailer[] {
  return [...new Set(lines)].flatMap((line) => parseTrailer(line) ?? []);
}

function parseTrailer(line: string): Trailer | null {
  const [, spelt = "", value = ""] = TRAILER.exec(line) ?? [];
  const key = spelt.toLowerCase();
  if (!AUTHOR_KEY.test(key) && !TOOL_KEY.test(key) && key !== SIGN_OFF) return null;
  // An address comes without its angle brackets too, or as a Markdown link.
  const address = /<([^>]*)/.exec(value) ?? /(?:^|[\s(])\[?([^\s@()]{1,100}@[\w.-]+)/.exec(value);
  return { key, name: value.slice(0, address?.index).trim(), email: address?.[1]?.trim() ?? "" };
}

function agentsOfTrailer({ key, name, email }: Trailer): string[] {
  // In "MODEL via TOOL", the agent is the tool.
  const [, tool] = name.split(" via ");
  const through = tool === undefined ? [] : agentsOfName(tool, true);
  if (through.length > 0) return [...through, ...agentsOfSignature("", email, false)];
  const found = agentsOfSignature(name, email, email === "" && key !== SIGN_OFF);
  if (found.length > 0 || email !== "" || !TOOL_KEY.test(key)) return found;
  // These are "TOOL (MODEL)", lists of tools, and the Linux kernel's "TOOL:MODEL".
  const parts = name.slice(0, MAX_NAME).split(/ (?:via|and|with|using) |[(),+]/, MAX_TOOLS);
  const named = parts.flatMap((part, index) => agentsOfName(part, index === 0));
  return named.length === 0 && /^[\w.-]+:[a-z][\w./-]*\d/.test(name) ? [UNKNOWN_AGENT] : named;
}

/** A line such as "Generated with Crush", as against a sentence that starts so, or that was wrapped there. */
function agentsOfFooter(line: string, previous: string): string[] {
  const [, lead = "", verb, preposition, rest] = FOOTER.exec(line.slice(0, MAX_NAME)) ?? [];
  if (rest === undefined) return [];
  const link = /^\[([^\]]*)\]/.exec(rest)?.[1];
  const name = link ?? rest.replace(/ (?:using|via|with) .*|[^\w)]+$/, "");
  const quoted = /[-*] |[>"'`]/.test(lead);
  const sentence = link === undefined && (/[a-z,]$/.test(previous) || /^(?:[^ (,]+ ){3}\w/.test(name));
  if ((quoted || sentence) && !/\p{Extended_Pictographic}/u.test(lead)) return [];
  // "Written by Jules" credits a person.
  return agentsOfName(name, verb === "generated" || (verb === "made" && preposition === "with"));
}

function agentsOfOwnLine(line: string): string[] {
  const bare = line.replace(/^[*_]/, "");
  return ANY_LINE.test(bare) ? agentsWhere(({ lines }) => lines.test(bare)) : [];
}

function agentsOfSignature(name: string, email: string, isTool: boolean): string[] {
  const [, id, login = "", onGitHubCom] = NOREPLY.exec(email) ?? [];
  const domain = ROLE.exec(email)?.[1];
  // On GitHub Enterprise, a person may well have the login `claude`.
  const byAddress = agentsWhere(
    ({ addresses, domains, users }) =>
      addresses.includes(email) ||
      domains.includes(domain ?? "") ||
      (onGitHubCom !== undefined && users.includes(login)),
  );
  const byAccount = [agentOfId(Number(id)), agentOfLogin(login), agentOfLogin(name)].filter((one) => one !== undefined);
  return [...byAddress, ...byAccount, ...agentsOfName(name, isTool || domain !== undefined)];
}

/** `isTool` is whether anything else says that this is no person's name. */
function agentsOfName(name: string, isTool: boolean): string[] {
  const start = name
    .slice(0, MAX_NAME)
    .replace(/^\p{Extended_Pictographic}\uFE0F?/u, "")
    .trim();
  return agentsWhere(({ names, words }) => names.test(start) || (isTool && words.test(start)));
}
