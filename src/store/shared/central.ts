import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { type Git, nulSeparated } from "../../git/git.ts";
import { FAST_FORWARD } from "../../git/move_branch.ts";
import { SETTINGS_FILE } from "../../plan/files.ts";
import { centralRoot } from "../../system/environment.ts";
import { readIfExists } from "../../system/files.ts";
import { type SettingsBlocks, withBlocks } from "../add_settings.ts";
import { diskPath } from "../disk_files.ts";
import { originOf, originPointer } from "../locate.ts";
import type { SeenTip, SharedBranch } from "./shared_branch.ts";

/**
 * What teammates need to use a central store, where the branch doesn't have it yet: its settings, the `blocks` that
 * are to be added to those, and its key.
 */
export async function foundingFiles(
  branch: SharedBranch,
  { tip }: SeenTip,
  blocks: SettingsBlocks = {},
): Promise<[string, string][]> {
  const { location, repository } = branch;
  if (!location.centralStore) return [];
  const [path, onDisk] = [branch.pathOf(SETTINGS_FILE), diskPath(location, SETTINGS_FILE)];
  const published = (await branch.objects.read(`${tip}:${path}`))?.bytes.toString();
  const settings = withBlocks(published ?? readIfExists(onDisk) ?? "", blocks, onDisk);
  const files: [string, string][] = settings === published ? [] : [[path, settings]];
  const origin = location.repository && originOf(location.repository);
  if (!origin) return files;
  const pointer = relative(
    repository.top,
    join(realpathSync(centralRoot()), relative(centralRoot(), originPointer(origin))),
  );
  return await branch.objects.resolve(`${tip}:${pointer}`) ? files : [...files, [pointer, `${location.key}\n`]];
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
