import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { diffTree } from "../../src/changes/diff-trees.ts";
import { MAX_CHANGES } from "../../src/core/action/pull-request-action.ts";
import { withObjects } from "../../src/git/clone-objects.ts";
import { readAction } from "../../src/git/read-action.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import fixture from "../fixtures/digest-vectors.json" with { type: "json" };
import { LocalRepository } from "./local-repository.ts";

const vector = (name: string) => fixture.vectors.find((candidate) => candidate.name === name)?.action;
afterEach(() => vi.unstubAllEnvs());

describe("the target", () => {
  function withRefs(): LocalRepository {
    const repo = LocalRepository.withVectors();
    for (const remote of ["origin", "up/stream"]) repo.git(`remote add ${remote} ${remote}.git`);
    for (const ref of ["origin/main", "origin/next", "up/stream/release/1", "gone/fix/2"]) {
      repo.git(`update-ref refs/remotes/${ref} main`);
    }
    for (const ref of ["heads/x", "heads/origin/x", "tags/v1"]) repo.git(`update-ref refs/${ref} main`);
    repo.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main");
    repo.git("branch --set-upstream-to origin/next main");
    return repo;
  }

  it.each([
    ["origin/main", "main"],
    ["refs/remotes/up/stream/release/1", "release/1"],
    ["gone/fix/2", "fix/2"],
    ["refs/heads/x", "x"],
    ["HEAD", "main"],
    ["origin/HEAD", "main"],
    ["@{u}", "next"],
    ["origin/x", "origin/x"],
  ])("of %s is %s", async (base, target) => {
    expect((await readAction(withRefs().dir, base, "edit")).base).toBe(`refs/heads/${target}`);
  });

  it("has to be given for a commit, a tag or a detached HEAD", async () => {
    const repo = withRefs();
    repo.git("checkout -q --detach main");
    for (const base of [repo.git("rev-parse main"), "v1", "edit~1", "HEAD"]) {
      await expect(readAction(repo.dir, base, "edit")).rejects.toThrow("with --target");
      expect(await readAction(repo.dir, base, "edit", "main")).toEqual(vector("edit"));
    }
  });

  it("may be a full ref, and must be a valid name", async () => {
    const { dir } = LocalRepository.withVectors();
    expect(await readAction(dir, "main", "edit", "refs/heads/main")).toEqual(vector("edit"));
    for (const target of ["", "a b", "a..b"]) {
      await expect(readAction(dir, "main", "edit", target)).rejects.toThrow("not a valid branch name");
    }
  });
});

describe("the action does not depend on", () => {
  it("configuration, attributes, .gitmodules, the environment or the folder", async () => {
    const repo = LocalRepository.withVectors();
    repo.git("reset -q --hard");
    writeFileSync(join(repo.dir, ".gitattributes"), "* -diff\n");
    writeFileSync(join(repo.dir, ".gitmodules"), '[submodule "lib"]\npath = vendor/lib\nignore = all\n');
    for (const setting of [
      "diff.orderFile missing",
      "diff.ignoreSubmodules all",
      "diff.renames copies",
      "diff.relative true",
      "diff.external false",
      "core.abbrev 7",
      "core.quotePath true",
      "core.ignoreCase true",
      "core.fileMode false",
      "color.ui always",
      "i18n.logOutputEncoding UTF-16",
    ]) {
      repo.git(`config ${setting}`);
    }
    vi.stubEnv("GIT_NAMESPACE", "other");
    vi.stubEnv("GIT_TRACE", "/dev/stdout");
    vi.stubEnv("GIT_FLUSH", "0");
    for (const name of ["rename", "link-and-submodule", "order", "names", "mode"]) {
      expect(await readAction(join(repo.dir, "src"), "main", name)).toEqual(vector(name));
    }
  });

  it("replace refs or grafts", async () => {
    const repo = LocalRepository.withVectors();
    const [edit, mode] = repo.git("rev-parse edit mode").split("\n");
    repo.git(`replace ${repo.git("rev-parse edit^{tree} main^{tree}").replace("\n", " ")}`);
    repo.git(`replace ${edit} ${mode}`);
    repo.git("config core.useReplaceRefs true");
    mkdirSync(join(repo.dir, ".git/info"), { recursive: true });
    writeFileSync(join(repo.dir, ".git/info/grafts"), `${edit}\n`);
    expect(await readAction(repo.dir, "main", "edit")).toEqual(vector("edit"));
  });

  it("a work tree or blobs", async () => {
    const { dir } = LocalRepository.withVectors().clone("--bare --filter=blob:none");
    expect(await readAction(dir, "main", "edit")).toEqual(vector("edit"));
  });

  it("what the base did after the merge base", async () => {
    const repo = LocalRepository.withVectors();
    repo.commit("main", "order", "main");
    expect(await readAction(repo.dir, "main", "edit")).toEqual(vector("edit"));
  });
});

