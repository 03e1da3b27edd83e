import type { Action } from "../core/action/action.ts";
import { nameOf } from "../core/action/action.ts";
import { pathBytes } from "../core/action/pull-request-action.ts";
import { isWithheld } from "../core/action/withheld.ts";
import { count } from "../markdown/markdown.ts";

const PATHS_NAMED = 3;
const OPENINGS = { workflow_dispatch: "Dispatch of", command: "Command", tool: "Call of" };

/** One line on what was proposed. It can hold anyone's text, which the caller has to make safe to show. */
export function describeAction(action: Action): string {
  if (action.kind !== "pull_request" && isWithheld(action))
    return `${OPENINGS[action.kind]} ${nameOf(action)}, with its arguments withheld`;
  switch (action.kind) {
    case "pull_request": {
      const { changes, base } = action;
      const paths = changes.slice(0, PATHS_NAMED).map((change) => pathBytes(change).toString());
      const named = [...paths, ...(changes.length > PATHS_NAMED ? ["…"] : [])].join(", ");
      return `${count(changes.length, "change")} into ${base.replace("refs/heads/", "")}${named && `: ${named}`}`;
    }
    case "workflow_dispatch": {
      const inputs = Object.entries(action.inputs).map(([name, value]) => ` ${name}=${value}`);
      return `${OPENINGS[action.kind]} ${nameOf(action)} at ${action.ref.replace(/^refs\/\w+\//, "")}${inputs.join("")}`;
    }
    case "command":
      return `${OPENINGS[action.kind]} ${action.argv.join(" ")}`;
    case "tool":
      return `${OPENINGS[action.kind]} ${action.name}`;
  }
}
