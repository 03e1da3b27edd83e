import { isTeam, type OwnersFault, type OwnersSource } from "../core/policy/codeowners.ts";
import { code } from "./markdown.ts";

/** A clause that says what is wrong with a line of CODEOWNERS, or with one of its owners. */
export function renderOwnersFault(fault: OwnersFault): string {
  if (fault.why === "encoding") return "the text is not UTF-8";
  const text = code(fault.text);
  const team = isTeam(fault.text);
  switch (fault.why) {
    case "pattern":
      return `the pattern ${text} uses syntax that GitHub does not take there (\`!\`, \`[ ]\` or \`\\#\`)`;
    case "owner":
      return `${text} is not \`@user\`, \`@organization/team\` or an e-mail address`;
    case "address":
      return `an App cannot look up the address ${text}`;
    case "too-large":
      return `there are ${fault.text}`;
    case "unknown":
      return team ? `the team ${text} does not exist in this repository's organization` : `there is no user ${text}`;
    case "cannot-write":
      return `${team ? "the team " : ""}${text} cannot write to this repository`;
    case "empty":
      return `the team ${text} has no members`;
    case "ruled-out":
      return team ? `no member of the team ${text} may approve` : `${text} may not approve`;
  }
}

export function renderStandIn({ line, faults }: NonNullable<OwnersSource["standIn"]>): string {
  const place = line === null ? "CODEOWNERS" : `line ${line} of CODEOWNERS`;
  return `An admin stands in for ${place}: ${faults.map(renderOwnersFault).join("; ")}.`;
}
