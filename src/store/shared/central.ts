import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { type Git, nulSeparated } from "../../git/git.ts";
import { FAST_FORWARD } from "../../git/move_branch.ts";
import { SETTINGS_FILE } from "../../plan/files.ts";
import { centralRoot } from "../../system/environment.ts";
import { readIfExists } from "../../system/files.ts";
import { diskPath } from "../disk_files.ts";
import { originOf, originPointer } from "../locate.ts";
import type { SeenTip, SharedBranch } from "./shared_branch.ts";

/** What teammates need to find a central store, when the branch doesn't have it yet: its settings, and its key. */
export async function foundingFiles(branch: SharedBranch, { tip }: SeenTip): Promise<[string, string][]> {
  const { location, repository } = branch;
  if (!location.centralStore) return [];
  const origin = location.repository && originOf(location.repository);
  const files: [string, string][] = [[
    branch.pathOf(SETTINGS_FILE),
    readIfExists(diskPath(location, SETTINGS_FILE)) ?? "",
  ]];
  if (origin) {
    const pointer = join(realpathSync(centralRoot()), relative(centralRoot(), originPointer(origin)));
    files.push([relative(repository.top, pointer), `${location.key}\n`]);
  }
  const present = await Promise.all(files.map(([path]) => branch.objects.resolve(`${tip}:${path}`)));
  return files.filter((_, index) => !present[index]);
}

/**
 * Fast-forwards the central repository's checkout, and gives git's objection if it has one. `superseded` are files whose
 * edits `tip` already holds. Git would refuse to pass those, and files that ops published without adding them.
 */
export async function fastForwardCentral(
  git: Git,
  tip: string,
  superseded: readonly string[] = [],
): Promise<string | undefined> {
  const ahead = await git.attempt(["rev-list", "--max-count=1", "HEAD", `^${tip}`]);
  if (ahead.stdout) return "it has commits that the remote lacks";
  const rows = nulSeparated(await git.run(["ls-tree", "-r", "-z", tip])).map((row) =>
    /^\d+ \w+ (\w+)\t(.*)/s.exec(row) ?? []
  );
  const top = await git.run(["rev-parse", "--show-toplevel"]);
  const present = rows.filter(([, , path = ""]) => !path.includes("\n") && readIfExists(join(top, path)) !== undefined);
  const input = present.map(([, , path]) => `${path}\n`).join("");
  const hashes = (await git.run(["hash-object", "--stdin-paths"], { input })).split("\n");
  const harmless = present.filter(([, id, path = ""], index) => id === hashes[index] || superseded.includes(path));
  if (harmless.length > 0) {
    await git.run(["checkout", tip, "--pathspec-from-file=-", "--pathspec-file-nul"], {
      input: harmless.map(([, , path]) => path).join("\0"),
      env: { GIT_LITERAL_PATHSPECS: "1" },
    });
  }
  const merged = await git.attempt([...FAST_FORWARD, tip]);
  return merged.code === 0 ? undefined : merged.stderr;
}
