import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { textOfBlob } from "../../src/git/object_reader.ts";
import { type FileChange, isFile } from "../../src/git/read_changes.ts";
import { ifPossible } from "../../src/system/files.ts";
import { isFileIn } from "../../src/workspace/capture.ts";
import { storesOtherText } from "../../src/workspace/own_repository.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";

/** The changed files that go through such a filter, and those that did before they moved or its rule was dropped. */
export async function sortFiltered(
  workspace: Workspace,
  { parent, tree, changes }: { parent: string; tree: string; changes: readonly FileChange[] },
): Promise<{ filtered: string[]; exposed: string[] }> {
  if (changes.length === 0 || !storesOtherText(workspace.host)) return { filtered: [], exposed: [] };
  const paths = changes.map(({ path }) => path);
  const now = await filteredIn(workspace, tree, paths);
  const before = await filteredIn(workspace, parent, paths);
  const gone = changes.filter(({ path, status }) => status === "deleted" && before.has(path));
  const texts = new Set<string>();
  for (const { path } of gone) {
    const hash = createHash("sha256");
    await workspace.host.project.git.attempt(["cat-file", "--filters", `${parent}:${path}`], {
      onStdout: (chunk) => void hash.update(chunk),
    });
    texts.add(hash.digest("hex"));
  }
  const [filtered, exposed]: [string[], string[]] = [[], []];
  for (const { path, status, after } of changes.filter(({ after }) => isFile(after))) {
    const isMoved = async (): Promise<boolean> =>
      gone.some((old) => basename(old.path) === basename(path)) ||
      texts.has(createHash("sha256").update(await textOfBlob(workspace.host.objects, after.id) ?? "").digest("hex"));
    if (now.has(path)) filtered.push(path);
    else if (status === "changed" ? before.has(path) : gone.length > 0 && await isMoved()) exposed.push(path);
  }
  return { filtered, exposed };
}

async function filteredIn(workspace: Workspace, tree: string, paths: readonly string[]): Promise<Set<string>> {
  const git = await workspace.gitOn(tree);
  const listed = await git.run(["check-attr", "--cached", "-z", "--stdin", "filter"], { input: paths.join("\0") });
  const rows = [...listed.matchAll(/([^\0]*)\0filter\0([^\0]*)/g)];
  return new Set(
    rows.filter(([, , name = ""]) => !/^(unspecified|unset|set|lfs)?$/.test(name)).map(([, path = ""]) => path),
  );
}

/** Markers that no reader of the stored file could see. */
export function showsConflict(workspace: Workspace, path: string): boolean {
  const text = isFileIn(workspace, path) && ifPossible(() => readFileSync(join(workspace.tree, path), "latin1")) || "";
  return /^<{7,} \S/m.test(text) && /^>{7,} \S/m.test(text);
}
