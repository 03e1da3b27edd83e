import type { AgentName } from "../../src/core/hook/agents.ts";
import type { Rules } from "../../src/core/hook/judge-calls.ts";

export const SHELL = { claude: "Bash", codex: "Bash", gemini: "run_shell_command", copilot: "bash", cursor: "Shell" };

/** An event as each agent's documentation has it. */
export function eventOf(agent: AgentName, cwd: string, tool: string, input: unknown, more: object = {}): string {
  const common = { session_id: "one", cwd, tool_name: tool, tool_input: input };
  const event = {
    claude: { ...common, hook_event_name: "PreToolUse", permission_mode: "default" },
    codex: { ...common, hook_event_name: "PreToolUse", turn_id: "t", transcript_path: null },
    gemini: { ...common, hook_event_name: "BeforeTool", timestamp: "2026-01-01T00:00:00Z" },
    copilot: {
      sessionId: "one",
      timestamp: 1,
      cwd,
      toolName: tool,
      toolArgs: typeof input === "string" ? input : JSON.stringify(input),
    },
    cursor: {
      conversation_id: "one",
      hook_event_name: "preToolUse",
      workspace_roots: [cwd],
      tool_name: tool,
      tool_input: input,
    },
  }[agent];
  return JSON.stringify({ ...event, ...more });
}

const NONE = { commands: [], tools: [], files: [], approvals: 1, deny: true, repeat: false };

export const RULES: Rules = {
  mode: "enforce",
  calls: [
    { ...NONE, id: "force", commands: ["git push --force"] },
    { ...NONE, id: "ci", files: [".github/**"] },
    { ...NONE, id: "drops", tools: ["my_db.drop_table"] },
    { ...NONE, id: "lists", commands: ["ls"], deny: false, approvals: 0 },
  ],
};

export const HOST = { program: "/opt/countersign", online: () => import("../../src/hook/online.ts"), say() {} };
