import type { Cast } from "../sandbox/script/create-cast.ts";
import type { Narrator } from "./narrator.ts";

export interface Story {
  title: string;
  play(cast: Cast, tell: Narrator): Promise<void>;
}
