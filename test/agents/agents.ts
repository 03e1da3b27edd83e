/** How each real agent is started, and how its model speaks. `.ci/try-agents` pins their versions. */

import { join } from "node:path";

export interface ToolCall {
  name: string;
  input: object | string;
}

export interface RealAgent {
  name: "claude" | "codex" | "gemini";
  /** Its script under `node_modules`, and the arguments that leave every call to the hook. */
  argv(resume: boolean): string[];
  env(model: string): Record<string, string>;
  /** What the user's home holds before `hook install`. */
  settings(model: string): Record<string, string>;
  /** With a folder, the command is to run there. */
  shell(line: string, folder?: string): ToolCall;
  write(root: string, path: string, line: string): ToolCall;
  /** The events in which the model makes a call, or else ends its turn. */
  stream(id: string, call: ToolCall | null): object[];
  /** Whether a part of a request is a call's result. */
  isResult(part: Record<string, unknown>): boolean;
}

const KEY = "made-up";

const claude: RealAgent = {
  name: "claude",
  argv: (resume) => [
    "@anthropic-ai/claude-code/cli-wrapper.cjs",
    ...["-p", "go", ...(resume ? ["--continue"] : []), "--permission-mode", "default", "--allowedTools", "Bash,Write"],
  ],
  env: (model) => ({
    ANTHROPIC_BASE_URL: model,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  }),
  settings: () => ({}),
  shell: (line, folder) => ({ name: "Bash", input: { command: folder ? `cd ${folder} && ${line}` : line } }),
  write: (root, path, line) => ({ name: "Write", input: { file_path: join(root, path), content: `${line}\n` } }),
  stream(id, call) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id, name: call.name, input: {} },
          // The model words its description anew each time.
          {
            type: "input_json_delta",
            partial_json: JSON.stringify(Object.assign(call.name === "Bash" ? { description: id } : {}, call.input)),
          },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "Done." },
        ];
    return [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "m", content: [], usage } },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
  isResult: ({ type }) => type === "tool_result",
};

const codex: RealAgent = {
  name: "codex",
  argv: (resume) => [
    ...["@openai/codex/bin/codex.js", "exec", ...(resume ? ["resume", "--last"] : [])],
    // The second stands for the user's trusting the hook under `/hooks`.
    ...["--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust", "go"],
  ],
  env: () => ({ MODEL_KEY: KEY }),
  settings: (model) => ({
    ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "${model}/v1"
env_key = "MODEL_KEY"
wire_api = "responses"
`,
  }),
  shell: (cmd, workdir) => ({ name: "exec_command", input: { cmd, workdir, yield_time_ms: 30_000 } }),
  write: (_, path, line) => ({
    name: "apply_patch",
    input: `*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch`,
  }),
  stream(id, call) {
    const item = !call
      ? { type: "message", role: "assistant", id, content: [{ type: "output_text", text: "Done." }] }
      : typeof call.input === "string"
        ? { type: "custom_tool_call", call_id: id, ...call }
        : { type: "function_call", call_id: id, name: call.name, arguments: JSON.stringify(call.input) };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ];
  },
  isResult: ({ type }) => type === "function_call_output" || type === "custom_tool_call_output",
};

const gemini: RealAgent = {
  name: "gemini",
  argv: (resume) => [
    "@google/gemini-cli/bundle/gemini.js",
    ...["-m", "gemini-2.5-pro", "-y", ...(resume ? ["--resume", "latest"] : []), "-p", "go"],
  ],
  env: (model) => ({ GOOGLE_GEMINI_BASE_URL: model, GEMINI_API_KEY: KEY }),
  settings: () => ({
    ".gemini/settings.json": JSON.stringify({
      security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
      privacy: { usageStatisticsEnabled: false },
      // The script makes one call many times over.
      model: { disableLoopDetection: true },
    }),
  }),
  shell: (command, dir_path) => ({ name: "run_shell_command", input: { command, dir_path } }),
  write: (root, path, line) => ({ name: "write_file", input: { file_path: join(root, path), content: `${line}\n` } }),
  stream(id, call) {
    const part = call ? { functionCall: { id, name: call.name, args: call.input } } : { text: "Done." };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
  isResult: (part) => "functionResponse" in part,
};

export const REAL_AGENTS = [claude, codex, gemini];
