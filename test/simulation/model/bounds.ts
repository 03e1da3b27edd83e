/**
 * `must` implies `may`. Where they differ, the answer mostly depends on what the App got to see between two settlings:
 *
 * - Something changed and changed back, and the App reads live state.
 * - A command was followed by a change of the digest, the contract, a permission or the thread's state.
 * - A webhook vanished, and nothing else tells of its edit, deletion, press or return to an earlier head.
 * - A publication went unanswered, so the App does not know whether its line was shown.
 * - Two acts share a second, or one is a press, which has no time.
 *
 * The model also leaves open what it does not work out: whether a push other than Update branch is a clean rebase, how
 * a rebase merge orders or drops commits, `/complete` under an obligation, and an `/allow` that is given twice.
 * `landed` and `way-out` still hold there.
 */
export interface Bounds {
  may: boolean;
  must: boolean;
}

export function known(answer: boolean): Bounds {
  return { may: answer, must: answer };
}

export function either(): Bounds {
  return { may: true, must: false };
}

export function not({ may, must }: Bounds): Bounds {
  return { may: !must, must: !may };
}

export function all(...parts: Bounds[]): Bounds {
  return { may: parts.every(({ may }) => may), must: parts.every(({ must }) => must) };
}

export function any(...parts: Bounds[]): Bounds {
  return { may: parts.some(({ may }) => may), must: parts.some(({ must }) => must) };
}

/** One of these is the answer, and nothing says which. */
export function oneOf(parts: Bounds[]): Bounds {
  return { may: any(...parts).may, must: all(...parts).must };
}

/** Casts doubt on each. The returned function makes them false. */
export function doubt(parts: Bounds[]): () => void {
  for (const part of parts) part.must = false;
  return () => {
    for (const part of parts) Object.assign(part, known(false));
  };
}

/** Makes each possible. The returned function makes them true. */
export function suspect(parts: Bounds[]): () => void {
  for (const part of parts) part.may = true;
  return () => {
    for (const part of parts) Object.assign(part, known(true));
  };
}
