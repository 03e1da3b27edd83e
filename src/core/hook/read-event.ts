/** Reads an agent's event. It is checked by hand, since loading zod takes longer than the rest of the hook. */

import { invocationsOf } from "../call/invocations.ts";
import { programName } from "../call/programs.ts";
import { UserError } from "../errors.ts";
import { AGENTS, type Agent, type AgentName } from "./agents.ts";

export type Json = Record<string, unknown>;

export interface ShellUse {
  kind: "shell";
  line: string;
}

export interface ToolUse {
  kind: "tool";
  /** An MCP tool has several where the agent's name for it does not show where its server's ends. */
  names: string[];
  mcp: boolean;
  input: Json;
  /** The files that it writes, as it spells them. */
  paths: string[];
}

export interface HookEvent {
  /** The agent's own id for its session. */
  session: string;
  cwd: string;
  /** The tool's own working folder, from `cwd`. */
  folder: string;
  /** A patch that is run through the shell is both a command and a write. */
  uses: (ShellUse | ToolUse)[];
  /** Where the agent has logged the call, and under which id. */
  logged: { file: string; id: string } | null;
}

const PATH_KEYS = ["file_path", "notebook_path", "path", "target_file", "target_notebook"];
/** As Codex reads a patch: only a line feed ends a line, and U+0085 is a space. */
const PATCHED = /\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)/s;
const SPACE = /^[\s\x85]*$/;

export function readEvent(name: AgentName, text: string): HookEvent {
  const agent: Agent = AGENTS[name];
  const event = objectIn(text) ?? malformed("it is not a JSON object");
  const kind = event.hook_event_name ?? (name === "copilot" ? "preToolUse" : null);
  if (!agent.events.includes(kind as string)) malformed(`it is not ${agent.title}'s ${agent.events.join(" or ")}`);
  const session = textAt(event, ["conversation_id", "session_id", "sessionId"]) ?? malformed("it names no session");
  const tool = textAt(event, ["tool_name", "toolName"]) ?? malformed("it names no tool");
  const cwd = textAt(event, ["cwd"]) ?? textAt({ ...(event.workspace_roots as object) }, ["0"]);
  if (!cwd || !/^(\/|[a-z]:[/\\])/i.test(cwd)) malformed("it names no working folder");
  const given = event.tool_input ?? event.toolArgs ?? {};
  const input = objectIn(given) ?? (typeof given === "string" ? { input: given } : malformed("its input is no object"));
  const [file, id] = [textAt(event, ["transcript_path"]), textAt(event, ["tool_use_id"])];
  const read = { session, cwd, folder: ".", logged: file && id ? { file, id } : null };

  const names = mcpNames(name, tool, event);
  if (names) return { ...read, uses: [{ kind: "tool", names, mcp: true, input, paths: [] }] };
  // Claude Code's Monitor can also watch something other than a command.
  if (agent.shells.includes(tool) && (tool !== "Monitor" || "command" in input)) {
    const line = tool === "write_bash" ? (input.input ?? "") : input.command;
    if (typeof line !== "string") malformed("it has no command");
    const folder = textAt(input, agent.folderKeys ?? []) ?? ".";
    return { ...read, folder, uses: [{ kind: "shell", line }, ...patchIn(line)] };
  }
  const { description: _, ...rest } = input;
  const writes = agent.editors.includes(tool) && !(tool === "str_replace_editor" && input.command === "view");
  return {
    ...read,
    uses: [{ kind: "tool", names: [tool], mcp: false, input: rest, paths: writes ? pathsOf(rest) : [] }],
  };
}

/** As `SERVER.TOOL`. Null for a tool of the agent's own. */
function mcpNames(agent: AgentName, tool: string, event: Json): string[] | null {
  const context = objectIn(event.mcp_context);
  if (context) return [`${context.server_name}.${context.tool_name}`];
  if (event.hook_event_name === "beforeMCPExecution")
    return [`${textAt(event, ["mcp_server_name"]) ?? malformed("it names no MCP server")}.${tool}`];
  // It comes again as `beforeMCPExecution`.
  if (agent === "cursor" && tool.startsWith("MCP:")) return [];
  const [, mark = agent === "copilot" ? "-" : "", joined = tool] = /^mcp(__?)(.+)/s.exec(tool) ?? [];
  const parts = mark ? joined.split(mark) : [];
  const names = parts.slice(1).map((_, at) => `${parts.slice(0, at + 1).join(mark)}.${parts.slice(at + 1).join(mark)}`);
  return names.length > 0 ? names : null;
}

function pathsOf(input: Json): string[] {
  const named = PATH_KEYS.flatMap((key) => textAt(input, [key]) ?? []);
  const paths = [...named, ...patched(textAt(input, ["command", "input", "patch"]) ?? "")];
  return paths.length > 0 ? paths : malformed("it names no file to write");
}

function patched(patch: string): string[] {
  return patch.split("\n").flatMap((line) => {
    const found = PATCHED.exec(line);
    if (!found?.[1] || !SPACE.test(line.slice(0, found.index))) return [];
    const spaced = found[1].replaceAll("\x85", " ");
    return found[1].slice(spaced.length - spaced.trimStart().length, spaced.trimEnd().length);
  });
}

function patchIn(line: string): ToolUse[] {
  const isPatch = (text = ""): boolean => /^apply_?patch$/.test(programName(text));
  const run = /apply_?patch/.test(line) ? invocationsOf(["bash", "-c", line]).map(({ words }) => words) : [];
  if (!run.some(([program]) => isPatch(program?.text))) return [];
  const paths = [line, ...run.flat().map(({ text }) => text)].flatMap(patched);
  const moves = run.flatMap(([program, folder]) => (program?.text === "cd" ? [folder?.text ?? "~"] : []));
  if (paths.length === 0 || moves.length > 1 || [...paths, ...moves].some((path) => /[\0$`]/.test(path)))
    throw new UserError("The files of this patch cannot be read. Give it to your own tool for editing files.");
  const moved = paths.map((path) => (moves[0] && !path.startsWith("/") ? `${moves[0]}/${path}` : path));
  return [{ kind: "tool", names: ["apply_patch"], mcp: false, input: { command: line }, paths: moved }];
}

/** An object, or the one that a text holds as JSON. */
export function objectIn(given: unknown): Json | null {
  let value = given;
  try {
    if (typeof given === "string") value = JSON.parse(given.replace(/^\uFEFF/, ""));
  } catch {
    return null;
  }
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Json) : null;
}

function textAt(object: Json, keys: string[]): string | undefined {
  return keys.map((key) => object[key]).find((value): value is string => typeof value === "string" && value !== "");
}

function malformed(problem: string): never {
  throw new UserError(`The agent's event cannot be read: ${problem}.`);
}

/** Every text in a tool's input. */
export function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
