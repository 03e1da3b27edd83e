import { UserError } from "../core/errors.ts";
import { Subject } from "../core/signature/statement.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { type Digested, denialOf, isNamedBy, linesFor, type Outcome, post, referenceTo } from "../review/answer.ts";
import { type Line, unmarked } from "../review/line.ts";
import { readDraft } from "../review/read-draft.ts";
import type { Gated } from "../review/repositories.ts";
import { type Shown, showHeading, showProposal } from "../review/show-proposal.ts";
import type { Signer } from "../review/sign.ts";
import { type InboxItem, readWaiting } from "../review/waiting.ts";
import { openBrowser } from "./open-browser.ts";
import type { Terminal } from "./terminal.ts";

export type Ending = "passed" | "waiting" | "denied" | "skipped" | "failed" | "quit";

/** A repository. `url` is made from the API's address, and from nothing that GitHub has answered. */
export interface Place {
  gated: Gated;
  github: RepositoryConnection;
  url: string;
}

interface Settings {
  /** It stands for the yes, so nothing is asked. */
  digest?: string;
  /** Posted in place of the check's lines. */
  given?: string[];
  sign?: Signer;
}

const AGAIN = "Run this again to read it as it is now.";
const CHOICES = ["yes", "deny", "skip", "open", "all", "quit"] as const;
type Choice = (typeof CHOICES)[number];

/** Shows one thing, asks about it, posts the answer and says what came of it. */
export class Review {
  constructor(
    private readonly terminal: Terminal,
    private readonly settings: Settings,
  ) {}

  async proposal(place: Place, item: InboxItem, viewer: number): Promise<Ending> {
    const { terminal } = this;
    const { given, sign } = this.settings;
    const { gated, github } = place;
    const { number, report } = item;
    if (!given && item.reasons.includes("authorized")) {
      terminal.say(["It passes already. To add or renew your approval, give --line /approve.", "green"]);
      return "passed";
    }
    const lines = linesFor(item, given);
    const found = await showProposal(gated, github, item);
    // A denied dispatch's arguments are shown nowhere until the denial is lifted.
    const blind = !found && lines.length > 0 && lines.every((line) => line.startsWith("/revoke"));
    const mustSign = Boolean(report.signing?.signers.includes(viewer));
    const bar =
      (!found && !blind && "Its arguments cannot be read on GitHub. If it is denied, lift that with --line /revoke.") ||
      (lines.length === 0 && "Its check offers no approval as it stands.") ||
      (mustSign && !sign && "The policy has a key of yours, so give --key FILE to approve.");
    const url = `${place.url}/${item.kind === "pull_request" ? "pull" : "issues"}/${number}`;
    const note = `${found ? "Computed here" : "The check's"}: digest ${item.digest.slice(0, 16)}, revision ${item.revision}.`;
    const signing = mustSign ? ", signed" : sign ? ", unsigned, since the policy has no key of yours" : "";
    const offer: Line[] = [[note, "dim"], ...(bar ? [] : offerOf(lines, signing))];
    const choice = await this.#decide(showHeading(item), found, offer, { bar, url, what: item, denies: true });
    if (choice === "deny") {
      const reason = await terminal.ask("Why? The agent will read this: ");
      if (reason === null) return "skipped";
      return this.#tell(await post(gated.client, number, denialOf(item, reason), item), "denied");
    }
    if (choice !== "yes") return choice === "quit" ? choice : "skipped";

    const subject = mustSign && Subject.parse({ ...report.signing, ...boundTo(place, number, item) });
    const body = await this.#write(place, lines, subject);
    if (!(await isCurrent(gated, item)))
      throw new UserError(`It has changed since it was shown, so nothing was posted. ${AGAIN}`);
    const outcome = await post(gated.client, number, body, item);
    const moved = item.kind === "dispatch" && !passed(outcome) && (await hasMoved(gated, item));
    // An `/allow` names no digest, so it would hold for a push that came between the last look and the comment.
    const allowsUnseen = !subject && lines.some((line) => line.startsWith("/allow "));
    if (allowsUnseen && !(await isCurrent(gated, item, true)) && !passed(outcome)) {
      await gated.client.octokit.issues.deleteComment({ ...gated.client.repository, comment_id: outcome.comment });
      const what = moved ? "Its ref has moved" : "It changed just as the comment was posted";
      throw new UserError(`${what}, so the comment has been deleted. ${AGAIN}`);
    }
    // Renewing an approval leaves a passing check as it is.
    const renews = item.reasons.includes("authorized") && lines.every((line) => line.startsWith("/approve "));
    const done = passed(outcome) || (renews && outcome.obeyed && !outcome.check);
    const ending = this.#tell(outcome, done ? "passed" : "waiting");
    if (moved) terminal.say([`Its ref has moved, so nothing was dispatched. ${AGAIN}`, "yellow"]);
    return ending;
  }

