import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { PAGE_INFO, type Page, page } from "./shapes.ts";

const pull = z.object({ number: z.number(), headRefOid: Oid });

/** Each open pull request's head, by its number. */
export async function readOpenHeads(github: RepositoryConnection): Promise<Map<number, Oid>> {
  const heads = new Map<number, Oid>();
  let after: string | null = null;
  do {
    const { pullRequests }: { pullRequests: Page<z.output<typeof pull>> } = await github.query(
      `pullRequests(states: [OPEN], first: 100, after: $after) { ${PAGE_INFO} nodes { number headRefOid } }`,
      { "after: String": after },
      z.object({ pullRequests: page(pull) }),
    );
    for (const { number, headRefOid } of pullRequests.nodes) heads.set(number, headRefOid);
    after = pullRequests.next;
  } while (after !== null);
  return heads;
}
