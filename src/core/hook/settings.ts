import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { UserError } from "../errors.ts";
import { shellWord } from "../shell-word.ts";
import { AGENTS, type Agent, type AgentName, WATCHED } from "./agents.ts";
import { type Json, objectIn } from "./read-event.ts";

/** Tells this hook from the user's others. */
const MARK = "countersign-hook";

/**
 * Runs the hook, and exits 2 unless that exits 0 in time. Every agent runs the call if its hook is slow, and most do if
 * it crashes. Gemini CLI fills in each variable here that its own environment has, so none has a common name.
 */
const WATCHDOG = [
  "unset NODE_OPTIONS",
  "exec 3<&0",
  "_cs_sleep=$1 _cs_limit=$2",
  "shift 2",
  'trap "" QUIT USR1 USR2 ALRM',
  `${WATCHED}=1 "$@" <&3 & _cs_hook=$!`,
  '(trap "kill \\$!; exit" TERM; "$_cs_sleep" $_cs_limit & wait $!; kill -9 $_cs_hook) >/dev/null 2>&1 3<&- & _cs_timer=$!',
  'trap "kill $_cs_hook" HUP INT TERM',
  "wait $_cs_hook",
  "_cs_status=$?",
  "kill $_cs_timer 2>/dev/null",
  "case $_cs_status in 0) exit 0;; 2) exit 2;; esac",
  'echo "Countersign blocked this call, since its hook is missing, failed or hung. Ask a person to run countersign hook install again." >&2',
  "exit 2",
].join("; ");

/** Starts Node only while the folder lists an approved call, and never fails a call that is over. */
const AFTER = [
  "unset NODE_OPTIONS",
  'for _cs_file in "$1"/*; do if [ -e "$_cs_file" ]; then shift; "$@"; break; fi; done',
  "cat >/dev/null",
  "exit 0",
].join("; ");

export function hookCommand(argv: string[], sleep: string, seconds: number): string {
  return shellLine(WATCHDOG, [sleep, String(seconds), ...argv]);
}

export function afterCommand(argv: string[], folder: string): string {
  return shellLine(AFTER, [folder, ...argv]);
}

/** One line that any shell reads alike. */
function shellLine(script: string, args: string[]): string {
  return `exec ${["/bin/sh", "-c", script, MARK, ...args].map(shellWord).join(" ")}`;
}

/** The settings with this entry in the place of an earlier one, or else last. All else stays as it is written. */
export function withHook(name: AgentName, before: string, entry: object, events = AGENTS[name].events): string {
  const agent: Agent = AGENTS[name];
  let text = before.replace(/^\uFEFF/, "");
  if (text.trim() === "") text = "{}\n";
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  const set = (path: (string | number)[], value: unknown): void => {
    text = applyEdits(text, modify(text, path, value, { formattingOptions }));
  };
  if (agent.flat && readSettings(name, text).version === undefined) set(["version"], 1);
  for (const event of events) {
    const list = listed(readSettings(name, text), event);
    const at = list.findIndex(isOurs);
    const siblings = objectIn(list[at])?.hooks;
    if (Array.isArray(siblings) && siblings.length > 1)
      set(["hooks", event, at, "hooks", siblings.findIndex(isOurs)], entry);
    else set(["hooks", event, at], agent.flat ? entry : { hooks: [entry] });
    if (!JSON.stringify(listed(readSettings(name, text), event)).includes(JSON.stringify(entry)))
      throw new UserError(`it has "hooks" or "${event}" twice`);
  }
  return text;
}

/** The setting that keeps the hook from running, if these have one. */
export function turnedOffBy(name: AgentName, text: string): string | null {
  const { disableAllHooks, hooksConfig } = readSettings(name, text);
  const { enabled, disabled } = objectIn(hooksConfig) ?? {};
  if (disableAllHooks === true) return "disableAllHooks";
  if (Array.isArray(disabled) && disabled.includes("countersign")) return "hooksConfig.disabled";
  return enabled === false ? "hooksConfig.enabled" : null;
}

function readSettings(name: AgentName, text: string): Json {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { disallowComments: name !== "gemini" });
  const [fault] = errors;
  if (fault) {
    const line = text.slice(0, fault.offset).split("\n").length;
    const what = printParseErrorCode(fault.error).replace(/\B[A-Z]/g, " $&");
    throw new UserError(`it is not valid JSON at line ${line} (${what.toLowerCase()})`);
  }
  if (!isObject(value)) throw new UserError("it is not a JSON object");
  return value;
}

function listed({ hooks = {} }: Json, event: string): unknown[] {
  if (!isObject(hooks)) throw new UserError('its "hooks" is not an object');
  const { [event]: list = [] } = hooks;
  if (!Array.isArray(list)) throw new UserError(`its "hooks.${event}" is not a list`);
  return list;
}

function isObject(value: unknown): value is Json {
  return typeof value !== "string" && objectIn(value) !== null;
}

function isOurs(entry: unknown): boolean {
  return JSON.stringify(entry).includes(`' ${MARK} `);
}
