import type { Status } from "../client/read-status.ts";

export function printStatus(status: Status, json = false): void {
  const { pull, state, verdict, reasons, next, lines, digest, revision, url } = status;
  const text = [
    `#${pull} ${state}${verdict ? `: ${verdict} (${reasons.join(", ")})` : ""}`,
    digest && `Digest ${digest}, revision ${revision}`,
    url,
    `Next: ${next}`,
    ...lines.map((line) => `  ${line}`),
  ];
  console.log(json ? JSON.stringify(status) : text.filter(Boolean).join("\n"));
}
