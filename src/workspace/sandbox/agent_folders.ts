import { copyFileSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../system/digest.ts";
import { homeFolder } from "../../system/environment.ts";
import { ifPossible, isWithin, realPath, removeTree } from "../../system/files.ts";
import { type Access, grant, type WorktreeLayout } from "./access.ts";
import { type SharedLogin, shareLogin } from "./logins.ts";

/** A folder where a CLI keeps its settings beside its conversations. In the sandbox, all else in it is read-only. */
export interface AgentFolder {
  path: string;
  /** The names that the CLI writes as it works. A confined call gets its own, which no other use of the CLI reads. */
  state: RegExp;
  /** The files that it rewrites when it renews a login. */
  logins: string[];
  /** The folder that it makes there while it does. */
  renewalLock?: string;
  /** A file of settings that it must be able to write. A confined call gets a copy, which is thrown away. */
  copied?: string;
}

/**
 * Puts a private folder in the place of a CLI's own, with the person's settings showing through read-only. The real
 * one can't be writable: a hook, a skill or a shell snapshot planted there would later run unconfined.
 */
export function standIn(
  folder: AgentFolder,
  worktree: WorktreeLayout,
): { rules: Access[]; links: string[]; share(): SharedLogin } {
  const path = realFolder(folder);
  const source = standInPath(folder, worktree);
  mkdirSync(source, { recursive: true, mode: 0o700 });
  for (const entry of readdirSync(source, { withFileTypes: true })) {
    if (entry.isSymbolicLink() || !folder.state.test(entry.name)) removeTree(join(source, entry.name));
  }
  const { copied } = folder;
  if (copied) ifPossible(() => copyFileSync(join(path, copied), join(source, copied)));
  const shown = readdirSync(path).filter((name) =>
    name !== copied && !folder.state.test(name) && !folder.logins.some((login) => name.startsWith(login))
  )
    .map((name): Access => ({ kind: "show", path: join(path, name), source: join(path, name) }));
  // A rule or a skill is often a link into a repository of dotfiles.
  const links = shown.flatMap(({ path }) =>
    ifPossible(() =>
      readdirSync(path, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink()).map(({ name }) =>
        join(path, name)
      )
    ) ?? []
  );
  return {
    rules: [...grant("read", [folder.path]), { kind: "stand-in", path, source }, ...shown],
    links: links.filter((path) => !isWithin(realPath(homeFolder()) ?? "", realPath(path) ?? "")),
    share: () => shareLogin(folder, { real: path, standIn: source }),
  };
}

/** Without mounts, a CLI's state is written where it always is. What a later session would run or obey stays shut. */
export function writeInPlace(folder: AgentFolder): Access[] {
  const path = realFolder(folder);
  return [
    { kind: "read", path },
    { kind: "write-names", path, names: folder.state },
    { kind: "read-names", path: join(path, "projects"), names: /^(.*\/(milestones|memory))$/ },
    ...grant("write", [...folder.logins.map((name) => join(path, name)), join(homeFolder(), "Library", "Keychains")]),
    ...["shell-snapshots", "shell_snapshots", "tmp/bin"].map((name): Access => ({
      kind: "read",
      path: join(path, name),
    })),
  ];
}

/** Where a confined CLI's state is, seen from outside. */
export function standInPath(folder: AgentFolder, worktree: WorktreeLayout): string {
  return join(standIns(worktree), digest(realFolder(folder)).slice(0, 8));
}

export function forgetConversations(worktree: WorktreeLayout): void {
  removeTree(standIns(worktree));
}

function standIns(worktree: WorktreeLayout): string {
  return join(worktree.folder, "agent");
}

function realFolder({ path }: AgentFolder): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return realpathSync.native(path);
}
