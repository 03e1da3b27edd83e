import { digest } from "../../core/digest.ts";
import { readAction } from "../../git/read-action.ts";

export async function printDigest(
  base: string,
  head: string,
  options: { target?: string; json?: boolean },
): Promise<void> {
  const action = await readAction(process.cwd(), base, head, options.target);
  console.log(options.json ? JSON.stringify({ digest: digest(action), action }) : digest(action));
}