describe("in a shallow clone", () => {
  function diverged(): LocalRepository {
    const repo = LocalRepository.withVectors();
    for (let i = 0; i < 4; i++) repo.commit("main", "main", "main");
    repo.commit("topic", "edit", "main");
    repo.commit("main", "order", "main");
    return repo;
  }

  it("works when the cut is at or below the merge base", async () => {
    const { dir } = diverged().clone("--bare --depth=2 --no-single-branch");
    expect(await readAction(dir, "main", "topic")).toEqual(vector("edit"));
  });

  it("asks for more history when the merge base is hidden", async () => {
    const { dir } = diverged().clone("--bare --depth=1 --no-single-branch");
    await expect(readAction(dir, "main", "topic")).rejects.toThrow("git fetch --unshallow");
  });

  it("does not take an older common ancestor for the merge base", async () => {
    const repo = LocalRepository.withVectors();
    const root = repo.git("rev-parse main");
    repo.commit("topic", "edit", repo.commit("main", "order", "main"));
    for (let i = 0; i < 5; i++) repo.commit("main", "order", "main");
    repo.commit("main", "order", "main", root);
    const clone = repo.clone("--bare --depth=3 --no-single-branch");
    expect(clone.git("merge-base main topic")).toBe(root);
    await expect(readAction(clone.dir, "main", "topic")).rejects.toThrow("git fetch --unshallow");
  });
});

describe("unusual trees", () => {
  function nested(repo: LocalRepository, leaf: string, width: number, depth: number): string {
    let tree = leaf;
    for (let level = 0; level < depth; level++) {
      tree = repo.tree(Array.from({ length: width }, (_, i) => ["40000", `d${i}`, tree]));
    }
    return tree;
  }

  function onEmptyBase(): { repo: LocalRepository; blob: string } {
    const repo = LocalRepository.withVectors();
    repo.commit("base", repo.tree([]));
    return { repo, blob: repo.git("rev-parse main:run.sh") };
  }

  it("takes exactly the limit, and refuses one more", async () => {
    const { repo, blob } = onEmptyBase();
    const files = repo.tree(Array.from({ length: MAX_CHANGES / 10 }, (_, i) => ["100644", `f${i}`, blob]));
    const full = nested(repo, files, 10, 1);
    repo.commit("full", full, "base");
    const over = repo.tree([
      ["40000", "a", full],
      ["100644", "b", blob],
    ]);
    repo.commit("over", over, "base");
    expect((await readAction(repo.dir, "base", "full")).changes).toHaveLength(MAX_CHANGES);
    await expect(readAction(repo.dir, "base", "over")).rejects.toThrow(/^too-large/);
  });

  it("refuses 10^20 files without listing them", async () => {
    const { repo, blob } = onEmptyBase();
    repo.commit("bomb", nested(repo, repo.tree([["100644", "f", blob]]), 10, 20), "base");
    await expect(readAction(repo.dir, "base", "bomb")).rejects.toThrow(/^too-large/);
  });

  it("refuses 10^20 empty folders, as the App does", async () => {
    const { repo } = onEmptyBase();
    repo.commit("bomb", nested(repo, repo.tree([]), 10, 20), "base");
    await expect(readAction(repo.dir, "base", "bomb")).rejects.toThrow(/^too-large/);
  });

  it("reads an old mode as git does", async () => {
    const { repo, blob } = onEmptyBase();
    repo.commit("old", repo.tree([["100664", "f", blob]]), "base");
    expect((await readAction(repo.dir, "base", "old")).changes).toEqual([
      { path: "f", before: null, after: { mode: "100644", oid: blob } },
    ]);
  });

  it("finds what `git diff-tree` finds, wherever in a folder the entries differ", async () => {
    const { repo, blob } = onEmptyBase();
    const files = repo.tree([["100644", "f", blob]]);
    const kinds = [null, ["100644", blob], ["100755", blob], ["120000", blob], ["40000", files]] as const;
    // Some names end as others do, and "a/" sorts between "a.b" and "a0".
    const folder = fc.tuple(
      ...["a", "a.b", "a0", "b", "ba", "ca"].map((name) => fc.tuple(fc.constant(name), fc.constantFrom(...kinds))),
    );
    const write = (rows) =>
      repo.git(
        "mktree",
        rows
          .map(([name, kind]) =>
            kind ? `${kind[0]} ${kind[0] === "40000" ? "tree" : "blob"} ${kind[1]}\t${name}\n` : "",
          )
          .join(""),
      );

    await withObjects(repo.dir, async (objects) => {
      for (const [first, second, from, length] of fc.sample(fc.tuple(folder, folder, fc.nat(5), fc.nat(3)), {
        seed: 1,
        numRuns: 60,
      })) {
        const [before, after] = [
          write(first),
          write(first.toSpliced(from, length, ...second.slice(from, from + length))),
        ];
        const { changes } = await diffTree(objects, before, after);
        expect(
          changes
            .map(({ key }) => key)
            .sort()
            .join("\n"),
        ).toBe(repo.git(`diff-tree -r --name-only ${before} ${after}`));
      }
    });
  });

  it("refuses a name that appears twice", async () => {
    const { repo, blob } = onEmptyBase();
    repo.commit("twice", repo.tree(["100644", "100755"].map((mode) => [mode, "f", blob])), "base");
    await expect(readAction(repo.dir, "base", "twice")).rejects.toThrow("malformed");
  });
});

