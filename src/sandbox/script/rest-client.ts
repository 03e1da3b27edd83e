const PAGE_SIZE = 100;

export class RestError extends Error {
  constructor(
    request: string,
    readonly status: number,
    readonly reason: string,
  ) {
    super(`${request} was answered ${status}: ${reason}`);
  }
}

/** Calls one repository's REST routes with one user's token. Paths are relative to the repository's URL. */
export class RestClient {
  constructor(
    private readonly repositoryUrl: string,
    private readonly token: string,
  ) {}

  async request<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(this.repositoryUrl + path, {
      method,
      headers: { authorization: `token ${this.token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    const answer = text ? JSON.parse(text) : undefined;
    if (!response.ok) throw new RestError(`${method} ${path} as ${this.token}`, response.status, answer?.message);
    return answer;
  }

  /** Every page of a list. `key` names the list where the route wraps it in an object. */
  async list<T>(path: string, key?: string): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; ; page++) {
      const url = `${path}${path.includes("?") ? "&" : "?"}per_page=${PAGE_SIZE}&page=${page}`;
      const found = key
        ? (await this.request<Record<string, T[]>>("GET", url))[key]
        : await this.request<T[]>("GET", url);
      if (!found) throw new Error(`The answer to GET ${url} has no ${key}.`);
      items.push(...found);
      if (found.length < PAGE_SIZE) return items;
    }
  }
}
