/** What GraphQL and webhooks show. Each question is about the App, so it is asked as the App where its key is at hand. */

import type { Client } from "../../client/connect.ts";
import { POLICY_PATH } from "../../core/policy/policy.ts";
import { BODY } from "../marks.ts";
import { Declined, queryRepository } from "../requests.ts";
import {
  type Answer,
  awaitWebhook,
  type Experiment,
  Inconclusive,
  type Lab,
  requireApp,
  settled,
  yesOrNo,
} from "./experiment.ts";

/** The most files of a commit that the App takes a push's webhook to list. */
const PUSHED_FILES = 299;
/** One more than REST lists. */
const HUGE_FILES = 3001;

export const editHistory: Experiment = {
  questions: ["Does an issue's userContentEdits hold each whole text, newest first?"],
  async *run(lab) {
    const { octokit, repository } = lab.scratch.client;
    const texts = ["- [ ] one\n- [ ] two", "- [x] one\n- [ ] two", "- [x] one\n- [x] two"] as const;
    const issue_number = await lab.scratch.openIssue("edits", texts[0]);
    for (const text of texts.slice(1)) await octokit.issues.update({ ...repository, issue_number, body: BODY + text });
    const read = await queryRepository<{
      issue: { userContentEdits: { nodes: ({ diff: string | null } | null)[] } | null };
    }>(await reader(lab), `issue(number: ${issue_number}) { userContentEdits(first: 100) { nodes { diff } } }`);
    const shown = read instanceof Declined ? [] : (read.issue.userContentEdits?.nodes ?? []).map((node) => node?.diff);
    const answer = told(
      read,
      shown.join("\0") ===
        texts
          .map((text) => BODY + text)
          .reverse()
          .join("\0"),
    );
    yield lab.app ? answer : settled(`${answer.text} That is as the admin: the App's key was not at hand.`);
  },
};

export const treePath: Experiment = {
  questions: ["Does GraphQL resolve TREE:PATH as it does COMMIT:PATH?"],
  async *run(lab) {
    const read = await queryRepository<Record<"byTree" | "byCommit", { oid: string } | null>>(
      await reader(lab),
      `byTree: object(expression: "${lab.start.tree}:.github") { oid } byCommit: object(expression: "${lab.start.sha}:.github") { oid }`,
    );
    yield told(read, !(read instanceof Declined) && read.byTree && read.byTree.oid === read.byCommit?.oid);
  },
};

export const hugePull: Experiment = {
  questions: ["Does GraphQL list the files of a pull request that changes 3,001?"],
  async *run(lab) {
    const { scratch, start } = lab;
    const head = await scratch.commit("many files", [start], await copies(lab, HUGE_FILES));
    const { number } = await scratch.openPull("many-files", head, await scratch.branch("many-files-base", start));
    const read = await queryRepository<{
      pullRequest: { files: { totalCount: number; nodes: object[] | null } | null };
    }>(await reader(lab), `pullRequest(number: ${number}) { files(first: 100) { totalCount nodes { path } } }`);
    const files = read instanceof Declined ? null : read.pullRequest.files;
    yield files?.nodes?.length ? settled(`Yes, and it counts ${files.totalCount}.`) : told(read, false);
  },
};

export const mergeMethods: Experiment = {
  questions: ["Can the App read rebaseMergeAllowed?"],
  async *run(lab) {
    const read = await queryRepository<{ rebaseMergeAllowed: boolean }>(
      await requireApp(lab).installed(),
      "rebaseMergeAllowed",
    );
    const isAllowed = lab.scratch.site.methods.includes("rebase");
    if (!(read instanceof Declined) && read.rebaseMergeAllowed === isAllowed) yield settled("Yes.");
    else yield { ...told(read, false), status: isAllowed || read instanceof Declined ? "unsafe" : "settled" };
  },
};

export const pushedFiles: Experiment = {
  questions: [`Does a push's webhook list every file of a commit that has ${PUSHED_FILES}?`],
  async *run(lab) {
    requireApp(lab);
    const head = await lab.scratch.commit("a push of many files", [lab.start], await copies(lab, PUSHED_FILES));
    await lab.scratch.branch("push", head);
    type Push = { after: string; commits: { id: string; added?: string[] }[] };
    const { commits } = await awaitWebhook<Push>(lab, "push", ({ after }) => after === head.sha);
    const listed = commits.find(({ id }) => id === head.sha)?.added?.length;
    if (listed === undefined) throw new Inconclusive("The webhook does not list the commit's files at all.");
    yield listed === PUSHED_FILES
      ? settled("Yes.")
      : { status: "unsafe", text: `No, only ${listed}. Turn rebase merges off.` };
  },
};

export const commentByApp: Experiment = {
  questions: ["Does a comment's webhook say that an app wrote it?"],
  async *run(lab) {
    const { octokit, repository } = await requireApp(lab).installed();
    const issue_number = await lab.scratch.openIssue("a comment", "For a comment by the App.");
    const { data } = await octokit.issues.createComment({ ...repository, issue_number, body: "A comment by the App." });
    type Commented = { comment: { id: number; performed_via_github_app?: object | null } };
    const { comment } = await awaitWebhook<Commented>(lab, "issue_comment", (one) => one.comment.id === data.id);
    yield settled(
      `${yesOrNo(comment.performed_via_github_app).text} That is of an app's own comment, not one for a user.`,
    );
  },
};

async function reader({ app, scratch }: Lab): Promise<Client> {
  return (await app?.installed()) ?? scratch.client;
}

function told(read: unknown, yes: unknown): Answer {
  return read instanceof Declined ? settled(`No: ${read.said}.`) : yesOrNo(yes);
}

/** So many files with the bytes of one that exists, so that GitHub has no blob to write. */
async function copies({ scratch }: Lab, count: number): Promise<Record<string, { sha: string }>> {
  const { data } = await scratch.client.octokit.repos.getContent({ ...scratch.client.repository, path: POLICY_PATH });
  const { sha } = data as { sha: string };
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`many/${index % 50}/${index}.txt`, { sha }]));
}
