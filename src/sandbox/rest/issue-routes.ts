import { z } from "zod";
import { found } from "../http-error.ts";
import { setLabels } from "../model/labels.ts";
import { hasThreadRole } from "../model/permissions.ts";
import { openIssue } from "../model/threads.ts";
import { updateThread } from "../model/update-thread.ts";
import { issuePayload, labelPayload } from "../payloads/issue-payload.ts";
import type { IssueRecord } from "../store/records.ts";
import type { Call, Reply, Routes } from "./call.ts";
import { listReply } from "./paginate.ts";

const Names = z.array(
  z.union([z.string().min(1), z.object({ name: z.string().min(1) }).transform(({ name }) => name)]),
);
const Labels = z.union([Names, z.object({ labels: Names }).transform(({ labels }) => labels)]);
const NewIssue = z.object({ title: z.string().min(1), body: z.string().nullish(), labels: Names.optional() });
const Update = NewIssue.extend({
  state: z.enum(["open", "closed"]),
  state_reason: z.enum(["completed", "not_planned", "duplicate", "reopened"]).nullable(),
}).partial();

export const issueRoutes: Routes = {
  "GET /repos/:owner/:repo/issues": (call) => {
    const { world, repo } = call;
    const labels = call.query("labels")?.split(",") ?? [];
    const since = Date.parse(call.query("since") ?? "") || 0;
    const creator = call.query("creator")?.toLowerCase();
    const issues = world.store.issues
      .of(repo.record.id)
      .filter((issue) => Date.parse(issue.updatedAt) >= since)
      .filter((issue) => !creator || issue.author.login.toLowerCase() === creator)
      .filter((issue) => labels.every((name) => issue.labels.some((label) => label.name === name)));
    return listReply(call, listThreads(call, issues), (issue) => issuePayload(world, repo, issue));
  },

  "POST /repos/:owner/:repo/issues": async (call) => {
    const { world, repo, actor } = call;
    const fields = call.body(NewIssue);
    const issue = await openIssue(world, repo, call.caller, fields);
    if (fields.labels && hasThreadRole(repo, actor, "triage"))
      await setLabels(world, repo, actor, issue, fields.labels);
    return { status: 201, body: issuePayload(world, repo, issue) };
  },

  "GET /repos/:owner/:repo/issues/:number": ({ world, repo, issue }) => ({
    status: 200,
    body: issuePayload(world, repo, issue),
  }),

  "PATCH /repos/:owner/:repo/issues/:number": async (call) => {
    const { world, repo, actor, issue } = call;
    const update = call.body(Update);
    await updateThread(world, repo, actor, issue, update);
    if (update.labels && hasThreadRole(repo, actor, "triage"))
      await setLabels(world, repo, actor, issue, update.labels);
    return { status: 200, body: issuePayload(world, repo, issue) };
  },

  "GET /repos/:owner/:repo/issues/:number/labels": (call) =>
    listReply(call, call.issue.labels, (label) => labelPayload(call.world, call.repo, label)),

  "POST /repos/:owner/:repo/issues/:number/labels": (call) =>
    relabel(call, [...labelNames(call), ...call.body(Labels)]),

  "PUT /repos/:owner/:repo/issues/:number/labels": (call) => relabel(call, call.body(Labels)),

  "DELETE /repos/:owner/:repo/issues/:number/labels/:name": (call) => {
    const names = labelNames(call);
    const removed = found(names.find((name) => name.toLowerCase() === call.param("name").toLowerCase()));
    return relabel(call, names.toSpliced(names.indexOf(removed), 1));
  },
};

function labelNames({ issue }: Call): string[] {
  return issue.labels.map((label) => label.name);
}

async function relabel({ world, repo, actor, issue }: Call, names: string[]): Promise<Reply> {
  await setLabels(world, repo, actor, issue, names);
  return { status: 200, body: issue.labels.map((label) => labelPayload(world, repo, label)) };
}

/** Applies the `state`, `sort` and `direction` parameters that the issue and pull request lists share. */
export function listThreads<T extends IssueRecord>(call: Call, threads: T[]): T[] {
  const state = call.query("state") ?? "open";
  const listed = threads.filter((thread) => state === "all" || thread.state === state);
  if (call.query("sort") === "updated") listed.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  return call.query("direction") === "asc" ? listed : listed.reverse();
}
