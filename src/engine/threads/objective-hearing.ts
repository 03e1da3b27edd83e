import { digest } from "../../core/digest.ts";
import type { Account, Digest } from "../../core/ids.ts";
import type { Recorder } from "../../core/ledger/events.ts";
import { disqualification, hasRole, NOBODY } from "../../core/policy/approver.ts";
import { AGENT_NAMES, KNOWN_AGENTS } from "../../core/policy/known-agents.ts";
import type { Command, Refusal } from "../../core/thread/command.ts";
import { impersonal } from "../../core/thread/obey.ts";
import {
  draftDigest,
  endObjective,
  type IssueText,
  type Objective,
  statusNow,
  version,
  wording,
} from "../../core/thread/objective.ts";
import { assess } from "../../core/verdict/assess.ts";
import { readAccount } from "../../github/people.ts";
import { type Draft, deriveDraft } from "../../markdown/derive-draft.ts";
import { paragraphs } from "../../markdown/markdown.ts";
import { renderDraft, SUSPENDED } from "../../markdown/render-draft.ts";
import { loadLinks } from "../../store/objectives.ts";
import { loadExecutions } from "../../store/proposals.ts";
import type { LiveIssue } from "../ports.ts";
import type { Heard } from "./conversation.ts";
import type { Result } from "./hear.ts";
import type { Pass } from "./pass.ts";

type ObjectiveCommand = Extract<Command, { name: "objective" | "accept" | "complete" }>;

/** As many as one `/accept` takes. */
const MAX_AGENTS = 10;

interface Offer {
  issue: IssueText;
  draft: Draft;
  digest: Digest;
  text: string;
}

/** An issue's objective within a pass: what has become of it, and the commands put to it. */
export class ObjectiveHearing {
  readonly #record: Recorder;

  constructor(
    private readonly pass: Pass,
    private readonly live: LiveIssue,
    public objective: Objective | null,
  ) {
    this.#record = pass.recorder(`${pass.gate.repository}/objective/${pass.number}`);
  }

