import type { World } from "../world.ts";
import { QueryError } from "./query-error.ts";

export const PAGE = "first: Int, after: String, last: Int, before: String";

export interface PageArguments {
  first?: number | null;
  last?: number | null;
  after?: string | null;
  before?: string | null;
}

/** Pages `items`. A cursor holds the item's id where it has one, so it outlives the deletion of earlier items. */
export function connection<T>(
  world: World,
  page: PageArguments,
  items: T[],
  node: (item: T) => unknown,
  edge?: (item: T) => object,
): object {
  const { first, last, after, before } = page;
  const size = first ?? last ?? undefined;
  if (size === undefined) {
    // A query may ask for the count alone.
    const error = new QueryError("MISSING_PAGINATION_BOUNDARIES", "A connection needs `first` or `last`.");
    return { totalCount: items.length, nodes: error, edges: error, pageInfo: error };
  }
  if (typeof first === typeof last) throw new QueryError("INVALID_PAGINATION", "Pass `first` or `last`, not both.");
  if (size < 0 || size > 100)
    throw new QueryError("EXCESSIVE_PAGINATION", `A page holds 0 to 100 records, not ${size}.`);
  const all = items.map((item, index) => ({ item, position: (item as { id?: number }).id ?? index }));
  const [from, to] = [after ? positionOf(after) : -1, before ? positionOf(before) : Number.POSITIVE_INFINITY];
  const range = all.filter(({ position }) => position > from && position < to);
  const count = Math.min(size, world.limits.pageSize, range.length);
  const shown = size === first ? range.slice(0, count) : range.slice(range.length - count);
  const [start, end] = [shown[0], shown.at(-1)];
  return {
    totalCount: items.length,
    nodes: () => shown.map(({ item }) => node(item)),
    edges: () => shown.map(({ item, position }) => ({ ...edge?.(item), cursor: cursorAt(position), node: node(item) })),
    pageInfo: {
      hasPreviousPage: start !== undefined && start !== all[0],
      hasNextPage: end !== undefined && end !== all.at(-1),
      startCursor: start && cursorAt(start.position),
      endCursor: end && cursorAt(end.position),
    },
  };
}

function cursorAt(position: number): string {
  return btoa(`cursor:${position}`);
}

function positionOf(cursor: string): number {
  const [, position] = /^cursor:(\d+)$/.exec(Buffer.from(cursor, "base64").toString()) ?? [];
  if (!position) throw new QueryError("INVALID_CURSOR_ARGUMENTS", `${cursor} is not a cursor.`);
  return Number(position);
}
