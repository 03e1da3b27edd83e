import { pullRequestId } from "../../core/thread/state.ts";
import { Label } from "../../core/verdict/standing.ts";
import type { Commit, Ports } from "../ports.ts";

/** The only reader and writer of labels. It is a job of its own, so that nothing waits for it or fails with it. */
export async function publishLabels(ports: Ports, { number }: { number: number }): Promise<Commit> {
  const { state, github, repository } = ports;
  const standings = await state.liveStandings(pullRequestId(repository, number));
  const wanted = standings.find(({ standing }) => standing.label)?.standing.label;
  const found = await github.readLabels(number);
  if (found === null) return [];
  const write = (request: () => Promise<void>): Promise<void> => ports.paced({ need: "comment", write: true }, request);
  for (const label of Label.options) {
    // GitHub ignores letter case, and keeps the spelling of whoever created the label.
    const name = found.find((one) => one.toLowerCase() === label);
    if (label === wanted && !name) await write(() => github.addLabel(number, label));
    if (label !== wanted && name) await write(() => github.removeLabel(number, name));
  }
  return [];
}
