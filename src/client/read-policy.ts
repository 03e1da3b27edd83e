import { z } from "zod";
import { findPolicy, type PolicyHolder } from "../changes/find-policy.ts";
import { objectId } from "../core/action/tree.ts";
import { GitHubError, UserError } from "../core/errors.ts";
import { SHARED_REPOSITORY } from "../core/github-site.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { readReport } from "../core/verdict/report.ts";
import { FLOOR_CHECK } from "../core/verdict/standing.ts";
import { Connection, RepositoryConnection } from "../github/connection.ts";
import { readBlob } from "../github/objects.ts";
import { isGuarded } from "../github/protection.ts";
import { POLICY_SOURCE, policySource } from "../github/repository.ts";
import { nodes, text } from "../github/shapes.ts";
import { explain, plainOctokit, type Target } from "./connect.ts";
import { InvalidPolicy, UnseenPolicy } from "./errors.ts";

const TEXT = `hintFile: object(expression: "HEAD:${POLICY_PATH}") { ... on Blob { text } }`;

/** The App says at each new tip that there is a floor. Until it has, an earlier commit's word holds. */
const FLOOR = `hintFloor: object(expression: "HEAD") { ... on Commit { history(first: 25) { nodes {
  checkSuites(first: 3, filterBy: { appId: $app }) { nodes {
    checkRuns(first: 1, filterBy: { checkName: "${FLOOR_CHECK}", checkType: LATEST }) { nodes { summary } }
  } }
} } } }`;

const QUERY = `query($owner: String!, $repo: String!, $app: Int!) {
  repository(owner: $owner, name: $repo) {
    databaseId ${POLICY_SOURCE.fields} ${TEXT} ${FLOOR}
  }
  hintShared: repository(owner: $owner, name: "${SHARED_REPOSITORY}") { ${TEXT} }
  ${POLICY_SOURCE.roots}
}`;

const { maybeShared, ...own } = POLICY_SOURCE.shape;
const hintFile = z.object({ text: z.string().nullish() }).nullable();
const suite = z.object({ checkRuns: nodes(z.object({ summary: text })).nullable() });
const hintFloor = z
  .object({ history: nodes(z.object({ checkSuites: nodes(suite).nullable() })) })
  .nullable()
  .transform((tip): boolean => {
    const suites = tip?.history.flatMap(({ checkSuites }) => checkSuites ?? []) ?? [];
    const [newest] = suites.flatMap(({ checkRuns }) => checkRuns ?? []);
    return readReport(newest?.summary ?? "")?.floored === true;
  });
const reply = z.object({
  repository: z.object({ ...own, databaseId: z.number(), hintFile, hintFloor }),
  hintShared: z.object({ hintFile }).nullable(),
  maybeShared,
});

/** The policy in force. It takes one request. */
export async function readPolicy(target: Target, signal?: AbortSignal): Promise<Policy> {
  const { owner, repo: name } = target.repository;
  const octokit = plainOctokit(target, signal);
  try {
    const { repository, hintShared, maybeShared } = await new Connection(octokit).graphql(
      QUERY,
      { ...target.repository, app: target.appId },
      reply,
    );
    const github = new RepositoryConnection(octokit, { id: repository.databaseId, installation: 0, owner, name });
    const holder = holderOf(
      github,
      [repository, hintShared].map((one) => Buffer.from(one?.hintFile?.text ?? "")),
    );
    const { parsed, origin, follows, required } = await findPolicy(
      holder,
      target.appId,
      policySource({ ...repository, maybeShared }),
      { floored: repository.hintFloor },
    );
    if (origin === "defaults" && !maybeShared) {
      throw new UnseenPolicy(
        `${owner}/${name} has no ${POLICY_PATH}, and this token sees no ${owner}/${SHARED_REPOSITORY}, which could hold its policy. ` +
          "Add that file to the default branch, or use a token that can read both repositories.",
      );
    }
    if ((follows || required) && !maybeShared) {
      throw new UnseenPolicy(
        `${required ? `${owner}/${name} is under its organization's required policy` : `The policy of ${owner}/${name} extends its organization's`}, and this token sees no ${owner}/${SHARED_REPOSITORY}. ` +
          "Use a token that can read both repositories.",
      );
    }
    if ("policy" in parsed) return parsed.policy;
    const file = `${owner}/${origin === "organization" ? SHARED_REPOSITORY : name}/${POLICY_PATH}`;
    throw new InvalidPolicy(file, parsed.problems);
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof GitHubError)) throw error;
    if (error.status !== 404) throw explain(error);
    throw new UserError(`This token finds no repository ${owner}/${name}. Check the name and the token.`);
  }
}

/** `known` came with the first answer, and a text is believed only if it has the blob's id. */
function holderOf(github: RepositoryConnection, known: Buffer[]): PolicyHolder {
  return {
    repository: github.repository,
    readBlob: async (id, maxBytes) =>
      known.find((text) => objectId("blob", text) === id) ?? readBlob(github, id, maxBytes),
    isGuarded: (guard, appId) => isGuarded(github, guard, appId),
    sibling: (id, name) => holderOf(github.beside(id, name), known),
  };
}
