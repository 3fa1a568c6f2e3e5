import { existsSync, lstatSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SETTINGS = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];
const ADDED = /\s*"\$schema": "https:\/\/opencode\.ai\/config\.json",/;
const IGNORED = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n";

/** OpenCode fails when it can't put this file in a project's `.opencode/`, as in a read-only worktree. */
export function addIgnoreFiles(cwd: string): void {
  for (const folder of upToTheTop(realpathSync(cwd)).map((folder) => join(folder, ".opencode"))) {
    const file = join(folder, ".gitignore");
    const isFolder = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory();
    if (isFolder && !lstatSync(file, { throwIfNoEntry: false })) writeFileSync(file, IGNORED);
  }
}

/** OpenCode adds `$schema` to a project's settings, which would land as if it were work. Gives the way to undo that. */
export function rememberSettings(cwd: string): () => void {
  const paths = upToTheTop(realpathSync(cwd)).flatMap((folder) => SETTINGS.map((name) => join(folder, name)));
  const before = paths.map((path) => ({ path, text: ownText(path) }));
  return () => {
    for (const { path, text } of before) {
      const now = ownText(path);
      if (text !== undefined && now !== text && now?.replace(ADDED, "").trim() === text.trim()) {
        writeFileSync(path, text);
      }
    }
  };
}

function upToTheTop(folder: string): string[] {
  if (existsSync(join(folder, ".git"))) return [folder];
  const above = folder === dirname(folder) ? [] : upToTheTop(dirname(folder));
  return above.length > 0 ? [folder, ...above] : [];
}

/** Never through a link, which the agent could have pointed out of the sandbox. */
function ownText(path: string): string | undefined {
  try {
    return lstatSync(path).isFile() && realpathSync(path) === path ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}
