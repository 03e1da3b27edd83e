import type { Entry } from "../core/action/pull-request-action.ts";
import type { Item } from "../core/verdict/assess.ts";
import { RISK_CLASSES, type RiskClass } from "../core/verdict/risk.ts";
import { code, count, linesWithin, list, pathOf } from "./markdown.ts";

/** GitHub holds 65,535 bytes in each of a check's summary and text. */
export const TEXT_BUDGET = 60_000;

const TYPES: Record<string, string> = { "100755": " (executable)", "120000": " (symlink)", "160000": " (submodule)" };

function renderItem({ change, move, criterion, forbiddenTo }: Item): string {
  const { before, after } = change;
  const verb = before === null ? "added" : after === null ? "deleted" : "modified";
  const side = ({ mode, oid }: Entry): string => `\`${mode} ${oid}\`${TYPES[mode] ?? ""}`;
  const sides = [before, after].filter((entry) => entry !== null).map(side);
  return [
    `- ${verb} ${pathOf(change)}${move ? ` (moved ${after ? "from" : "to"} ${pathOf(move.change)})` : ""}`,
    criterion && `covered by ${code(criterion)}`,
    forbiddenTo.length > 0 && `**outside the capability of ${list(forbiddenTo.map(code))}**`,
    sides.join(" → "),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Those that no criterion covers come first, and within each half the highest class. */
export function groupItems(items: Item[]): { class: RiskClass; covered: boolean; items: Item[] }[] {
  return [false, true]
    .flatMap((covered) =>
      RISK_CLASSES.toReversed().map((risk) => ({
        class: risk,
        covered,
        items: items.filter((item) => item.class === risk && (item.criterion !== null) === covered),
      })),
    )
    .filter((group) => group.items.length > 0);
}

export function renderChanges(items: Item[]): string {
  const rows = groupItems(items).flatMap((group) => {
    const heading = `\n#### ${group.class.toUpperCase()}, ${group.covered ? "covered" : "not covered by a criterion"} (${group.items.length.toLocaleString("en-US")})\n\n`;
    return group.items.map((item, index) => ({ item, heading: index === 0 ? heading : "" }));
  });
  const rest = (left: number): string =>
    `**${count(left, "more change")} left out.** The digest covers them all; \`countersign digest BASE HEAD --json\` lists them.`;
  return `### ${count(items.length, "change")}\n${linesWithin(rows, ({ item, heading }) => heading + renderItem(item), TEXT_BUDGET, rest)}`;
}
