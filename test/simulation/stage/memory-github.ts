import { DEFAULT_BRANCH, planRulesets } from "../../../src/install/plan-ruleset.ts";
import { type Account, AGENT, APP, MAINTAINER, ORGANIZATION } from "../../../src/sandbox/accounts.ts";
import { writeFiles } from "../../../src/sandbox/git/write-files.ts";
import { HttpError } from "../../../src/sandbox/http-error.ts";
import { GITHUB_LIMITS } from "../../../src/sandbox/limits.ts";
import { signatureOf } from "../../../src/sandbox/model/signature-of.ts";
import { enableQueue } from "../../../src/sandbox/queue/merge-queue.ts";
import { DEFAULT_QUIRKS } from "../../../src/sandbox/quirks.ts";
import { RateLimits } from "../../../src/sandbox/rate-limits.ts";
import type { Reply } from "../../../src/sandbox/rest/call.ts";
import { answerApi } from "../../../src/sandbox/server/serve-api.ts";
import { Traffic } from "../../../src/sandbox/server/traffic.ts";
import { createTables } from "../../../src/sandbox/store/open-store.ts";
import type { MergeMethod } from "../../../src/sandbox/store/records.ts";
import { timestamp } from "../../../src/sandbox/timestamp.ts";
import { type Delivery, WebhookQueue } from "../../../src/sandbox/webhook-queue.ts";
import type { Repository, World } from "../../../src/sandbox/world.ts";
import { credentials } from "./credentials.ts";
import { MemoryGit } from "./memory-git.ts";

/** Only a name in URLs: no request leaves the process. */
const WEB = "http://127.0.0.1";

/** The sandbox's model, routes and GraphQL, with one repository, in memory and with no socket. */
export class MemoryGitHub {
  readonly git = new MemoryGit();
  readonly traffic = new Traffic();
  readonly world: World;
  readonly repo: Repository;
  /** Webhooks that have been neither delivered nor lost yet. */
  readonly outbox: Delivery[] = [];

  private constructor(methods: MergeMethod[], now: () => number) {
    const limits = { ...GITHUB_LIMITS };
    const clock = (): string => timestamp(now());
    const store = createTables(() => {});
    const record = store.repositories.add({
      owner: ORGANIZATION,
      name: "app",
      folder: "app",
      formerNames: [],
      private: false,
      installed: true,
      defaultBranch: "main",
      allows: {
        merge: methods.includes("merge"),
        squash: methods.includes("squash"),
        rebase: methods.includes("rebase"),
      },
      roles: {
        maintainer: "admin",
        reviewer: "write",
        reviewer2: "write",
        "agent[bot]": "write",
        "agent2[bot]": "write",
        "ci[bot]": "write",
      },
      createdAt: clock(),
    });
    this.repo = { record, git: this.git, fullName: "acme/app" };
    const onDelivery = (delivery: Delivery): void => {
      delivery.guid = `delivery-${this.world.webhooks.log.length}`;
      this.outbox.push(delivery);
      this.traffic.report({ kind: "webhook", event: delivery.event, payload: delivery.payload });
    };
    this.world = {
      api: `${WEB}/api/v3`,
      web: WEB,
      dataDir: "",
      credentials,
      limits,
      quirks: { ...DEFAULT_QUIRKS },
      latency: 0,
      store,
      repositories: new Map([[record.id, this.repo]]),
      rateLimits: new RateLimits(limits, clock),
      manifests: new Map(),
      mergeResults: new Map(),
      timestamp: clock,
      webhooks: new WebhookQueue({ secret: credentials.webhookSecret, limits, timestamp: clock, onDelivery }),
    };
    this.world.webhooks.hold();
  }

  /** The branches `main` and `dev` both start with these files. A queue merges by the first of the methods. */
  static async open(
    files: Record<string, string>,
    { methods, queue }: { methods: MergeMethod[]; queue: boolean },
    now: () => number,
  ): Promise<MemoryGitHub> {
    const github = new MemoryGitHub(methods, now);
    const { git, world, repo } = github;
    const author = signatureOf(world, MAINTAINER);
    const tree = await writeFiles(git, undefined, Object.entries(files));
    const root = git.writeCommit({ tree, parents: [], author, committer: author, message: "Start the project" });
    for (const branch of ["main", "dev"]) git.setRef(`refs/heads/${branch}`, root);
    if (queue) enableQueue(world, repo, "main", methods[0] as MergeMethod);
    await github.#protect(queue);
    return github;
  }

  /** The owner's fork, into which they have let the agent. */
  forkOf(owner: Account, hidden: boolean): Repository {
    const { store, repositories } = this.world;
    const existing = [...repositories.values()].find(({ record }) => record.owner === owner);
    if (existing) return existing;
    const { id: parent, ...fields } = this.repo.record;
    const roles = { [owner.login]: "admin", [AGENT.login]: "write" } as const;
    const own = { owner, folder: owner.login, parent, private: hidden, installed: false, roles };
    const record = store.repositories.add({ ...fields, ...own });
    const fork = { record, git: new MemoryGit(this.git), fullName: `${owner.login}/app` };
    fork.git.setRef("refs/heads/main", this.git.branch("main") as string);
    repositories.set(record.id, fork);
    return fork;
  }

  /** A request about the repository by a person or an agent. It throws an `HttpError` if GitHub refuses. */
  async call<T = { id: number; number: number }>(by: string, method: string, path: string, body?: object): Promise<T> {
    const url = `${this.world.api}/repos/acme/app${path}`;
    const reply = await this.answer(method, url, { authorization: `token ${by}` }, JSON.stringify(body));
    if (reply.status >= 400) throw new HttpError(reply.status, JSON.stringify(reply.body));
    return reply.body as T;
  }

  answer(method: string, url: string, headers: Record<string, string>, body = ""): Promise<Reply> {
    return answerApi(this.world, this.traffic, new URL(url), { method, headers }, body);
  }

  /** Has the deliveries API list these as failed. They must have been sent since the last call. */
  listAsFailed(lost: Delivery[]): void {
    this.world.webhooks.release(() => [], { traceless: (delivery) => !lost.includes(delivery) });
    this.world.webhooks.hold();
  }

  /** Adds the rulesets that `countersign protect` would. */
  async #protect(queue: boolean): Promise<void> {
    const rulesets = JSON.parse(JSON.stringify(this.world.store.rulesets.all()));
    const protection = {
      defaultBranch: "main",
      rulesets,
      queues: queue ? ["refs/heads/main"] : [],
      needsReview: false,
    };
    for (const ruleset of planRulesets({ include: [DEFAULT_BRANCH], exclude: [] }, protection, APP.id))
      await this.call(MAINTAINER.login, "POST", "/rulesets", ruleset);
  }
}
