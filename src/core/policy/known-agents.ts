export const DEPENDABOT = 49699333;
export const RENOVATE = 29139614;

/** The name of a mark that says only that some AI tool did the work. */
export const UNKNOWN_AGENT = "unknown";

/**
 * A coding agent and the marks that it leaves, all in lower case. bench/marks.js finds marks that are missing. Bots that
 * mainly review are left out, and are governed like any other bot.
 */
interface CodingAgent {
  /** The key under a policy's `agents` whose `may` its marks bring. */
  name: string;
  /** Bots whose ids a policy gets without asking GitHub. Add none: it would change what some policies mean. */
  pinned?: Record<string, number>;
  /**
   * Its other bots by login, with the id on github.com. That is null if it is not known or the login is a former one.
   * Take it from the noreply address in a commit that GitHub made: those that tools write often have a wrong one.
   */
  bots?: Record<string, number | null>;
  /** The logins of ordinary accounts whose noreply addresses it commits under. */
  users?: string[];
  /** Its maker's domains. Only a mailbox such as `noreply` or `agent` counts there, since people have the others. */
  domains?: string[];
  addresses?: string[];
  /** Whole names, of the tool or its models, that no person has. */
  names?: RegExp[];
  /** Names that a person or another program may have, which count only where more says that the tool is meant. */
  words?: string[];
  /** The starts of lines that it writes in the body of a message. */
  lines?: RegExp[];
  /** The starts of the names that it gives to branches, if people would not choose such a name. */
  branches?: RegExp[];
}