describe("it says what is wrong with", () => {
  it("several merge bases, or none", async () => {
    const repo = LocalRepository.withVectors();
    repo.commit("a", "edit", "edit", "mode");
    repo.commit("b", "mode", "mode", "edit");
    repo.commit("orphan", "edit");
    await expect(readAction(repo.dir, "a", "b")).rejects.toThrow(/^ambiguous-merge-base/);
    await expect(readAction(repo.dir, "main", "orphan")).rejects.toThrow("share no history");
  });

  it("a revision", async () => {
    const repo = LocalRepository.withVectors();
    for (const head of ["nope", "", "main..edit", "^edit", "edit^{tree}", "edit:src", "f".repeat(40), "a\nb"]) {
      await expect(readAction(repo.dir, "main", head)).rejects.toThrow("does not name one commit");
    }
    await expect(readAction(repo.dir, "--all", "edit")).rejects.toThrow("looks like an option");
  });

  it("a tag that shadows a branch", async () => {
    const repo = LocalRepository.withVectors();
    repo.git("tag main edit");
    repo.git("config core.warnAmbiguousRefs false");
    await expect(readAction(repo.dir, "main", "edit", "main")).rejects.toThrow("more than one ref");
    expect(await readAction(repo.dir, "refs/heads/main", "edit")).toEqual(vector("edit"));
  });

  it("a clone without trees, and fetches nothing", async () => {
    const clone = LocalRepository.withVectors().clone("--bare --filter=tree:0");
    const objects = clone.git("count-objects -v");
    await expect(readAction(clone.dir, "main", "edit")).rejects.toThrow("never fetches");
    expect(clone.git("count-objects -v")).toBe(objects);
  });

  it("a SHA-256 repository, no repository, or no git", async () => {
    const repo = new LocalRepository();
    repo.git("init -q --object-format=sha256");
    await expect(readAction(repo.dir, "main", "edit")).rejects.toThrow("SHA-256");
    await expect(readAction(tempFolder(), "main", "edit")).rejects.toThrow("not in a git repository");
    vi.stubEnv("PATH", tempFolder());
    await expect(readAction(repo.dir, "main", "edit")).rejects.toThrow("Install git");
  });
});
