/** `must` implies `may`. Where they differ, the answer depends on what the App got to see. */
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
