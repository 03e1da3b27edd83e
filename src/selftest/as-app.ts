import { createAppAuth } from "@octokit/auth-app";
import type { Client, Target } from "../client/connect.ts";
import { UserError } from "../core/errors.ts";
import { connectPatiently, Declined, orDeclined, type Waiting } from "./requests.ts";

/** A webhook is looked for just after it was caused, so it is among the newest. */
const DELIVERY_PAGES = 3;

/** GitHub as the App sees it. Only the App can write a check run, or read the webhooks that it was sent. */
export class AsApp {
  /** By delivery, so that a wait reads each only once. */
  readonly #payloads = new Map<string, unknown>();

  private constructor(
    private readonly target: Target,
    private readonly privateKey: string,
    private readonly waiting: Waiting,
    private installation = 0,
  ) {}

  /** Refuses a repository on which the App is not installed. Nothing is written. */
  static async on(target: Target, privateKey: string, waiting: Waiting): Promise<AsApp> {
    const app = new AsApp(target, privateKey, waiting);
    const { appId, repository } = target;
    const { octokit } = await app.itself();
    if ((await orDeclined([401, 404], octokit.apps.getAuthenticated())) instanceof Declined) {
      throw new UserError(
        `GitHub does not accept this private key for App ${appId}. Check APP_ID, the key and this computer's clock.`,
      );
    }
    const found = await orDeclined([404], octokit.apps.getRepoInstallation(repository));
    if (found instanceof Declined || found.data.suspended_at) {
      const state = found instanceof Declined ? "not installed" : "suspended";
      throw new UserError(
        `App ${appId} is ${state} on ${repository.owner}/${repository.repo}. Mend that in the account's settings, under GitHub Apps.`,
      );
    }
    app.installation = found.data.id;
    return app;
  }

  /** With a token that can reach the scratch repository alone. */
  async installed(): Promise<Client> {
    const scope = { installation_id: this.installation, repositories: [this.target.repository.repo] };
    const { data } = await (await this.itself()).octokit.apps.createInstallationAccessToken(scope);
    return connectPatiently({ ...this.target, token: data.token }, this.waiting);
  }

  /** The first of the repository's recent webhooks of this event that `matches`. */
  async findWebhook<Payload>(
    repositoryId: number,
    event: string,
    matches: (payload: Payload) => boolean,
  ): Promise<Payload | null> {
    const { octokit } = await this.itself();
    let pages = 0;
    for await (const { data } of octokit.paginate.iterator(octokit.apps.listWebhookDeliveries, { per_page: 100 })) {
      for (const { id } of data.filter((one) => one.repository_id === repositoryId && one.event === event)) {
        const payload = (this.#payloads.get(String(id)) ??
          (await octokit.apps.getWebhookDelivery({ delivery_id: id })).data.request.payload) as Payload | null;
        this.#payloads.set(String(id), payload);
        if (payload && matches(payload)) return payload;
      }
      if (++pages === DELIVERY_PAGES) break;
    }
    return null;
  }

  /** A JSON web token lasts ten minutes, so each use has a new one. */
  private async itself(): Promise<Client> {
    const { token } = await createAppAuth({ appId: this.target.appId, privateKey: this.privateKey })({ type: "app" });
    return connectPatiently({ ...this.target, token }, this.waiting);
  }
}
