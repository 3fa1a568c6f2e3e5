import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { type Git, gitFailure, nulSeparated, outputLines } from "../git/git.ts";
import { type FileChange, readChanges } from "../git/read_changes.ts";
import { parseRecord } from "../journal/records.ts";
import {
  ifPossible,
  openUp,
  readIfExists,
  realPath,
  removeIfExists,
  removeTree,
  resolvedPath,
  writeAnew,
} from "../system/files.ts";
import { namedSubmodules } from "./submodules.ts";
import { copyIndex, type Workspace } from "./workspace.ts";

/** Folders that tools fill. What is ignored there isn't something that an agent wrote. */
const TOOLS = /(^|\/)(node_modules|venv|__pycache__|[^/]*\.egg-info|\.[^/]+)\//;
const OUTPUT = /(^|\/)(dist|build|_build|target|out|obj|coverage|htmlcov|vendor)\//;
/** Below these, a folder called `build` is likelier to be a module, and a JSON file to be written than made. */
const SOURCE_FOLDER = /(^|\/)(src|app|lib|pkg|internal|cmd|tests?|spec|docs?)\//;
const DATA = /\.(jsonc?|ya?ml|toml|xml|csv|txt|mdx?|svg)$/;

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|py|rb|go|rs|[ch](pp)?|cc|java|kt|scala|cs|swift|php|exs?|lua|sh|sql|s?css|html|proto|graphql)$/;
/** An ignored folder with more files than this is some tool's too. */
const FOLDER_LIMIT = 5000;

/** What is in a worktree, as a change to `parent`. */
export interface Captured {
  tree: string;
  changes: FileChange[];
  /** New source files that an ignore rule keeps out of the tree. */
  hidden: string[];
}

/** Records a worktree's files as a tree in the project's repository. Commits that an agent made are thereby folded in. */
export async function capture(workspace: Workspace, parent: string): Promise<Captured> {
  const tree = await captureTree(workspace, parent);
  const unwritten = parseRecord(readIfExists(unwrittenFile(workspace)), z.array(z.string())) ?? [];
  const [changes, ignored] = await Promise.all([
    readChanges(workspace.git, parent, tree),
    ignoredFiles(workspace, unwritten),
  ]);
  const moved = await movedAmong(workspace, ignored, changes.filter(({ status }) => status === "deleted"));
  const hidden = ignored.filter((path) =>
    (SOURCE.test(path) || (DATA.test(path) && SOURCE_FOLDER.test(path))) && !moved.includes(path)
  );
  if (moved.length === 0) return { tree, changes, hidden };
  await addByForce(workspace.git, moved);
  const whole = await workspace.git.run(["write-tree"]);
  return { tree: whole, changes: await readChanges(workspace.git, parent, whole), hidden };
}

/** Every capture starts from the index that filled the worktree, so nothing that an earlier one stored has to be there still. */
export async function captureTree(workspace: Workspace, parent: string): Promise<string> {
  try {
    copyIndex(workspace.filledIndex, workspace.index);
    return await addAll(workspace);
  } catch {
    // The index is damaged, its objects were pruned, or a file can't be read. The files are what counts.
    mkdirSync(workspace.tree, { recursive: true });
    openUp(workspace.tree);
    for (const path of [workspace.index, `${workspace.index}.lock`]) removeIfExists(path);
    await workspace.git.run(["read-tree", parent]);
    return addAll(workspace);
  }
}

async function addByForce(git: Git, paths: readonly string[]): Promise<void> {
  if (paths.length > 0) {
    await git.run(["update-index", "--add", "--replace", "-z", "--stdin"], { input: paths.join("\0") });
  }
}

async function addAll(workspace: Workspace): Promise<string> {
  const { git, tree } = workspace;
  await followOwnIndex(workspace);
  for (;;) {
    const added = await git.attempt(["add", "--all"]);
    const embedded = [...added.stderr.matchAll(/embedded git repository: (.+)|'(.+)\/' does not have a commit/g)]
      .map((match) => match[1] ?? match[2] ?? "").filter((path) => existsSync(join(tree, path, ".git")));
    const submodules = embedded.length > 0 ? (await namedSubmodules(workspace)).map(({ path }) => path) : [];
    const nested = embedded.filter((path) => !submodules.includes(path));
    // Git only warns of a folder that it can't read.
    const hasFailed = added.code !== 0 || /could not open directory/.test(added.stderr);
    if (nested.length === 0 && hasFailed) throw gitFailure("add", added);
    if (nested.length === 0) return git.run(["write-tree"]);
    // A generator that ran `git init` would otherwise land as a link to a commit that nobody has.
    for (const path of nested) removeTree(join(tree, path, ".git"));
    await git.run(["update-index", "--force-remove", "--", ...nested]);
  }
}

