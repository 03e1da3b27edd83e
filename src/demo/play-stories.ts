import type { Cast } from "../sandbox/script/create-cast.ts";
import { Narrator, paint, type Story } from "./narrator.ts";
import { exactBytes } from "./stories/exact-bytes.ts";
import { overreach } from "./stories/overreach.ts";
import { stagingNotProd } from "./stories/staging-not-prod.ts";

const STORIES: Story[] = [exactBytes, overreach, stagingNotProd];

export async function playStories(cast: Cast, ending: Story, print: (line: string) => void): Promise<void> {
  print("This is the real App, running against a local stand-in for GitHub.");
  for (const { title, play } of [...STORIES, ending]) {
    print(`\n${paint("bold", title)}`);
    await play(cast, new Narrator(print));
  }
  print("\nTo play the parts yourself in a browser, run: countersign sandbox");
}
