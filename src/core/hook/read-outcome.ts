import { type Json, objectIn } from "./read-event.ts";

/** How a call ended, by Claude Code's or Gemini CLI's event after it. Null if it goes on in the background. */
export function readOutcome(event: Json): { exit: number } | { ok: boolean } | null {
  const [input, response] = [objectIn(event.tool_input) ?? {}, objectIn(event.tool_response) ?? {}];
  const exitIn = (text: unknown, pattern: RegExp): { exit: number } | null => {
    const code = [...String(text).matchAll(pattern)].at(-1)?.[1];
    return code ? { exit: Number(code) } : null;
  };
  if (event.hook_event_name === "PostToolUseFailure")
    return exitIn(event.error, /^Exit code (\d{1,3})\b/g) ?? { ok: false };
  if (event.hook_event_name === "PostToolUse") {
    const goesOn = response.backgroundTaskId || input.run_in_background || event.tool_name === "Monitor";
    return goesOn ? null : { ok: response.interrupted !== true };
  }
  if (event.hook_event_name !== "AfterTool") return null;
  if (event.tool_name !== "run_shell_command") return { ok: !response.error };
  const text = String(response.llmContent);
  if (input.is_background || /^Command moved to background/m.test(text)) return null;
  const wasStopped = /^(?:Signal: \w|Command was (?:automatically )?cancelled)/m.test(text);
  return exitIn(text, /^Exit Code: (\d{1,3})$/gm) ?? { ok: !response.error && !wasStopped };
}
