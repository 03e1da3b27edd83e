import { type Html, html } from "../../core/html.ts";
import type { Account } from "../accounts.ts";
import { numbersClosedBy, pullsOf } from "../model/threads.ts";
import { nodeId } from "../payloads/node-id.ts";
import { threadPath } from "../payloads/urls.ts";
import {
  type CommentRecord,
  type EventRecord,
  type IssueRecord,
  isPull,
  type PullRecord,
  type ReactionRecord,
  type ReviewRecord,
} from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { commitLink } from "./page.ts";
import { renderMarkdown } from "./render-markdown.ts";

const EMOJI: Record<ReactionRecord["content"], string> = {
  "+1": "👍",
  "-1": "👎",
  laugh: "😄",
  confused: "😕",
  heart: "❤️",
  hooray: "🎉",
  rocket: "🚀",
  eyes: "👀",
};

const VERBS = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "requested changes",
  COMMENTED: "reviewed",
  DISMISSED: "left a review that was dismissed",
};

const DEEDS: Record<string, string> = {
  closed: "closed this",
  reopened: "reopened this",
  merged: "merged this as",
  labeled: "added the label",
  unlabeled: "removed the label",
  renamed: "changed the title to",
  head_ref_force_pushed: "force-pushed",
  base_ref_changed: "changed the base branch",
  comment_deleted: "deleted a comment",
  review_dismissed: "dismissed a review",
  convert_to_draft: "made this a draft",
  ready_for_review: "marked this ready for review",
};

interface Entry {
  at: string;
  view: Html;
}

export function conversationView(world: World, repo: Repository, issue: IssueRecord): Html {
  const { comments, reviews, events } = world.store;
  // GitHub records a merge as a closing too, by whoever moved the branch.
  const closedByMerge = isPull(issue) && issue.merge && events.of(issue.id).findLast(({ event }) => event === "closed");
  const entries = [
    post(world, "Issue", "opened this", issue),
    ...(isPull(issue) ? pushes(world, repo, issue) : claims(world, repo, issue)),
    ...events.of(issue.id).flatMap((event) => (event === closedByMerge ? [] : eventEntry(repo, event))),
    // Within a second a comment comes last, since the App's follow at once on what they answer.
    ...reviews.of(issue.id).map((review) => post(world, "PullRequestReview", VERBS[review.state], review)),
    ...comments.of(issue.id).map((comment) => post(world, "IssueComment", "commented", comment)),
  ];
  const views = entries.sort((a, b) => a.at.localeCompare(b.at)).map(({ view }) => view);
  return html`<section id="conversation"><h2>Conversation</h2>${views}</section>`;
}

/** Who merged or closed it, if anyone has. */
export function endingOf(world: World, issue: IssueRecord): Html | undefined {
  if (isPull(issue) && issue.merge) return html`Merged by <b>${issue.merge.by.login}</b>.`;
  const closing = world.store.events.of(issue.id).findLast(({ event }) => event === "closed");
  return issue.state === "closed" && closing ? html`Closed by <b>${closing.actor.login}</b>.` : undefined;
}

function post(world: World, type: string, verb: string, record: IssueRecord | CommentRecord | ReviewRecord): Entry {
  const reactions = world.store.reactions
    .of(nodeId(type, record.id))
    .map(({ content, user }) => html`<span class="reaction">${EMOJI[content]} <small>${user.login}</small></span>`);
  const view = html`<article class="box" id="${type.toLowerCase()}-${record.id}">
<header><b>${record.author.login}</b> ${verb}
<small>${record.createdAt.replace("T", " ").replace("Z", " UTC")}${record.edit && `, edited by ${record.edit.by.login}`}</small></header>
<div class="markdown">${renderMarkdown(record.body || "*No description.*")}</div>
${reactions.length > 0 && html`<footer>${reactions}</footer>`}</article>`;
  return { at: record.createdAt, view };
}

function deed(at: string, actor: Account, words: Html): Entry {
  return { at, view: html`<p class="event"><b>${actor.login}</b> ${words}</p>` };
}

function eventEntry(repo: Repository, { createdAt, actor, event, label, rename, commit }: EventRecord): Entry {
  const name = label ?? rename?.to;
  const object = commit ? commitLink(repo, commit) : name && html`<code>${name}</code>`;
  return deed(createdAt, actor, html`${DEEDS[event] ?? `· ${event.replaceAll("_", " ")}`} ${object}`);
}

function pushes(world: World, repo: Repository, pull: PullRecord): Entry[] {
  return world.store.activity
    .of(pull.fork ?? pull.repository)
    .filter(({ ref, type }) => type === "push" && ref === `refs/heads/${pull.head.ref}`)
    .filter(({ timestamp }) => timestamp >= pull.createdAt && timestamp <= (pull.closedAt ?? timestamp))
    .map(({ timestamp, actor, after }) => deed(timestamp, actor, html`pushed ${commitLink(repo, after)}`));
}

function claims(world: World, repo: Repository, issue: IssueRecord): Entry[] {
  return pullsOf(world, repo)
    .filter((pull) => numbersClosedBy(pull).includes(issue.number))
    .map((pull) => {
      const link = html`<a href="${threadPath(repo, pull)}">#${pull.number} ${pull.title}</a>`;
      return deed(pull.createdAt, pull.author, html`claimed this in ${link}`);
    });
}
