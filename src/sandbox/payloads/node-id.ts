export function nodeId(type: string, key: number | string): string {
  return `${type}_${Buffer.from(String(key)).toString("base64url")}`;
}

export function parseNodeId(id: string): { type: string; key: string } {
  const [, type = "", key = ""] = /^([A-Za-z]+)_(.*)$/.exec(id) ?? [];
  return { type, key: Buffer.from(key, "base64url").toString() };
}
