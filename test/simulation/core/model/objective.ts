import type { Hindsight, Spoken } from "./hindsight.ts";
import { type Actor, type Agent, FILES, type Subject } from "./record.ts";

/** The issue's tasks call for the HIGH and the MODERATE file, and for the workflow. Ann wrote it. */
export const ISSUE_AUTHOR = "ann";
const ISSUE_COVERS = ["package.json", "src/app.ts", "deploy.yml"];

/** A proposed scope adds the CRITICAL file. */
function covers({ word }: Spoken<"accept">, name: string): boolean {
  return ISSUE_COVERS.includes(name) || (word.scoped && name === FILES.critical);
}

/** Every `/accept` that may have worked. */
export function acceptances(view: Hindsight): Spoken<"accept">[] {
  return view.words("accept", "issue").filter((one) => {
    const { version, issue } = view.worldAt(one.heard);
    const approver = view.isOwn(one) && view.canWrite(one.by, one.heard);
    return approver && one.tampered > one.heard && issue === "open" && one.word.version === version;
  });
}

/** The acceptance by which the objective is active for all these agents, and with `name` covers that. */
export function activeFor(
  view: Hindsight,
  agents: Actor[],
  sure: boolean,
  name?: string,
): Spoken<"accept"> | undefined {
  const all = acceptances(view).sort((a, b) => a.heard - b.heard);
  const completions = view
    .words("complete", "issue")
    .filter((one) => view.isOwn(one) && view.canWrite(one.by, one.heard));
  // A pull request learns of an edit to the accepting comment through the issue's own pass.
  const noticed = sure ? view.now : (view.facts("passed").findLast(({ place }) => place === "issue")?.at ?? -1);
  return (sure ? all.slice(-1) : all).findLast(
    (one) =>
      view.world.issue === "open" &&
      view.world.version === one.word.version &&
      one.tampered > noticed &&
      (name === undefined || covers(one, name)) &&
      agents.every((agent) => one.word.agents.includes(agent as Agent)) &&
      !completions.some((end) => end.heard > one.heard && (sure || provedFor(view, end))) &&
      (!sure || (one.missed < 0 && view.words("accept").every(({ tampered }) => tampered > view.now))),
  );
}

/** An open obligation refuses `/complete`, and a late one may be taken for older than the acceptance. */
function provedFor(view: Hindsight, end: Spoken<"complete">): boolean {
  return end.missed < 0 && end.tampered > end.heard && view.always(0, ({ rules }) => !rules.tests);
}

/** Whether a proposal works under the objective: it claimed it while the objective named all its agents. */
export function worksUnder(view: Hindsight, place: string, subject: Subject, agents: Actor[], sure: boolean): boolean {
  const all = acceptances(view);
  if (all.length === 0) return false;
  if (subject.kind !== "change" && place === "issue") return !sure;
  if (!sure) return !view.always(0, ({ linked }) => !linked);
  const named = agents.length > 0 && all.every(({ word }) => agents.every((one) => word.agents.includes(one as Agent)));
  const linkedAt = (at: number): boolean => {
    const { linked, version, issue } = view.worldAt(at);
    const active = all.some((one) => one.heard < at && one.tampered > at && one.word.version === version);
    const atWork = [view.past.author, ...view.pushes(true, at).map(({ by }) => by)].some((by) => view.isAgent(by, at));
    return atWork && linked && issue === "open" && active && view.words("complete").every(({ heard }) => heard > at);
  };
  return (
    named &&
    subject.kind === "change" &&
    view.past.shown.some((line) => line.subject.kind === "change" && linkedAt(line.at))
  );
}

/** Whether the objective may have changed, or a proposal have come under it, since a moment. */
export function objectiveMoved(view: Hindsight, since: number): boolean {
  const all = acceptances(view);
  const { version, issue, linked } = view.world;
  const lastPass = view.facts("passed").findLast(({ place, at }) => place === "issue" && at <= since)?.at ?? 0;
  return (
    all.length > 0 &&
    (all.some(({ heard, tampered }) => heard > since || (tampered > lastPass && tampered <= view.now)) ||
      view.words("complete").some(({ heard }) => heard > since) ||
      !view.always(lastPass, (world) => world.version === version && world.issue === issue && world.linked === linked))
  );
}
