import { createRemoteJWKSet, errors, jwtVerify } from "jose";
import { z } from "zod";
import { Oid } from "../core/ids.ts";

const id = z
  .string()
  .regex(/^\d{1,15}$/)
  .transform(Number);

const Claims = z.object({
  jti: z.string(),
  exp: z.number(),
  repository: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
  repository_id: id,
  run_id: id,
  run_attempt: id,
  event_name: z.string(),
  sha: Oid,
  ref: z.string(),
  workflow_ref: z.string(),
  workflow_sha: Oid,
});
export type Claims = z.output<typeof Claims>;

/** Clocks differ a little. A used token is remembered for at least this long after it expires. */
export const TOLERANCE_SECONDS = 30;

export type TokenReader = (token: string, now: number) => Promise<Claims | { problem: string }>;

/** Verifies a run's OIDC token: signature, issuer, audience and expiry. Throws if GitHub's keys cannot be had. */
export function gateTokenReader(baseUrl: string, audience: string): TokenReader {
  const { origin } = new URL(baseUrl);
  const issuer =
    origin === "https://api.github.com" ? "https://token.actions.githubusercontent.com" : `${origin}/_services/token`;
  const keys = createRemoteJWKSet(new URL(`${issuer}/.well-known/jwks`));
  return async (token, now) => {
    try {
      const options = {
        issuer,
        audience,
        algorithms: ["RS256"],
        currentDate: new Date(now),
        clockTolerance: TOLERANCE_SECONDS,
      };
      return (
        Claims.safeParse((await jwtVerify(token, keys, options)).payload).data ?? {
          problem: "it lacks the claims of a workflow run",
        }
      );
    } catch (error) {
      if (error instanceof errors.JWTExpired) return { problem: "it has expired" };
      if (error instanceof errors.JWTClaimValidationFailed) {
        return {
          problem:
            error.claim === "aud"
              ? `its audience is not ${audience}`
              : `its ${error.claim} claim is not the one expected`,
        };
      }
      const forged = [
        errors.JWSInvalid,
        errors.JWTInvalid,
        errors.JWSSignatureVerificationFailed,
        errors.JWKSNoMatchingKey,
        errors.JOSEAlgNotAllowed,
      ];
      if (forged.some((kind) => error instanceof kind)) return { problem: "GitHub did not sign it" };
      throw error;
    }
  };
}