export const CODING_AGENTS: readonly CodingAgent[] = [
  {
    name: "aider",
    domains: ["aider.chat", "aider.dev"],
    addresses: ["aider@aider.chat"],
    names: [/aider/, /.* \(aider\)/],
  },
  {
    name: "amazon-q",
    bots: { "amazon-q-developer[bot]": 208079219 },
    names: [/amazon[ -]q(?: developer)?/],
    branches: [/q-dev-issue-\d/],
  },
  {
    name: "amp",
    domains: ["ampcode.com"],
    addresses: ["amp@ampcode.com"],
    words: ["amp"],
    lines: [/amp-thread(?:-id)?: /],
  },
  { name: "antigravity", addresses: ["antigravity@google.com"], names: [/google antigravity/], words: ["antigravity"] },
  {
    name: "augment",
    bots: { "augmentcode[bot]": 185243770 },
    domains: ["augmentcode.com"],
    addresses: ["auggie@augmentcode.com"],
    words: ["augment", "auggie"],
  },
  { name: "blackbox", domains: ["blackbox.ai"], addresses: ["code@blackbox.ai"], words: ["blackbox"] },
  { name: "bob", names: [/ibm bob/] },
  {
    name: "claude",
    pinned: { "claude[bot]": 209825114 },
    bots: { "anthropic-code-agent[bot]": 242468646 },
    users: ["claude"],
    domains: ["anthropic.com"],
    addresses: ["claude@anthropic.com", "claude-code@anthropic.com"],
    names: [
      /claude[ -](?:\d[\d.-]*[ -])?(?:code|opus|sonnet|haiku)\b.*/,
      /claude (?:[a-z]+ )?\d\b.*/,
      /claude-?(?:code|flow)/,
      /(?:opus|sonnet|haiku) \d\b.*/,
    ],
    words: ["claude"],
    lines: [/claude-session: /, /https:\/\/claude\.ai\/code\/session_/],
    branches: [/claude\//, /worktree-agent-[\da-f]{7}/],
  },
  {
    name: "cline",
    bots: { "cline[bot]": 205137888, "cline-cloud[bot]": null },
    domains: ["cline.bot"],
    addresses: ["cline@cline.bot"],
    words: ["cline"],
    branches: [/cline\/.*-[\da-f]{8}$/],
  },
  {
    name: "codegen",
    bots: { "codegen-sh[bot]": 131295404 },
    addresses: ["team+codegenbot@codegen.sh"],
    branches: [/codegen-bot\//],
  },
  {
    name: "codex",
    bots: { "chatgpt-codex-connector[bot]": 199175422, "openai-code-agent[bot]": 242516109 },
    users: ["codex"],
    domains: ["openai.com"],
    addresses: ["codex@openai.com"],
    names: [/(?:openai |chatgpt )?codex/, /gpt-[\d.]+-codex\b.*/],
    lines: [/(?:\[codex task\]\()?https:\/\/chatgpt\.com\/codex\/(?:cloud\/)?tasks\//],
    branches: [/(?:[a-z\d]{6}-)?codex\//],
  },
  { name: "command-code", domains: ["commandcode.ai"] },
  { name: "continue", bots: { "continue[bot]": 230936708 }, domains: ["continue.dev"] },
  {
    name: "copilot",
    // Copilot goes by three logins, and the users API does not know them all.
    pinned: { copilot: 198982749, "copilot-swe-agent": 198982749, "copilot-swe-agent[bot]": 198982749 },
    bots: { "copilot[bot]": 167198135 },
    addresses: ["copilot@github.com"],
    names: [/(?:github[ -])?copilot/],
    lines: [/(?:agent-logs-url|copilot-session): /],
    branches: [/copilot\//],
  },
  {
    name: "crush",
    domains: ["crush.charm.land"],
    addresses: ["crush@charm.land"],
    names: [/charm crush/],
    words: ["crush"],
  },
  {
    name: "cursor",
    pinned: { "cursor[bot]": 206951365 },
    users: ["cursoragent"],
    domains: ["cursor.com"],
    addresses: ["cursoragent@cursor.com"],
    words: ["cursor"],
    branches: [/cursor\//],
  },
  {
    name: "devin",
    pinned: { "devin-ai-integration[bot]": 158243242 },
    domains: ["devin.ai"],
    words: ["devin"],
    lines: [/link to devin (?:run|session): /],
    branches: [/devin\//],
  },
  {
    name: "droid",
    bots: { "factory-droid[bot]": 138933559 },
    domains: ["factory.ai"],
    addresses: ["droid@factory.ai"],
    names: [/factory[ -]droid/],
    words: ["droid"],
  },
  { name: "forge", domains: ["forgecode.dev"], addresses: ["forge@antinomy.ai"], names: [/forgecode/] },
  {
    name: "gemini",
    bots: { "gemini-code-assist[bot]": 176961590, "gemini-cli[bot]": 218312386 },
    users: ["gemini-code-assist"],
    addresses: ["gemini@google.com", "gemini-cli@google.com", "gemini-cli-agent@google.com"],
    names: [/google gemini/, /gemini code assist/, /gemini[ -]\d\b.*/],
    words: ["gemini"],
  },
  { name: "goose", domains: ["goose-docs.ai"], addresses: ["goose@block.xyz", "goose@aaif.dev"], words: ["goose"] },
  { name: "grok", addresses: ["grok@x.ai"], names: [/grok[ -]\d\b.*/], words: ["grok"] },
  { name: "hermes", addresses: ["hermes@nousresearch.com"], names: [/hermes agent/] },
  {
    name: "jules",
    bots: { "google-labs-jules[bot]": 161369871 },
    names: [/google jules/],
    words: ["jules"],
    lines: [/pr created automatically by jules /],
    // Any name can end in a task's id, of 64 bits. Nineteen digits that start with 1 may be a time or another site's id.
    branches: [/jules\//, /jules[-_](?:wip[-_])?\d{15}/, /.*-(?:[2-9]\d{18}|1\d{19})$/],
  },
  {
    name: "junie",
    bots: { "jetbrains-junie[bot]": null },
    users: ["junie-agent"],
    addresses: ["junie@jetbrains.com"],
    names: [/jetbrains junie/],
    words: ["junie"],
    branches: [/jetbrains[-_]junie/],
  },
  {
    name: "kilo",
    bots: { "kilo-code-bot[bot]": 240665456, "kiloconnect[bot]": null },
    domains: ["kilo.ai", "kilocode.ai"],
    names: [/kilocode/],
    words: ["kilo"],
  },
  { name: "kimi", domains: ["kimi.com"], names: [/kimi[ -]k\d\b.*/], words: ["kimi"] },
  {
    name: "kiro",
    bots: { "kiro-agent[bot]": 245459735 },
    users: ["kiro-agent"],
    domains: ["kiro.dev"],
    addresses: ["kiro@kiro.dev"],
    words: ["kiro"],
  },
  { name: "letta", domains: ["letta.com"], names: [/letta code/] },
  {
    name: "lovable",
    bots: { "lovable-dev[bot]": 159125892, "gpt-engineer-app[bot]": null },
    domains: ["lovable.dev"],
    words: ["lovable"],
    lines: [/x-lovable-edit-id: /],
  },
  { name: "ona", domains: ["ona.com"] },
  { name: "open-swe", bots: { "open-swe[bot]": null }, branches: [/open-swe\//] },
  { name: "openclaw", domains: ["openclaw.ai"], addresses: ["bot@clawd.bot"], names: [/openclaw (?:agent|assistant)/] },
  {
    name: "opencode",
    bots: { "opencode-agent[bot]": 219766164 },
    // Sisyphus is the agent of the plugin oh-my-opencode.
    users: ["sisyphus-dev-ai"],
    domains: ["opencode.ai"],
    addresses: ["clio-agent@sisyphuslabs.ai", "sisyphus@opencode.ai"],
    names: [/opencode(?:-go)?/, /oh-?my-?opencode/],
    branches: [/opencode\//],
  },
  {
    name: "openhands",
    bots: { "openhands-ai[bot]": null },
    users: ["openhands-agent"],
    addresses: ["openhands@all-hands.dev"],
    names: [/openhands/, /opendevin/],
    branches: [/openhands\//, /openhands-(?:fix-(?:issue|pr)-\d|workspace-)/],
  },
  { name: "pi", domains: ["pi.dev"], names: [/pi (?:coding )?agent/] },
  { name: "qoder", names: [/qoder/] },
  {
    name: "qwen",
    bots: { "qwen.ai[bot]": null },
    addresses: ["qwen-coder@alibabacloud.com"],
    names: [/qwen[ -]?\d\b.*/],
    words: ["qwen"],
    branches: [/qwen-code-[\da-f]{8}-/],
  },
  { name: "replit", domains: ["replit.com"], words: ["replit"], lines: [/replit-commit-author: (?:agent|assistant)/] },
  {
    name: "roo",
    bots: { "roomote-v0[bot]": 219738659, "roomote[bot]": null },
    addresses: ["roomote@roocode.com", "roo@roocode.com"],
    names: [/roocode/, /roomote/],
    words: ["roo"],
  },
  { name: "sweep", bots: { "sweep-ai[bot]": 128439645, "sweep-nightly[bot]": 131841235 }, branches: [/sweep\//] },
  { name: "tembo", bots: { "tembo[bot]": null, "tembo-io[bot]": null } },
  { name: "terragon", branches: [/terragon\//] },
  { name: "trae", addresses: ["traecli@bytedance.com"], words: ["trae"] },
  { name: "v0", bots: { "v0[bot]": null }, addresses: ["it+v0agent@vercel.com"], branches: [/v0\/.*-[\da-f]{8}$/] },
  { name: "vibe", addresses: ["vibe@mistral.ai"], names: [/mistral vibe/], branches: [/vibe\/.*-[\da-f]{6}$/] },
  { name: "vibe-kanban", domains: ["vibekanban.com"], names: [/vibe kanban/], branches: [/vk[/-][\da-f]{4}-/] },
  {
    name: "warp",
    users: ["warp-agent"],
    domains: ["warp.dev"],
    addresses: ["oz-agent@warp.dev"],
    names: [/oz agent/],
    words: ["warp"],
    branches: [/oz-agent\//],
  },
  {
    name: "windsurf",
    bots: { "windsurf-bot[bot]": null },
    domains: ["codeium.com", "windsurf.ai", "windsurf.com"],
    addresses: ["cascade@windsurf.ai", "windsurf@codeium.com"],
    names: [/windsurf cascade/],
    words: ["windsurf"],
    branches: [/windsurf-bot\//],
  },
  {
    name: UNKNOWN_AGENT,
    addresses: ["noreply@z.ai", "noreply@paperclip.ing", "omx@oh-my-codex.dev"],
    names: [
      /(?:ai|llm|coding)[ -](?:coding )?(?:agent|assistant)/,
      /chatgpt/,
      /(?:gpt|glm|llama|deepseek|minimax)[ -][mrv]?\d.*/,
      /gpt-oss/,
    ],
    words: ["ai", "llm", "deepseek"],
    lines: [
      /ai-(?:assisted|assistant|generated|tools?|model|session): (?!(?:no|not|none|false|n\/a|0)\b)/,
      /entire-(?:checkpoint|session|agent): /,
    ],
  },
];

/** Every name that a mark can give. */
export const MARKED_AGENTS: ReadonlySet<string> = new Set(CODING_AGENTS.map(({ name }) => name));

/** The ids on github.com of the agents that a policy or a command can name without listing them. */
export const AGENT_NAMES: ReadonlyMap<string, number> = new Map([
  ...CODING_AGENTS.flatMap(({ name, pinned = {} }) => Object.values(pinned).map((id) => [name, id] as const)),
  ["dependabot", DEPENDABOT],
  ["renovate", RENOVATE],
]);

/** The same by lower-case login. */
export const KNOWN_AGENTS: ReadonlyMap<string, number> = new Map([
  ...CODING_AGENTS.flatMap(({ pinned = {} }) => Object.entries(pinned)),
  ["dependabot[bot]", DEPENDABOT],
  ["renovate[bot]", RENOVATE],
]);

const BOTS = CODING_AGENTS.flatMap(({ name, pinned, bots }) =>
  Object.entries({ ...pinned, ...bots }).map(([login, id]) => ({ name, login, id })),
);
const BY_LOGIN = new Map(BOTS.map(({ login, name }) => [login, name]));
const BY_ID = new Map(BOTS.map(({ id, name }) => [id, name]));

/** The name of the coding agent whose bot has this id on github.com. An id outlasts a change of login. */
export function agentOfId(id: number): string | undefined {
  return BY_ID.get(id);
}

/** The name of the coding agent whose bot has this login. On GitHub Enterprise, the ids are other ones. */
export function agentOfLogin(login: string): string | undefined {
  return BY_LOGIN.get(login.toLowerCase());
}
