import { cpSync, existsSync, mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type { Git } from "../git/git.ts";
import { committerOf } from "../git/identity.ts";
import { ifPossible, readIfExists, readIfRegular, removeTree } from "../system/files.ts";
import { conform, SPARED } from "../system/conform.ts";
import { shellWord } from "../text/plain.ts";
import type { Host } from "./host.ts";
import { BORROWED_STORE } from "./sandbox/access.ts";
import { copyIndex, type Workspace } from "./workspace.ts";

/** The settings of the checkout that decide how files read, and not where git reaches or what it runs unasked. */
const BORROWED =
  /^(core\.(autocrlf|eol|attributesfile|excludesfile|abbrev|whitespace|precomposeunicode)$|(filter|diff|merge|blame|i18n|grep|alias)\.)/;
const PERSONAL =
  /^(user\.(name|email)|init\.defaultbranch|safe\.directory|url\..*\.insteadof|http\.sslca(info|path)|protocol\..*)$/;
const FILTER_COMMAND = /^filter\..*\.(clean|smudge|process)$/;

/** What git itself keeps in a repository. Any other folder there is some filter's, such as its keys. */
const GITS_OWN =
  /^(objects|refs|reftable|logs|info|hooks|branches|remotes|modules|worktrees|rr-cache|rebase-\w+|sequencer|ops|lfs|annex)$/;
const FILTER_FILES = 100;

export type GitSetting = [key: string, value: string];

/** What a worktree's repository takes from the project's. */
export interface Borrowed {
  refs: string;
  config: string;
}

/** The checkout's own settings and the person's, each with those that they include. */
export async function readGitSettings(git: Git): Promise<Record<"local" | "global", GitSetting[]>> {
  const fields = (await git.run(["config", "-z", "--list", "--includes", "--show-scope"])).split("\0");
  const of = (...scopes: string[]) =>
    fields.flatMap((field, index): GitSetting[] => {
      const [, key = "", value = "true"] = /^(.*)(?:\n([^]*))?$/.exec(field) ?? [];
      return index % 2 === 1 && scopes.includes(fields[index - 1] ?? "") ? [[key, value]] : [];
    });
  return { local: of("local", "worktree"), global: of("global") };
}

/** The person's settings as a confined git gets them: with no credentials, and no signing, for which it has no key. */
export function confinedConfig(settings: readonly GitSetting[]): string {
  return configText(
    settings.filter(([key]) => (BORROWED.test(key) && !key.startsWith("alias.")) || PERSONAL.test(key)),
  );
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
 * with the project's objects and no remote to push to. Only its submodules last, since no build can write there.
 */
export function resetOwnRepository(
  workspace: Workspace,
  { head, borrowed }: { head: string; borrowed: Borrowed },
): void {
  const { ownRepository: folder, host: { project: { repository: { commonFolder } }, identity } } = workspace;
  const path = (...names: string[]): string => join(folder, ...names);

  const store = join(workspace.folder, BORROWED_STORE);
  if (ifPossible(() => readlinkSync(store)) !== commonFolder) {
    rmSync(store, { force: true });
    symlinkSync(commonFolder, store);
  }
  const settings: GitSetting[] = [
    ...formatOf(head),
    ...Object.entries(committerOf(identity)).map(([key, value]): GitSetting => [`user.${key}`, value]),
    ...Object.entries({ "gc.auto": "0", "core.splitIndex": "false" }),
  ];
  const common = (name: string): string | undefined => readIfExists(join(commonFolder, name));
  conform(folder, {
    HEAD: `${head}\n`,
    config: configText(settings) + borrowed.config,
    "packed-refs": borrowed.refs,
    shallow: common("shallow"),
    refs: {},
    info: { exclude: common("info/exclude"), attributes: common("info/attributes") },
    objects: { info: { alternates: `${join(store, "objects")}\n` }, pack: {} },
    modules: SPARED,
  });
  mkdirSync(path("modules"), { recursive: true });
  // Copies, so that `git-crypt lock` costs the person no key. LFS finds their files beside the borrowed objects.
  for (const entry of storesOtherText(workspace.host) ? readdirSync(commonFolder, { withFileTypes: true }) : []) {
    const source = join(commonFolder, entry.name);
    const isFilters = entry.isDirectory() && !GITS_OWN.test(entry.name) && !existsSync(path(entry.name));
    if (isFilters && readdirSync(source, { recursive: true }).length <= FILTER_FILES) {
      cpSync(source, path(entry.name), { recursive: true });
    }
  }
  copyIndex(workspace.index, path("index"));
  conform(join(workspace.tree, ".git"), `gitdir: ${folder}\n`);
}

/**
 * A repository that has the refs and objects of a worktree's own, and none of its settings. A build may have written
 * those, and some name commands for git to run.
 */
export function readerOf({ folder, ownRepository }: Workspace, commit: string): string {
  const reader = join(folder, "reader");
  removeTree(reader);
  mkdirSync(reader);
  for (const name of ["refs", "packed-refs", "objects", "shallow"]) {
    symlinkSync(join(ownRepository, name), join(reader, name));
  }
  writeFileSync(join(reader, "HEAD"), ownFile(ownRepository, "HEAD") ?? "");
  writeFileSync(join(reader, "config"), configText([...formatOf(commit), ["core.bare", "true"]]));
  return reader;
}

export function ownFile(ownRepository: string, name: string): string | undefined {
  return readIfRegular(join(ownRepository, name));
}

function formatOf(commit: string): GitSetting[] {
  return commit.length === 64
    ? [["core.repositoryformatversion", "1"], ["extensions.objectformat", "sha256"]]
    : [["core.repositoryformatversion", "0"]];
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
