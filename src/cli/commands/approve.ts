import { z } from "zod";
import { explain, plainOctokit, readAccess, type TargetOptions } from "../../client/connect.ts";
import { EXIT } from "../../client/errors.ts";
import { GitHubError, TooLarge, UserError } from "../../core/errors.ts";
import { siteOfApi } from "../../core/github-site.ts";
import { waitsForYes } from "../../core/verdict/asks.ts";
import { Connection, RepositoryConnection } from "../../github/connection.ts";
import { joined, list, some } from "../../markdown/markdown.ts";
import { areFor, commandOf, isNamedBy, referenceTo } from "../../review/answer.ts";
import { type Desk, type Gated, openDesk } from "../../review/repositories.ts";
import { signerFor } from "../../review/sign.ts";
import { parseTarget } from "../../review/target.ts";
import { asSeenBy, type InboxItem, readInbox, readWaiting } from "../../review/waiting.ts";
import { type Ending, type Place, Review } from "../review.ts";
import { Terminal } from "../terminal.ts";

interface Options extends TargetOptions {
  org?: string;
  digest?: string;
  key?: string;
  line?: string[];
}

/** One thing to read and answer. */
interface Turn {
  name: string;
  take(): Promise<Ending>;
}

export async function approve(targets: string[], options: Options): Promise<void> {
  const { org, digest, key, line: given } = options;
  if (targets.length !== 1 && (digest || given)) throw new UserError("--digest and --line take exactly one NUMBER.");
  if (targets.length > 0 && org) throw new UserError("--org is for the inbox. Name a thread as OWNER/REPO#NUMBER.");
  const accepts = given?.map(commandOf).find((command) => command.name === "accept");
  if (accepts && given?.length !== 1) throw new UserError("An /accept goes in a comment by itself.");
  const access = await readAccess(options, process.env, process.cwd());
  const { web } = siteOfApi(access.api);
  const named = targets.map((text) => parseTarget(text, web));

  const terminal = new Terminal();
  const endings: Ending[] = [];
  const guarded = async <T>(name: string, work: () => Promise<T>): Promise<T | "failed"> =>
    work().catch((error: unknown) => {
      terminal.complain(`${name}: ${causeOf(error)}`);
      return "failed";
    });
  try {
    if (!terminal.interactive && targets.length === 0)
      throw new UserError(
        "Without a terminal, give one NUMBER and --digest PREFIX. `countersign inbox --json` lists both.",
      );
    const review = new Review(terminal, {
      digest,
      given,
      sign: key ? signerFor(key, terminal.interactive) : undefined,
    });
    const octokit = plainOctokit(access);
    const deskOf = memoized((repo?: string) => openDesk({ ...options, token: access.token, repo }));
    const placeOf = memoized(async (gated: Gated): Promise<Place> => {
      const { owner, repo } = gated.client.repository;
      const route = "GET /repos/{owner}/{repo}";
      const { id } = await new Connection(octokit).rest(route, { owner, repo }, z.object({ id: z.number() }));
      const github = new RepositoryConnection(octokit, { id, owner, name: repo, installation: 0 });
      return { gated, github, url: `${web}/${encodeURIComponent(owner)}/${encodeURIComponent(repo)}` };
    });
    const turnFor = ({ viewer, repositories }: Desk, item: InboxItem): Turn => {
      const gated = repositories.find(({ name }) => name === item.repository) as Gated;
      const take = async (): Promise<Ending> => review.proposal(await placeOf(gated), item, viewer.id);
      return { name: `${item.repository}#${item.number}`, take };
    };

    const turns: Turn[] = [];
    if (targets.length === 0) {
      const desk = await deskOf(options.repo);
      const { waiting, failures } = await readInbox(desk);
      for (const { repository, error } of failures) terminal.complain(`${repository}: ${error}`);
      endings.push(...failures.map(() => "failed" as const));
      if (desk.unpinned.length > 0)
        terminal.say([`Left out, since no ruleset pins the App there: ${list(some(desk.unpinned, "others"))}.`, "dim"]);
      if (waiting.length === 0) terminal.say([`Nothing waits for you${failures.length > 0 ? " elsewhere" : ""}.`]);
      turns.push(...waiting.map((item) => turnFor(desk, item)));
    }
    for (const { repo = options.repo, number } of named) {
      const found = await guarded(`${repo ?? ""}#${number}`, async (): Promise<Turn[]> => {
        const desk = await deskOf(repo);
        const gated = desk.repositories[0] as Gated;
        if (accepts) {
          const take = async (): Promise<Ending> => review.draft(await placeOf(gated), number, accepts.prefix);
          return [{ name: `${gated.name}#${number}`, take }];
        }
        const items = (await readWaiting(gated, { number, all: true })).map((one) => asSeenBy(desk.viewer.id, one));
        return choose(items, options).map((item) => turnFor(desk, item));
      });
      if (found === "failed") endings.push(found);
      else turns.push(...found);
    }

    for (const [at, { name, take }] of turns.entries()) {
      terminal.rule(turns.length > 1 ? `${name} (${at + 1} of ${turns.length})` : name);
      const ending = await guarded(name, take);
      if (ending === "quit") break;
      endings.push(ending);
    }
    if (turns.length > 1) terminal.say([""], [tally(endings), "bold"]);
  } finally {
    terminal.close();
  }
  process.exitCode = endings.includes("failed") ? 1 : endings.includes("waiting") ? EXIT.waiting : 0;
}

/** Which of a thread's proposals are meant. */
function choose(items: InboxItem[], { digest, line: given }: Options): InboxItem[] {
  if (items.length === 0)
    throw new UserError("Nothing can be approved there: it is closed or not governed, or its check has no digest yet.");
  const fitting = items.filter((item) => (!digest || isNamedBy(digest, item)) && areFor(item, given ?? []));
  if (fitting.length === 0 || (digest && fitting.length > 1)) {
    const known = items.map(referenceTo).join(", ");
    throw new UserError(`That digest does not name one proposal there, so nothing was posted. It has ${known}.`);
  }
  const waiting = fitting.filter(({ reasons }) => waitsForYes(reasons));
  return waiting.length > 0 && !given ? waiting : fitting;
}

function tally(endings: Ending[]): string {
  const words = {
    passed: "passed",
    waiting: "posted but not passing",
    denied: "denied",
    skipped: "skipped",
    failed: "failed",
  };
  const parts = Object.entries(words).map(([ending, word]) => {
    const amount = endings.filter((one) => one === ending).length;
    return amount > 0 && `${amount} ${word}`;
  });
  return `Done: ${joined(", ", parts) || "nothing answered"}.`;
}

function causeOf(error: unknown): string {
  if (error instanceof TooLarge) return `It has ${error.message}.`;
  if (error instanceof GitHubError) return explain(error).message;
  if (error instanceof UserError) return error.message;
  throw error;
}

function memoized<K, T>(make: (key: K) => T): (key: K) => T {
  const made = new Map<K, T>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as T);
}
