import { actorsOf, type Parties } from "../policy/approver.ts";
import { type BuiltIn, patternsOf } from "../policy/built-in.ts";
import type { ChangeKind, Contract, Criterion } from "../policy/contract.ts";
import { matchPaths, type Path } from "../policy/glob.ts";
import type { Classified } from "./risk.ts";

/** A criterion that applies to this proposal, ready to be matched. */
export interface Cover {
  id: string;
  /** It lets a change go without approval, where the policy asks for none. */
  unattended: boolean;
  covers(path: Path, kind: ChangeKind): boolean;
  workflows: string[];
  /** Its `workflows` name programs and tools too. */
  anyCall: boolean;
}

/** Whether the proposal is the work of these accounts alone, by authenticated id. */
export function isWorkOf(accounts: (string | number)[], parties: Parties): boolean {
  const actors = actorsOf(parties);
  return actors.length > 0 && actors.every(({ id }) => accounts.includes(id));
}

export function objectiveKey(issue: number): string {
  return `#${issue}`;
}

export function coversFor({ policy, objectives, amendments }: Contract, parties: Parties, builtIn: BuiltIn): Cover[] {
  const actors = actorsOf(parties).map(({ id }) => id);
  // What was granted to an agent does not let somebody else's push to its branch go unread.
  const alone = !parties.unattributed && parties.pushers.every(({ id }) => actors.includes(id));
  const vouched = (key: string): boolean => alone && !parties.lapsed?.includes(key);
  const cover = ({ id, paths, workflows, changes }: Criterion, unattended: boolean, anyCall = false): Cover => {
    const matches = matchPaths(paths, "permits");
    return { id, unattended, workflows, anyCall, covers: (path, kind) => changes.includes(kind) && matches(path) };
  };
  const covers = [
    ...objectives
      .filter(({ status, agents }) => status === "active" && isWorkOf(agents, parties))
      .flatMap(({ issue, criteria }) =>
        criteria.map((one) => cover({ ...one, id: `${objectiveKey(issue)}/${one.id}` }, vouched(objectiveKey(issue)))),
      ),
    ...policy.criteria
      .filter(({ agents }) => !agents || isWorkOf(agents, parties))
      .map((one) => cover(one, alone || !one.agents)),
    ...amendments.map(({ patterns, by, comment, limited }) =>
      cover(
        { id: `/allow by ${by.login}`, paths: patterns, workflows: patterns, changes: ["add", "modify", "delete"] },
        // It names no agent, so it cannot say which of several it was meant for.
        vouched(comment) && actors.length <= 1 && !limited,
        true,
      ),
    ),
  ];
  if (isWorkOf(builtIn.updaters, parties)) {
    covers.push({
      id: "dependency-updates",
      unattended: false,
      workflows: [],
      anyCall: false,
      covers: (path, kind) => kind !== "delete" && patternsOf(builtIn).manifest.test(path.folded),
    });
  }
  return covers.toSorted((a, b) => Number(b.unattended) - Number(a.unattended));
}

/** The first criterion that covers the change. A file that moves within one criterion's scope is not a deletion. */
export function findCover({ change, path, move }: Classified, covers: Cover[]): Cover | null {
  const kind = change.before === null ? "add" : change.after === null ? "delete" : "modify";
  const movesWithin = (cover: Cover): boolean =>
    kind === "delete" && move !== null && cover.covers(path, "modify") && cover.covers(move.path, "add");
  return covers.find((cover) => cover.covers(path, kind) || movesWithin(cover)) ?? null;
}
