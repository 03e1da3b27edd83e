import type { Call, Reply } from "./call.ts";

export interface Page<T> {
  items: T[];
  headers: Record<string, string>;
}

export function paginate<T>(call: Call, all: T[], defaultSize = 30): Page<T> {
  const size = pageSize(call, defaultSize);
  const page = positive(call.query("page")) ?? 1;
  const last = Math.ceil(all.length / size);
  const links = { ...(page > 1 && { prev: page - 1, first: 1 }), ...(page < last && { next: page + 1, last }) };
  return { items: all.slice((page - 1) * size, page * size), headers: linkHeader(call, "page", links) };
}

/** Pages by the id of the last item seen, so that items added meanwhile shift nothing. */
export function paginateByCursor<T extends { id: number | bigint }>(call: Call, all: T[], parameter: string): Page<T> {
  const cursorOf = (item: T): string => Buffer.from(`cursor:${item.id}`).toString("base64url");
  const cursor = call.query(parameter);
  const start = cursor ? all.findIndex((item) => cursorOf(item) === cursor) + 1 : 0;
  const items = all.slice(start, start + pageSize(call, 30));
  const last = items.at(-1);
  return { items, headers: linkHeader(call, parameter, last && last !== all.at(-1) ? { next: cursorOf(last) } : {}) };
}

export async function listReply<T>(
  call: Call,
  all: T[],
  render: (item: T) => object | Promise<object>,
): Promise<Reply> {
  const { items, headers } = paginate(call, all);
  return { status: 200, headers, body: await Promise.all(items.map(render)) };
}

/** A page inside an object that also gives the total. */
export function countedReply<T>(call: Call, key: string, all: T[], render: (item: T) => object): Reply {
  const { items, headers } = paginate(call, all);
  return { status: 200, headers, body: { total_count: all.length, [key]: items.map(render) } };
}

function pageSize(call: Call, defaultSize: number): number {
  const asked = positive(call.query("per_page"));
  return asked ? Math.min(asked, call.world.limits.pageSize) : defaultSize;
}

function positive(text: string | undefined): number | undefined {
  return /^[1-9]\d*$/.test(text ?? "") ? Number(text) : undefined;
}

function linkHeader(call: Call, parameter: string, targets: Record<string, number | string>): Record<string, string> {
  const links = Object.entries(targets).map(([relation, value]) => {
    const query = new URLSearchParams(call.request.query);
    query.set(parameter, String(value));
    return `<${call.world.api}${call.request.path}?${query}>; rel="${relation}"`;
  });
  return links.length > 0 ? { link: links.join(", ") } : {};
}