  /** Ends the objective if its issue or its acceptance no longer stands. `edits` are those that deliveries told of. */
  async review(edits: { wording: Digest; at: number }[]): Promise<void> {
    const { objective, pass, live } = this;
    if (objective === null || objective.status === "completed" || objective.status === "suspended") return;
    // Two edits within a second, of which the last undoes the first, leave no trace in the issue.
    const edited = edits.some((edit) => edit.at >= objective.at && edit.wording !== objective.wording);
    const withdrawn = live.issue !== null && !(await pass.conversation.intact(objective.comment));
    endObjective(objective, edited || withdrawn ? "suspended" : statusNow(objective, live.issue), null, this.#record);
    const offer = await this.#offer();
    if ((objective.status as Objective["status"]) === "suspended" && live.issue?.open) {
      pass.conversation.announce(
        `suspended/${objective.acceptance}`,
        paragraphs(SUSPENDED, "text" in offer && offer.text),
      );
    }
  }

  async obey(command: ObjectiveCommand, heard: Heard): Promise<Result> {
    const { comment, rewritten } = heard;
    const { policy } = this.pass.inForce;
    const contract = { policy, objectives: [], amendments: [] };
    const { requirements } = assess(null, contract, NOBODY);
    const rights = await this.pass.people.rights(comment.by, requirements);
    if (rewritten) return { refusal: { cause: "edited" } };
    const offer = await this.#offer();
    if (command.name === "objective") {
      if (!hasRole(rights, "write")) return { refusal: { cause: "write" } };
      return "cause" in offer ? { refusal: offer } : { reply: offer.text };
    }
    // The parties are left out: whoever wrote the issue may accept it.
    const cause = disqualification({ by: comment.by, rights }, requirements, policy, NOBODY);
    const refusal = impersonal(comment, policy) ?? (cause && { cause });
    const result = refusal
      ? { refusal }
      : command.name === "complete"
        ? await this.#complete(comment.by)
        : await this.#accept(command, heard, offer);
    if (result.refusal)
      this.#record({
        type: "refused",
        by: comment.by,
        comment: comment.key,
        command: command.name,
        cause: result.refusal.cause,
      });
    return result;
  }

  async #offer(): Promise<Offer | Refusal> {
    const { issue } = this.live;
    if (!issue?.open) return { cause: "issue-closed" };
    const draft = deriveDraft(issue.body, this.pass.inForce.policy);
    if ("problems" in draft) return { cause: "bad-block", problems: draft.problems };
    const found = draftDigest(this.pass.gate.repository, issue, draft);
    const text = renderDraft(draft, found, issue.number, await this.#proposers());
    if (text === null)
      return { cause: "bad-block", problems: [{ line: 1, column: 1, message: "the draft is too long for a comment" }] };
    return { issue, draft, digest: found, text };
  }

  /** Those who wait in this thread to run something, and those who have run something under its objective. */
  async #proposers(): Promise<string[]> {
    const { gate, number } = this.pass;
    const logins = (await loadExecutions(gate.db, gate.repository, number)).flatMap(({ author, stage }) =>
      author && (stage === "pending" || this.objective?.agents.includes(author.id)) ? author.login : [],
    );
    return [...new Set(logins)].slice(-MAX_AGENTS);
  }

  async #accept(
    { prefix, agents: logins }: Extract<Command, { name: "accept" }>,
    { comment, intact }: Heard,
    offer: Offer | Refusal,
  ): Promise<Result> {
    if ("cause" in offer) return { refusal: offer };
    if (!offer.digest.startsWith(prefix)) return { refusal: { cause: "stale-draft" }, reply: offer.text };
    if (!(await this.pass.conversation.wasShown(offer.text, comment)))
      return { refusal: { cause: "no-draft" }, reply: offer.text };
    const agents: Account[] = [];
    for (const login of logins) {
      const accounts = await this.#resolve(login);
      if (accounts.length === 0) return { refusal: { cause: "unknown-agent", login } };
      agents.push(...accounts);
    }
    const ids = [...new Set(agents.map(({ id }) => id))].sort();
    const { objective: earlier, live } = this;
    const same = earlier?.status === "active" && earlier.draft === offer.digest && earlier.agents.join() === ids.join();
    if (!intact) {
      // Had it been read in time, it would have replaced the earlier acceptance and then been withdrawn.
      if (earlier?.status === "active" && !same && comment.at >= earlier.at)
        endObjective(earlier, "suspended", null, this.#record);
      return { refusal: { cause: "edited" } };
    }
    if (same) return {};
    const { criteria, obligations } = offer.draft;
    this.objective = {
      issue: offer.issue.number,
      draft: offer.digest,
      acceptance: (earlier?.acceptance ?? 0) + 1,
      agents: ids,
      status: "active",
      criteria,
      obligations,
      by: comment.by,
      author: live.author,
      comment: comment.key,
      at: comment.at,
      version: version(offer.issue),
      wording: wording(offer.issue),
    };
    const accepted = { title: offer.issue.title, body: offer.issue.body, criteria, obligations };
    this.pass.documents.set(digest(accepted), accepted);
    this.#record({
      type: "objective-accepted",
      by: comment.by,
      comment: comment.key,
      draft: offer.digest,
      text: digest(accepted),
      agents,
    });
    return {};
  }

  /** An agent in the policy, a well-known agent, a person with write permission, or the bot of that name. */
  async #resolve(login: string): Promise<Account[]> {
    const { inForce, people, gate } = this.pass;
    const listed =
      Object.entries(inForce.policy.agents).find(([name]) => name.toLowerCase() === login)?.[1].users ?? [];
    const known = AGENT_NAMES.get(login) ?? KNOWN_AGENTS.get(login);
    const ids = listed.length > 0 ? listed.map(Number) : known ? [known] : [];
    if (ids.length > 0) return ids.map((id) => ({ id, login, bot: true }));
    const person = login.endsWith("[bot]") ? null : await people.collaborator(login);
    if (person && hasRole({ role: person.role, teams: [] }, "write")) return [{ id: person.id, login, bot: false }];
    const bot = await readAccount(gate.github, `${login.replace(/\[bot\]$/, "")}[bot]`);
    return bot ? [bot] : [];
  }

  async #complete(by: Account): Promise<Result> {
    const { objective } = this;
    if (objective === null || objective.status === "suspended" || objective.status === "completed")
      return { refusal: { cause: "no-objective" } };
    const { db, repository } = this.pass.gate;
    const progress = (await loadLinks(db, repository, objective.issue)).flatMap((claim) => claim.progress ?? []);
    const unmet = objective.obligations
      .map(({ id }) => id)
      .filter((id) => !progress.some(({ met }) => met.includes(id)));
    const ids = [...new Set([...unmet, ...progress.flatMap(({ open }) => open)])];
    if (ids.length > 0) return { refusal: { cause: "open-obligations", ids } };
    endObjective(objective, "completed", by, this.#record);
    return {};
  }
}
