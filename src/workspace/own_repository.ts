import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type { Git } from "../git/git.ts";
import { committerOf } from "../git/identity.ts";
import { listIfExists, readIfExists, removeTree } from "../system/files.ts";
import { shellWord } from "../text/plain.ts";
import type { Host } from "./host.ts";
import { copyIndex, type Workspace } from "./workspace.ts";

/** The settings of the checkout that decide how files read, and not where git reaches or what it runs unasked. */
const BORROWED =
  /^(core\.(autocrlf|eol|attributesfile|excludesfile|abbrev|whitespace|precomposeunicode)$|(filter|diff|merge|blame|i18n|grep|alias)\.)/;
const FILTER_COMMAND = /^filter\..*\.(clean|smudge|process)$/;

/** What git itself keeps in a repository. Any other folder there is some filter's, such as its keys. */
const GITS_OWN =
  /^(objects|refs|reftable|logs|info|hooks|branches|remotes|modules|worktrees|rr-cache|rebase-\w+|sequencer|ops|lfs|annex)$/;
const FILTER_FILES = 100;

/** Lasts from one checkout to the next; all else is whatever the last build's git left. */
const KEPT = ["modules", "packed-refs", "borrowed"];

export type GitSetting = [key: string, value: string];

/** What a worktree's repository takes from the project's. */
export interface Borrowed {
  refs: string;
  config: string;
}

/** The checkout's own settings, with those that they include. */
export async function readLocalSettings(git: Git): Promise<GitSetting[]> {
  const fields = (await git.run(["config", "-z", "--list", "--includes", "--show-scope"])).split("\0");
  return fields.flatMap((field, index): GitSetting[] => {
    const [, key = "", value = "true"] = /^(.*)(?:\n([^]*))?$/.exec(field) ?? [];
    return index % 2 === 1 && ["local", "worktree"].includes(fields[index - 1] ?? "") ? [[key, value]] : [];
  });
}

/**
 * Filters whose command names a file of the checkout, made to run there. A worktree may not have that file yet, and its
 * copy is the agent's to edit.
 */
export function anchoredFilters(settings: readonly GitSetting[], top: string): GitSetting[] {
  const namesFile = (command: string): boolean =>
    command.split(/[\s"']+/).some((word) => /[./]/.test(word) && !isAbsolute(word) && existsSync(join(top, word)));
  return settings.filter(([key, command]) => FILTER_COMMAND.test(key) && namesFile(command))
    .map(([key, command]) => [key, `cd ${shellWord(top).replaceAll("%", "%%")} && ${command}`]);
}

export async function borrowFrom(git: Git, settings: readonly GitSetting[]): Promise<Borrowed> {
  const folders = ["heads", "remotes", "tags", "notes", "replace"].map((name) => `refs/${name}`);
  const refs = await git.attempt(["for-each-ref", "--format=%(objectname) %(refname)", ...folders]);
  const borrowed: GitSetting[] = [
    ...settings.filter(([key]) => BORROWED.test(key)),
    ...anchoredFilters(settings, git.cwd),
    // A confined filter can't reach what it keeps in the checkout, and nothing that this repository stores lands.
    ...settings.filter(([key]) => /^filter\..*\.required$/.test(key)).map(([key]): GitSetting => [key, "false"]),
    ...promisors(settings, git.cwd),
  ];
  return { refs: refs.stdout, config: configText(borrowed) };
}

/** A partial clone gets the objects that it lacks from its remote. Here that remote has no password, and takes no push. */
function promisors(settings: readonly GitSetting[], top: string): GitSetting[] {
  const values = new Map(settings);
  const names = settings.map(([key, value]) =>
    key === "extensions.partialclone" ? value : /^remote\.(.*)\.promisor$/.exec(key)?.[1]
  );
  return [...new Set(names)].flatMap((name, index): GitSetting[] => {
    const url = values.get(`remote.${name}.url`);
    if (!name || !url) return [];
    const address = url.includes(":") ? url.replace(/^(https?:\/\/)[^/]*@/, "$1") : resolve(top, url);
    return Object.entries({ url: address, pushurl: "/dev/null", promisor: "true", skipFetchAll: "true" })
      .map(([key, value]) => [`remote.promisor-${index}.${key}`, value]);
  });
}

/**
 * Lays out, as gitrepository-layout describes, the repository that is seen from inside a worktree: detached at `head`,
 * with the project's objects and no remote to push to. Given `borrowed`, its refs and settings are those.
 */
export function resetOwnRepository(
  workspace: Workspace,
  { head, borrowed }: { head: string; borrowed?: Borrowed },
): void {
  const { ownRepository: folder, host: { project: { repository: { commonFolder } }, identity } } = workspace;
  const path = (...names: string[]): string => join(folder, ...names);
  for (const name of listIfExists(folder)) if (!KEPT.includes(name)) removeTree(path(name));
  for (const name of ["refs", "info", "objects/info", "objects/pack", "lfs"]) {
    mkdirSync(path(name), { recursive: true });
  }
  const isSha256 = head.length === 64;
  const settings: GitSetting[] = [
    ["core.repositoryformatversion", isSha256 ? "1" : "0"],
    ...isSha256 ? [["extensions.objectformat", "sha256"] as GitSetting] : [],
    ...Object.entries(committerOf(identity)).map(([key, value]): GitSetting => [`user.${key}`, value]),
    ...Object.entries({ "include.path": "borrowed", "gc.auto": "0", "core.splitIndex": "false" }),
  ];
  const texts = {
    HEAD: `${head}\n`,
    config: configText(settings),
    "objects/info/alternates": `${join(commonFolder, "objects")}\n`,
    "packed-refs": borrowed?.refs,
    borrowed: borrowed?.config,
    ...Object.fromEntries(
      ["shallow", "info/exclude", "info/attributes"].map((name) => [name, readIfExists(join(commonFolder, name))]),
    ),
  };
  for (const [name, text] of Object.entries(texts)) if (text !== undefined) writeFileSync(path(name), text);
  // Copies, so that `git-crypt lock` costs the person no key. LFS finds their files beside the borrowed objects.
  for (const entry of storesOtherText(workspace.host) ? readdirSync(commonFolder, { withFileTypes: true }) : []) {
    const source = join(commonFolder, entry.name);
    const isFilters = entry.isDirectory() && !GITS_OWN.test(entry.name) && !existsSync(path(entry.name));
    if (isFilters && readdirSync(source, { recursive: true }).length <= FILTER_FILES) {
      cpSync(source, path(entry.name), { recursive: true });
    }
  }
  copyIndex(workspace.index, path("index"));
  const dotGit = join(workspace.tree, ".git");
  removeTree(dotGit);
  writeFileSync(dotGit, `gitdir: ${folder}\n`);
}

function configText(settings: readonly GitSetting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return settings.map(([key, value]) => {
    const [, section, name, variable] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
    return `[${section}${name ? ` ${quoted(name)}` : ""}]\n${variable} = ${quoted(value)}\n`;
  }).join("");
}

/** A filter other than LFS, such as git-crypt, stores something else than the worktree shows. */
export function storesOtherText({ gitSettings }: Host): boolean {
  return gitSettings.some(([key]) => /^filter\.(?!lfs\.).*\.(clean|process)$/.test(key));
}
