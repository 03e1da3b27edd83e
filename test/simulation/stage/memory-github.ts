import { MAINTAINER, ORGANIZATION } from "../../../src/sandbox/accounts.ts";
import { writeFiles } from "../../../src/sandbox/git/write-files.ts";
import { GITHUB_LIMITS } from "../../../src/sandbox/limits.ts";
import { signatureOf } from "../../../src/sandbox/model/signature-of.ts";
import { enableQueue } from "../../../src/sandbox/queue/merge-queue.ts";
import { DEFAULT_QUIRKS } from "../../../src/sandbox/quirks.ts";
import { RateLimits } from "../../../src/sandbox/rate-limits.ts";
import type { Reply } from "../../../src/sandbox/rest/call.ts";
import { saveRuleset } from "../../../src/sandbox/rules/save-ruleset.ts";
import { gateRuleset } from "../../../src/sandbox/rules/stock-rulesets.ts";
import { answerApi } from "../../../src/sandbox/server/serve-api.ts";
import { Traffic } from "../../../src/sandbox/server/traffic.ts";
import { createTables } from "../../../src/sandbox/store/open-store.ts";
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

  private constructor(now: () => number) {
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
      allows: { merge: true, squash: true, rebase: false },
      roles: {
        maintainer: "admin",
        reviewer: "write",
        reviewer2: "write",
        "agent[bot]": "write",
        "agent2[bot]": "write",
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

  /** The branches `main`, which has a merge queue, and `dev` both start with these files. */
  static async open(files: Record<string, string>, now: () => number): Promise<MemoryGitHub> {
    const github = new MemoryGitHub(now);
    const { git, world } = github;
    const author = signatureOf(world, MAINTAINER);
    const tree = await writeFiles(git, undefined, Object.entries(files));
    const root = git.writeCommit({ tree, parents: [], author, committer: author, message: "Start the project" });
    for (const branch of ["main", "dev"]) git.setRef(`refs/heads/${branch}`, root);
    saveRuleset(world, github.repo, gateRuleset());
    enableQueue(world, github.repo, "main", "merge");
    return github;
  }

  answer(method: string, url: string, headers: Record<string, string>, body = ""): Promise<Reply> {
    return answerApi(this.world, this.traffic, new URL(url), { method, headers }, body);
  }

  /** Has the deliveries API list these as failed. They must have been sent since the last call. */
  listAsFailed(lost: Delivery[]): void {
    this.world.webhooks.release(() => [], { traceless: (delivery) => !lost.includes(delivery) });
    this.world.webhooks.hold();
  }
}
