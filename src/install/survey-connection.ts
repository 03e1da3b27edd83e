import { z } from "zod";
import { isShared } from "../changes/find-policy.ts";
import { GitHubError } from "../core/errors.ts";
import type { Repository } from "../core/repository.ts";
import { type Connection, expectShape, type Reply, RepositoryConnection } from "../github/connection.ts";
import type { Pace } from "./pace.ts";

type Answers = Map<string, Promise<unknown>>;

/** One token's look at an organization. */
export interface Survey {
  octokit: ConstructorParameters<typeof Connection>[0];
  pace: Pace;
  /** What is the same for every repository: accounts, teams, rulesets, and the repository with the shared policy. */
  common: Answers;
}

/** A connection that asks nothing twice, and waits out a rate limit. */
export class SurveyConnection extends RepositoryConnection {
  readonly #own: Answers;

  constructor(
    private readonly survey: Survey,
    repository: Repository,
  ) {
    super(survey.octokit, repository, survey.pace);
    this.#own = isShared(repository) ? survey.common : new Map();
  }

  override beside(id: number, name: string): RepositoryConnection {
    return new SurveyConnection(this.survey, { ...this.repository, id, name });
  }

  override async send<T>(route: string, parameters: object, schema: z.ZodType<T>): Promise<Reply<T>> {
    if (!route.startsWith("GET ")) return this.survey.pace.patiently(() => super.send(route, parameters, schema));
    // A ruleset's id names it in every repository to which it applies.
    const answers = route.includes("{repo}") && !route.endsWith("{ruleset_id}") ? this.#own : this.survey.common;
    const reply = await this.#once(answers, [route, parameters], () => super.send(route, parameters, z.unknown()));
    return { ...reply, data: expectShape(schema, reply.data, route) };
  }

  override async graphql<T>(query: string, variables: object, schema: z.ZodType<T>): Promise<T> {
    const data = await this.#once(this.#own, [query, variables], () => super.graphql(query, variables, z.unknown()));
    return expectShape(schema, data, "a GraphQL query");
  }

  #once<T>(answers: Answers, question: unknown[], ask: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(question);
    if (!answers.has(key)) {
      const answer = this.survey.pace.patiently(ask).catch((error: unknown) => {
        // One request that fails must not fail every repository.
        if (!(error instanceof GitHubError && error.status === 404)) answers.delete(key);
        throw error;
      });
      answers.set(key, answer);
    }
    return answers.get(key) as Promise<T>;
  }
}
