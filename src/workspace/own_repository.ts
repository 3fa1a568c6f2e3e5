import { copyFileSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Git, nulSeparated } from "../git/git.ts";
import { committerOf } from "../git/identity.ts";
import { listIfExists, readIfExists, removeIfExists } from "../system/files.ts";
import type { Workspace } from "./workspace.ts";

/** What a worktree's repository takes from the project's: its refs, and its settings for line ends and filters. */
export interface Borrowed {
  refs: string;
  conversions: string;
}

export async function borrowFrom(git: Git): Promise<Borrowed> {
  const [refs, settings] = await Promise.all([
    git.attempt(["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"]),
    git.attempt(["config", "-z", "--local", "--get-regexp", "^(core\\.(autocrlf|eol)|filter\\..*)$"]),
  ]);
  const conversions = nulSeparated(settings.stdout).map((setting) => {
    const [, section, name, key, value = "true"] = /^(\w+)\.(?:(.*)\.)?(\w+)(?:\n([^]*))?$/.exec(setting) ?? [];
    return `[${section}${name ? ` ${JSON.stringify(name)}` : ""}]\n${key} = ${JSON.stringify(value)}\n`;
  });
  return { refs: refs.stdout, conversions: conversions.join("") };
}

/** Lasts from one checkout to the next; all else is whatever the last agent's git left. */
const KEPT = ["HEAD", "config", "conversions", "index", "info", "modules", "objects", "packed-refs", "refs", "shallow"];

/**
 * Lays out, as gitrepository-layout describes, the repository that is seen from inside a worktree: detached at `head`,
 * with the project's objects and no remote. Given `borrowed`, it is made anew.
 */
export function resetOwnRepository(
  workspace: Workspace,
  { head, index, borrowed }: { head: string; index: string; borrowed?: Borrowed },
): void {
  const folder = workspace.ownRepository;
  const path = (...names: string[]): string => join(folder, ...names);
  const pointer = `gitdir: ${folder}\n`;
  const names = listIfExists(folder);
  const wasUsed = names.some((name) => !KEPT.includes(name)) || listIfExists(path("refs")).length > 0;
  if (borrowed || wasUsed || !names.includes("objects")) {
    const { commonFolder } = workspace.host.project.repository;
    for (const name of names.filter((name) => !["modules", "packed-refs", "conversions"].includes(name))) {
      rmSync(path(name), { recursive: true });
    }
    for (const name of ["refs", "info", "objects/info"]) mkdirSync(path(name), { recursive: true });
    writeFileSync(path("objects/info/alternates"), `${join(commonFolder, "objects")}\n`);
    writeFileSync(path("config"), configText(workspace, head));
    if (borrowed) writeFileSync(path("packed-refs"), borrowed.refs);
    if (borrowed) writeFileSync(path("conversions"), borrowed.conversions);
    for (const name of ["shallow", "info/exclude", "info/attributes"]) {
      const text = readIfExists(join(commonFolder, name));
      if (text) writeFileSync(path(name), text);
    }
  }
  // Removed first, because ext4 flushes a file that is overwritten in place.
  for (const name of ["HEAD", "index"]) removeIfExists(path(name));
  writeFileSync(path("HEAD"), `${head}\n`);
  copyFileSync(index, path("index"));
  const dotGit = join(workspace.tree, ".git");
  if (lstatSync(dotGit, { throwIfNoEntry: false })?.isFile() && readIfExists(dotGit) === pointer) return;
  rmSync(dotGit, { recursive: true, force: true });
  writeFileSync(dotGit, pointer);
}

function configText(workspace: Workspace, head: string): string {
  const isSha256 = head.length === 64;
  return [
    "[core]",
    `repositoryformatversion = ${isSha256 ? 1 : 0}`,
    ...isSha256 ? ["[extensions]", "objectformat = sha256"] : [],
    "[user]",
    ...Object.entries(committerOf(workspace.host.identity)).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
    "[include]",
    "path = conversions",
    "[gc]",
    "auto = 0",
    "",
  ].join("\n");
}
