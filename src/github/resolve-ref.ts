import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";

const target = z.object({ __typename: z.string(), oid: Oid });
const found = z.object({ target: target.extend({ target: target.optional() }) }).nullable();
const TARGET = "target { __typename oid ... on Tag { target { __typename oid } } }";

/** The branches and tags that a name could mean, each with its commit. */
export async function resolveRef(github: RepositoryConnection, name: string): Promise<{ ref: string; commit: Oid }[]> {
  const refs = /^refs\/(heads|tags)\//.test(name) ? [name] : [`refs/heads/${name}`, `refs/tags/${name}`];
  const reply = await github.query(
    refs.map((_, index) => `r${index}: ref(qualifiedName: $r${index}) { ${TARGET} }`).join("\n"),
    Object.fromEntries(refs.map((ref, index) => [`r${index}: String!`, ref])),
    z.record(z.string(), found),
  );
  return refs.flatMap((ref, index) => {
    const tip = reply[`r${index}`]?.target;
    const peeled = tip?.target ?? tip;
    return peeled?.__typename === "Commit" ? [{ ref, commit: peeled.oid }] : [];
  });
}

export async function hasCommit(github: RepositoryConnection, commit: Oid): Promise<boolean> {
  const schema = z.object({ maybeObject: target.nullable() });
  const { maybeObject } = await github.query(
    "maybeObject: object(oid: $oid) { __typename oid }",
    { "oid: GitObjectID!": commit },
    schema,
  );
  return maybeObject?.__typename === "Commit";
}