/** The files don't show `git add -f`, `git rm --cached`, or on some disks a change of case. The agent's own index does. */
async function followOwnIndex(workspace: Workspace): Promise<void> {
  const own = join(workspace.ownRepository, "index");
  const isChanged = lstatSync(own, { throwIfNoEntry: false })?.isFile() &&
    !readFileSync(own).equals(readFileSync(workspace.index));
  if (!isChanged) return;
  const [ours, theirs] = await Promise.all([
    workspace.git.attempt(["ls-files", "-z"]),
    workspace.gitWith(own).attempt(["ls-files", "-z"]),
  ]);
  if (theirs.code !== 0) return;
  const [known, tracked] = [new Set(nulSeparated(ours.stdout)), new Set(nulSeparated(theirs.stdout))];
  const untracked = [...known].filter((path) => !tracked.has(path) && !workspace.submodules.includes(path));
  if (untracked.length > 0) {
    await workspace.git.run(["update-index", "--force-remove", "-z", "--stdin"], { input: untracked.join("\0") });
  }
  await addByForce(
    workspace.git,
    [...tracked].filter((path) => !known.has(path) && isFileIn(workspace, path)),
  );
}

/** Whether there is a file or a link at `path`, and no link on the way there. */
export function isFileIn({ tree }: Workspace, path: string): boolean {
  const stats = ifPossible(() => lstatSync(join(tree, path)));
  return Boolean(stats?.isFile() || stats?.isSymbolicLink()) &&
    realPath(join(tree, dirname(path))) === join(resolvedPath(tree), dirname(path));
}

function isOutput(path: string): boolean {
  const output = path.search(OUTPUT);
  return TOOLS.test(path) || (output >= 0 && !SOURCE_FOLDER.test(path.slice(0, output + 1)));
}

/** Notes what is there before an agent begins, and so isn't its work: the `given` paths, and what `setup` made. */
export async function noteUnwritten(
  workspace: Workspace,
  { given, hasSetup }: { given: string[]; hasSetup: boolean },
): Promise<void> {
  const made = hasSetup ? await ignoredFiles(workspace, given) : [];
  writeAnew(unwrittenFile(workspace), JSON.stringify([...given, ...made]));
}

function unwrittenFile({ folder }: Workspace): string {
  return join(folder, "unwritten");
}

/** The ignored files that an agent may have put there. */
async function ignoredFiles(workspace: Workspace, unwritten: readonly string[]): Promise<string[]> {
  const listed = await workspace.git.run([
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ]);
  const known = new Set(unwritten.map((path) => path.replace(/\/$/, "")));
  const isKnown = (path: string): boolean => path !== "." && (known.has(path) || isKnown(dirname(path)));
  const mayBeWritten = (path: string): boolean => !isOutput(path) && !isKnown(path.replace(/\/$/, ""));

  const files = new Set<string>();
  function gather(path: string, found: string[]): string[] {
    if (found.length > FOLDER_LIMIT || !mayBeWritten(path)) return found;
    if (!path.endsWith("/")) found.push(path);
    for (const entry of path.endsWith("/") ? readdirSync(join(workspace.tree, path), { withFileTypes: true }) : []) {
      if (entry.isDirectory() || entry.isFile()) gather(path + entry.name + (entry.isDirectory() ? "/" : ""), found);
    }
    return found;
  }
  for (const path of nulSeparated(listed)) {
    const found = ifPossible(() => gather(path, [])) ?? [];
    if (found.length <= FOLDER_LIMIT) { for (const file of found) files.add(file); }
  }
  return [...files];
}

/** A file that was tracked in spite of the ignore rules still is when it moves: it has the same name, or the same text. */
async function movedAmong(
  workspace: Workspace,
  ignored: readonly string[],
  deleted: readonly FileChange[],
): Promise<string[]> {
  if (ignored.length === 0 || deleted.length === 0) return [];
  const { git, tree, host: { objects } } = workspace;
  const input = deleted.map(({ path }) => `./${path}\0`).join("");
  const matched = new Set(
    nulSeparated((await git.attempt(["check-ignore", "--no-index", "-z", "--stdin"], { input })).stdout),
  );
  const gone = deleted.filter(({ path }) => matched.has(`./${path}`));
  const [names, ids] = [new Set(gone.map(({ path }) => basename(path))), new Set(gone.map(({ before }) => before.id))];
  const sizes = new Set(await Promise.all([...ids].map((id) => objects.sizeOf(id))));
  const sizeOf = (path: string): number => lstatSync(join(tree, path)).size;
  const alike = ignored.filter((path) => sizeOf(path) > 0 && sizes.has(sizeOf(path)) && !path.includes("\n"));
  const hashes = alike.length > 0
    ? outputLines(await git.run(["hash-object", "--stdin-paths"], { input: `${alike.join("\n")}\n` }))
    : [];
  const same = new Set(alike.filter((_, index) => ids.has(hashes[index] ?? "")));
  return ignored.filter((path) => same.has(path) || names.has(basename(path)));
}
