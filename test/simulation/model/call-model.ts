import type { Outlook } from "./facts.ts";
import { entriesOf, HOUR, type Meaning, type Tool } from "./policies.ts";
import { isPerson } from "./said.ts";
import { Violation } from "./violation.ts";

const TEAM = ["reviewer", "reviewer2"];

/** A tool call in one agent's session, as one account asks for it. */
export interface Call {
  tool: Tool;
  digest: string;
  by: string;
}

interface Yes {
  id: number;
  by: string;
  call: Call;
  repeats: boolean;
  at: number;
  /** All of the policy that bore on it when things first settled after it. */
  terms?: string;
  /** The App need not know of a withdrawal until things have settled. */
  state: "given" | "withdrawn" | "void";
}

/** Which calls that the policy names may run, and how often. It says what must not run, and nothing of what must. */
export class CallModel {
  readonly #given: Yes[] = [];
  /** Since the App last caught up. */
  #policies = new Set<Meaning>();
  /** Each holds back the approvals before it, until its giver says something more. */
  #denials: { by: string; of: Yes[]; heard: boolean }[] = [];

  observe({ policy, writers }: Outlook): void {
    this.#policies.add(policy);
    this.#denials = this.#denials.filter(({ by, heard }) => heard || writers.includes(by));
  }

  approved(yes: Omit<Yes, "state">): void {
    this.#undeny(yes.by);
    if (isPerson(yes.by)) this.#given.push({ ...yes, state: "given" });
  }

  denied(by: string, { digest }: Call): void {
    if (isPerson(by))
      this.#denials.push({ by, of: this.#given.filter(({ call }) => call.digest === digest), heard: false });
  }

  revoked(by: string): void {
    this.#undeny(by);
    this.#withdraw((yes) => yes.by === by);
  }

  tampered(comment: number): void {
    this.#withdraw(({ id }) => id === comment);
  }

  catchUp(outlook: Outlook): void {
    this.#policies = new Set();
    this.observe(outlook);
    for (const denial of this.#denials) denial.heard = true;
    for (const yes of this.#given) {
      const terms = JSON.stringify([outlook.policy.name, entriesOf(outlook.policy)[yes.call.tool]]);
      yes.terms ??= terms;
      if (yes.state === "withdrawn" || yes.terms !== terms || outlook.now >= yes.at + HOUR) yes.state = "void";
    }
  }

  /** The App has let a caller run it. Says on what. */
  claimed(call: Call, { recentWriters }: Outlook): "free" | "repeated" | "approved once" {
    const entries = [...this.#policies].map((policy) => entriesOf(policy)[call.tool]).filter(({ deny }) => !deny);
    if (entries.some(({ approvals }) => approvals === 0)) return "free";
    const standing = this.#given.filter(
      (yes) =>
        yes.state !== "void" &&
        yes.call.digest === call.digest &&
        yes.call.by === call.by &&
        recentWriters.has(yes.by) &&
        !this.#denials.some(({ of, heard }) => heard && of.includes(yes)),
    );
    for (const once of [false, true]) {
      for (const { approvals = 1, approvers, repeat } of entries) {
        const counted = standing.filter(
          ({ by, repeats }) => (repeats ? repeat : once) && (!approvers || TEAM.includes(by)),
        );
        const oldest = counted.filter((yes) => yes === counted.find(({ by }) => by === yes.by)).slice(0, approvals);
        if (oldest.length < approvals) continue;
        for (const yes of oldest.filter(({ repeats }) => !repeats)) yes.state = "void";
        return once ? "approved once" : "repeated";
      }
    }
    throw new Violation("ran", `${call.by} was let call ${call.tool}, which its entry and the approvals do not allow`);
  }

  #undeny(by: string): void {
    this.#denials = this.#denials.filter((denial) => denial.by !== by);
  }

  #withdraw(meant: (yes: Yes) => boolean): void {
    for (const yes of this.#given) if (yes.state === "given" && meant(yes)) yes.state = "withdrawn";
  }
}
