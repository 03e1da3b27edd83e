import { createHmac, randomUUID, sign } from "node:crypto";
import { isProtected } from "../rules/branch-rules.ts";
import type { JobRecord } from "../store/records.ts";
import type { World } from "../world.ts";
import { loadIssuerKey } from "./load-issuer-key.ts";
import { type Run, refOfRun } from "./runs.ts";

export const ISSUER_PATH = "/_services/token";

export interface IdTokenOptions {
  audience?: string;
  /** These replace the true claims. One that is `undefined` is left out. */
  claims?: Record<string, unknown>;
  /** Signs with a key that the issuer does not publish. */
  forged?: boolean;
}

export function issuerOf(world: World): string {
  return world.web + ISSUER_PATH;
}

export function requestTokenOf(world: World, job: JobRecord): string {
  return createHmac("sha256", world.credentials.tokenSecret).update(`job ${job.id}`).digest("hex");
}

export function mintIdToken(world: World, run: Run, job: JobRecord, options: IdTokenOptions): string {
  const { key, jwk } = loadIssuerKey(world.dataDir);
  const now = Date.parse(world.timestamp()) / 1000;
  const claims = idTokenClaims(world, run, job);
  const payload = {
    ...claims,
    jti: randomUUID(),
    iss: issuerOf(world),
    aud: options.audience || `${world.web}/${claims.repository_owner}`,
    iat: now,
    nbf: now - 600,
    exp: now + 300,
    ...options.claims,
  };
  const signed = [{ typ: "JWT", alg: "RS256", kid: jwk.kid }, payload]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const signature = sign("sha256", Buffer.from(signed), options.forged ? world.credentials.privateKey : key);
  return `${signed}.${signature.toString("base64url")}`;
}

export function idTokenClaims(world: World, { repo, record, attempt }: Run, job: JobRecord): Record<string, string> {
  const workflowRef = `${repo.fullName}/${record.workflow.path}@${record.ref}`;
  const context = job.environment ? `environment:${job.environment.replaceAll(":", "%3A")}` : `ref:${record.ref}`;
  return {
    sub: `repo:${repo.fullName}:${context}`,
    repository: repo.fullName,
    repository_id: String(repo.record.id),
    repository_owner: repo.record.owner.login,
    repository_owner_id: String(repo.record.owner.id),
    repository_visibility: repo.record.private ? "private" : "public",
    run_id: String(record.id),
    run_number: String(record.number),
    run_attempt: String(attempt.number),
    check_run_id: String(job.id),
    sha: record.commit.oid,
    ref: record.ref,
    ref_type: refOfRun(record).type,
    ref_protected: String(isProtected(world, repo, record.ref)),
    head_ref: "",
    base_ref: "",
    event_name: record.event ?? "workflow_dispatch",
    // On a re-run this is still whoever dispatched the run.
    actor: record.actor.login,
    actor_id: String(record.actor.id),
    workflow: record.workflow.name,
    workflow_ref: workflowRef,
    workflow_sha: record.commit.oid,
    job_workflow_ref: workflowRef,
    job_workflow_sha: record.commit.oid,
    runner_environment: "github-hosted",
    ...(job.environment && { environment: job.environment }),
  };
}
