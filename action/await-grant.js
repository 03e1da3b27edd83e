/** @typedef {import("./ask-gate.js").Answer} Answer */

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const LONGEST_PAUSE = 5 * SECOND;
/** However short the wait, the App gets this long to say what there is to approve. */
const FIRST_ANSWER = MINUTE;

/**
 * @typedef {object} Surroundings
 * @property {(wait: number) => Promise<Answer>} ask
 * @property {(text: string) => void} say
 * @property {() => number} now
 * @property {(milliseconds: number) => Promise<unknown>} sleep
 */

/**
 * Returns only on a yes.
 * @param {number} waitSeconds
 * @param {Surroundings} surroundings
 * @returns {Promise<Answer>}
 */
export async function awaitGrant(waitSeconds, { ask, say, now, sleep }) {
  const start = now();
  const deadline = start + waitSeconds * SECOND;
  let said = { text: "", at: start };
  /** @type {Answer | undefined} */
  let offer;
  for (let pause = 200; ; pause = Math.min(pause * 1.3, LONGEST_PAUSE)) {
    const left = Math.max(0, deadline - now());
    const answer = await ask(Math.ceil(left / SECOND));
    if (answer.status === "refused") throw new Error(describe(answer));
    if (answer.status === "granted") {
      say(describe(answer));
      return answer;
    }
    if (answer.lines.length > 0) offer = answer;
    if (left === 0 && (offer || now() - start >= FIRST_ANSWER)) throw new Error(giveUp(answer, offer));

    const text = describe(answer);
    if (text !== said.text || now() - said.at >= MINUTE) {
      say(text === said.text ? `Still waiting, for up to ${Math.ceil(left / MINUTE)} more minutes.` : text);
      said = { text, at: now() };
    }
    await sleep(Math.min(pause, left || pause));
  }
}

/**
 * @param {Answer} last
 * @param {Answer | undefined} offer
 * @returns {string}
 */
function giveUp(last, offer) {
  if (!offer) return `The time is up, and the gate stays shut. ${describe(last)}`;
  return `This run is not approved yet. Once it is, run it again.\n${describe(offer)}`;
}

/**
 * @param {Answer} answer
 * @returns {string}
 */
function describe({ message, url, lines }) {
  if (lines.length === 0) return [message, url].filter(Boolean).join("\n");
  return [message, `To approve, comment${url ? ` on ${url}` : ""} with:`, ...lines].join("\n");
}
