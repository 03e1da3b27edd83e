/** What differs between the coding agents: where their hooks are set, what their tools are called, and how to say no. */

/** Is set for a hook that runs under the watchdog which `hook install` gives it. */
export const WATCHED = "_cs_watched";

export interface Agent {
  title: string;
  /** The user's folder of settings, under the home folder, and the variable that moves it. */
  folder: string;
  variable?: string;
  /** The file in that folder that gets the hook. */
  file: string;
  /** The ends of the paths that can add, change or turn off a hook. A folder stands for all that is in it. */
  guarded: string[];
  events: string[];
  /** The events after a call, if they say how it ended. */
  after?: string[];
  /** Whether its format is unlike Claude Code's: an event lists hooks and not groups, and there is no `systemMessage`. */
  flat?: true;
  /** An entry of the settings that runs this command, for so many seconds at most. */
  entry(command: string, seconds: number): object;
  /** The tools that run a line of shell, and those that write files. */
  shells: string[];
  editors: string[];
  /** Where a shell's input has its own working folder. A key that the agent would ignore must not count. */
  folderKeys?: string[];
  /** What it takes on standard output beside exit code 2, where standard error does not reach the model as it is. */
  refusal?(why: string): object;
  /** What the user has to do after `hook install`. */
  next: string;
}

export const AGENTS = {
  claude: {
    title: "Claude Code",
    folder: ".claude",
    variable: "CLAUDE_CONFIG_DIR",
    file: "settings.json",
    guarded: [
      ".claude/settings.json",
      ".claude/settings.local.json",
      "etc/claude-code",
      "Application Support/ClaudeCode",
    ],
    events: ["PreToolUse"],
    after: ["PostToolUse", "PostToolUseFailure"],
    entry: (command, timeout) => ({ type: "command", command, timeout, onFailure: "block" }),
    shells: ["Bash", "PowerShell", "Monitor"],
    editors: ["Write", "Edit", "MultiEdit", "NotebookEdit"],
    // With standard error alone, it quotes the hook's whole command to the model.
    refusal: (why) => ({
      hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: why },
    }),
    next: "Start Claude Code again.",
  },
  codex: {
    title: "Codex",
    folder: ".codex",
    variable: "CODEX_HOME",
    file: "hooks.json",
    guarded: [".codex/hooks.json", ".codex/config.toml", "etc/codex"],
    events: ["PreToolUse"],
    entry: (command, timeout) => ({ type: "command", command, timeout }),
    shells: ["Bash"],
    editors: ["apply_patch"],
    folderKeys: ["workdir"],
    next: "Codex skips a new or changed hook until you trust it. Start Codex, type /hooks, and trust this one.",
  },
  gemini: {
    title: "Gemini CLI",
    folder: ".gemini",
    variable: "GEMINI_CLI_HOME",
    file: "settings.json",
    guarded: [".gemini/settings.json", ".gemini/.env", "etc/gemini-cli", "Application Support/GeminiCli"],
    events: ["BeforeTool"],
    after: ["AfterTool"],
    entry: (command, seconds) => ({ type: "command", name: "countersign", command, timeout: seconds * 1000 }),
    shells: ["run_shell_command"],
    editors: ["write_file", "replace"],
    folderKeys: ["dir_path"],
    next: "Start Gemini CLI again. It runs hooks only in a folder that you have trusted.",
  },
  copilot: {
    title: "Copilot",
    folder: ".copilot",
    variable: "COPILOT_HOME",
    file: "hooks/countersign.json",
    guarded: [
      ...[".copilot/hooks", ".copilot/settings.json", ".copilot/config.json", "etc/github-copilot", ".github/hooks"],
      ...[".github/copilot", ".claude"].flatMap((at) => [`${at}/settings.json`, `${at}/settings.local.json`]),
    ],
    events: ["preToolUse"],
    flat: true,
    entry: (bash, timeoutSec) => ({ type: "command", bash, timeoutSec }),
    shells: ["bash", "powershell", "write_bash"],
    editors: ["create", "edit", "str_replace_editor", "apply_patch"],
    refusal: (why) => ({ permissionDecision: "deny", permissionDecisionReason: why }),
    next: "Start Copilot CLI again.",
  },
  cursor: {
    title: "Cursor",
    folder: ".cursor",
    file: "hooks.json",
    guarded: [".cursor/hooks.json", "etc/cursor", "Application Support/Cursor/hooks.json"],
    // Only the second names an MCP tool's server.
    events: ["preToolUse", "beforeMCPExecution"],
    flat: true,
    // With `failClosed`, a hook that says nothing blocks, and the only other thing to say is "allow".
    entry: (command, timeout) => ({ command, timeout }),
    shells: ["Shell"],
    editors: ["Write", "Delete", "StrReplace", "Edit", "EditNotebook", "ApplyPatch"],
    folderKeys: ["working_directory", "cwd"],
    refusal: (why) => ({ permission: "deny", user_message: why, agent_message: why }),
    next: "Cursor reads the file by itself. Its settings should now list the hook.",
  },
} satisfies Record<string, Agent>;

export type AgentName = keyof typeof AGENTS;

export function isAgentName(name = ""): name is AgentName {
  return Object.hasOwn(AGENTS, name);
}