  async draft(place: Place, number: number, prefix: string): Promise<Ending> {
    const { given = [], sign } = this.settings;
    const { digest, text } = await readDraft(place.github, { number, appId: place.gated.client.appId, prefix });
    const lines = async function* (): AsyncGenerator<Line[]> {
      yield [[""], ...text.split("\n").map((line): Line => [`│ ${unmarked(line)}`])];
    };
    const shown = { scope: "the App's draft of an objective", lines };
    const asking = { bar: false as const, url: `${place.url}/issues/${number}`, what: { digest }, denies: false };
    const choice = await this.#decide([], shown, offerOf(given, sign ? ", signed" : ""), asking);
    if (choice !== "yes") return choice === "quit" ? choice : "skipped";
    const subject = { ...boundTo(place, number, { digest, revision: 0 }), session: null };
    const outcome = await post(place.gated.client, number, await this.#write(place, given, sign && subject));
    return this.#tell(outcome, outcome.obeyed ? "passed" : "waiting");
  }

  /** A yes is offered only once all of it has been on the screen. `bar` says why there can be none. */
  async #decide(
    heading: Line[],
    first: Shown | null,
    offer: Line[],
    { bar, url, what, denies }: { bar: string | false; url: string; what: Digested; denies: boolean },
  ): Promise<Choice> {
    const { terminal, settings } = this;
    let shown = first;
    const show = async function* (above: Line[]): AsyncGenerator<Line[]> {
      yield [...above, [shown ? `Showing ${shown.scope}.` : "Its arguments are NOT SHOWN.", "cyan"]];
      if (shown) yield* shown.lines();
      yield [[""], ...offer, ...(shown?.recap ?? [])];
    };
    let read = await terminal.page(show(heading), !settings.digest);
    if (settings.digest || !terminal.interactive) {
      if (bar) throw new UserError(bar);
      if (settings.digest && isNamedBy(settings.digest, what)) return "yes";
      throw new UserError(`Nothing was posted. With no question asked, this takes --digest ${referenceTo(what)}.`);
    }
    if (bar) terminal.say([bar, "yellow"]);
    for (;;) {
      const offered = { yes: read && !bar, deny: denies, all: !read || shown?.whole !== undefined };
      const choices = CHOICES.filter((one) => ({ skip: true, open: true, quit: true, ...offered })[one]);
      const labels = choices.map((one) => `[${one[0]}]${one.slice(1)}${one === "all" ? " of it" : ""}`);
      const question = !read ? "Not read to the end." : bar ? "What now?" : settings.given ? "Post it?" : "Approve?";
      const answer = ((await terminal.ask(`${question} ${labels.join(", ")}: `)) ?? "quit").toLowerCase();
      const choice = /^no?$/.test(answer) ? "skip" : choices.find((one) => answer === one || answer === one[0]);
      if (choice === "open") {
        terminal.say([url]);
        openBrowser(url);
      } else if (choice === "all") {
        if (read) shown = shown?.whole ?? shown;
        read = await terminal.page(show([]), true);
      } else if (choice) return choice;
    }
  }

  async #write({ github }: Place, lines: string[], subject?: Subject | false): Promise<string> {
    const { sign } = this.settings;
    return sign && subject ? this.terminal.lend(() => sign(github, subject, lines)) : lines.join("\n");
  }

  #tell({ check, reply, obeyed }: Outcome, ending: Ending): Ending {
    const said = check && `The check now says: ${check.title} (${check.report.reasons.join(", ")}).`;
    const otherwise = reply ? "The App replied:" : obeyed ? "The App has taken it." : "The App has not answered yet.";
    const quoted = (reply?.split("\n") ?? []).filter((line) => !/^(`{3,}\w*)?$/.test(line));
    this.terminal.say(
      [`Posted. ${said ?? otherwise}`, ending === "passed" ? "green" : "yellow"],
      ...quoted.map((line): Line => [`│ ${unmarked(line)}`]),
    );
    return ending === "denied" && !check?.report.reasons.includes("denied") ? "waiting" : ending;
  }
}

function offerOf(lines: string[], how: string): Line[] {
  return [
    [`A yes posts this${how}:`],
    ...lines.map((line): Line => [`  ${line}`, line.startsWith("/allow") ? "yellow" : undefined]),
  ];
}

function boundTo(
  { github }: Place,
  thread: number,
  { digest, revision }: Pick<InboxItem, "digest" | "revision">,
): Omit<Subject, "session"> {
  return { repository: github.repository.id, thread, digest, revision };
}

function passed({ check }: Outcome): boolean {
  return Boolean(check?.report.reasons.includes("authorized"));
}

async function hasMoved(gated: Gated, { number, commit, report }: InboxItem): Promise<boolean> {
  const waiting = await readWaiting(gated, { number });
  return waiting.some((now) => now.report.proposal === report.proposal && now.commit !== commit);
}

/** Whether it is still at the commit and the digest that were shown and, unless it may have been `amended`, the revision. */
async function isCurrent(
  gated: Gated,
  { number, commit, digest, revision }: InboxItem,
  amended = false,
): Promise<boolean> {
  return (await readWaiting(gated, { number, all: true })).some(
    (now) => now.commit === commit && now.digest === digest && (amended || now.revision === revision),
  );
}
