import { Buffer } from "node:buffer";
import { join } from "node:path";
import type { Environment } from "../system/child.ts";
import { detachedEnvironment } from "../system/environment.ts";
import { readIfExists } from "../system/files.ts";
import type { Finished, ShellPool } from "../system/shell_pool.ts";
import { OpsError } from "../text/errors.ts";
import { type CallLimits, withinLimits } from "./call_limits.ts";
import { remoteName } from "./remote_name.ts";
import { findRepository, type Repository } from "./repository.ts";

export interface GitOptions extends CallLimits {
  input?: string;
  env?: Environment;

  /** Gets stdout as it comes, in place of the result, so that memory stays flat. */
  onStdout?(chunk: Buffer): void;
  /** The refs that the command writes or deletes, so that their locks can be freed if it is killed. */
  updates?: readonly string[];
  deletes?: readonly string[];
}

export interface GitResult {
  code: number;
  stdout: string;
  bytes: Buffer;
  stderr: string;
}

/** Git, tied to one repository. */
export interface Git {
  cwd: string;
  /** The remote that the plan and the lines are shared through. It may not exist: see `hasRemote`. */
  readonly remote: string;
  /** Once this aborts, each call has only seconds left. */
  readonly interruption?: AbortSignal;
  /** Gives stdout without its last line end, and throws unless git exits 0. */
  run(args: readonly string[], options?: GitOptions): Promise<string>;
  /** For commands whose exit code is an answer. */
  attempt(args: readonly string[], options?: GitOptions): Promise<GitResult>;
}

// A hook that fails or waits must not stop a run, and background upkeep would be cut short with the call.
const OWN_CONFIG = [
  ...["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"],
  // What git prints is parsed, so it can't be as the person likes to read it.
  ...["i18n.logOutputEncoding=UTF-8", "i18n.commitEncoding=UTF-8", "color.ui=false", "color.diff=false"],
  ...["color.grep=false", "grep.fullName=false", "log.showRoot=true", "log.follow=false", "diff.relative=false"],
  ...["diff.submodule=short", "diff.suppressBlankEmpty=false", "diff.autoRefreshIndex=true"],
];

/** What a call says that was ended by its time limit or its signal. */
export const NO_ANSWER = "no answer in time";

/** Git leaves new objects and refs to the disk's leisure, and work that recovery counts on must outlast a power cut. */
export const FLUSHED = ["core.fsync=loose-object,reference"];

/** Opens git in `cwd`. `config` and `env` apply to every command. `shells` start the local ones sooner. */
export function openGit(
  cwd: string,
  fixed: {
    config?: readonly string[];
    env?: Environment;
    shells?: ShellPool;
    remote?: () => string;
    interruption?: AbortSignal;
  } = {},
): Git {
  const { interruption } = fixed;
  const prefix = ["git", ...[...OWN_CONFIG, ...fixed.config ?? []].flatMap((setting) => ["-c", setting])];

  async function attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const { updates = [], deletes = [], ...rest } = options;
    const repository = updates.length + deletes.length > 0 && findRepository(cwd);
    if (repository) {
      const locks = [...updates, ...deletes].map((ref) => `${ref}.lock`);
      if (deletes.length > 0) locks.push("packed-refs.lock", "packed-refs.new");
      return (await import("./ref_locks.ts")).takingLocks(repository.commonFolder, locks, () => attempt(args, rest));
    }
    const call = { ...rest, cwd, env: { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", ...fixed.env, ...rest.env } };
    const suitsShell = !rest.timeoutMs && !rest.signal?.aborted && !rest.onStdout && !rest.input?.includes("\0");
    const { code, stdout, stderr } = await withinLimits({ ...rest, interruption }, async (signal) => {
      const finished = await (suitsShell && fixed.shells?.run || runDirectly)([...prefix, ...args], {
        ...call,
        signal,
      });
      if (!signal.aborted || finished.code === 0) return finished;
      // Its exit code would pass for an answer.
      if (!rest.timeoutMs && !rest.signal) {
        throw new OpsError(`git ${commandOf(args)} didn't finish in time, in ${cwd}`);
      }
      return { ...finished, code: 128, stderr: Buffer.from(NO_ANSWER) };
    });
    return {
      code,
      bytes: stdout,
      get stdout() {
        return stdout.toString();
      },
      stderr: stderr.toString().trim(),
    };
  }

  async function run(args: readonly string[], options?: GitOptions): Promise<string> {
    const result = await attempt(args, options);
    if (result.code !== 0) throw gitFailure(commandOf(args), result);
    return result.stdout.replace(/\n$/, "");
  }

  let remote: string | undefined;
  return {
    ...{ cwd, run, attempt, interruption },
    get remote() {
      return remote ??= fixed.remote?.() ?? remoteName(findRepository(cwd));
    },
  };
}

function commandOf(args: readonly string[]): string {
  return args.find((arg) => /^[a-z][a-z-]+$/.test(arg)) ?? "";
}

async function runDirectly(argv: readonly string[], options: GitOptions & { cwd: string }): Promise<Finished> {
  // Loaded late: most queries start no process, and `node:child_process` is slow to load.
  const { outputOf } = await import("../system/child.ts");
  const env = { ...detachedEnvironment(), ...options.env };
  const { exit, stdout, stderr } = await outputOf(argv, {
    ...options,
    env,
    timeoutMs: undefined,
    sparesDescendants: true,
  });
  if (exit.kind === "unstartable") {
    throw new OpsError(`cannot run git in ${options.cwd}: ${exit.cause}`, { fix: "install git 2.38 or later" });
  }
  return { code: exit.kind === "exited" ? exit.code : 128, stdout, stderr };
}

export function gitFailure(command: string, result: GitResult): OpsError {
  return new OpsError(`git ${command} failed: ${result.stderr || `exit ${result.code}`}`);
}

/** Splits the output of a command that was given `-z`. */
export function nulSeparated(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

export function outputLines(output: string): string[] {
  return output.split("\n").filter(Boolean);
}

/** The commit that each name stands for, or `undefined`, from one process. */
export async function resolveCommits(
  git: Git,
  names: readonly (string | undefined)[],
): Promise<(string | undefined)[]> {
  if (names.length === 0) return [];
  const input = names.map((name = "") => `${name}^{commit}\n`).join("");
  const answers = await git.run(["cat-file", "--batch-check=%(objectname)"], { input });
  return answers.split("\n").map((answer) => /^[0-9a-f]+$/.test(answer) ? answer : undefined);
}

export async function isAncestor(git: Git, ancestor: string, commit: string): Promise<boolean> {
  if (ancestor === commit) return true;
  const result = await git.attempt(["merge-base", "--is-ancestor", ancestor, commit]);
  if (result.code > 1) throw gitFailure("merge-base", result);
  return result.code === 0;
}

export function commitTree(
  git: Git,
  tree: string,
  commit: { parents: string[]; message: string; env?: Environment },
): Promise<string> {
  return git.run(["commit-tree", tree, ...commit.parents.flatMap((parent) => ["-p", parent])], {
    input: commit.message,
    env: commit.env,
  });
}

/** Merges two commits with no worktree. The files in `conflicts` hold both sides, between markers. */
export async function mergeTrees(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const result = await git.attempt(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs]);
  const [tree, ...conflicts] = nulSeparated(result.stdout);
  if (result.code > 1 || !tree) throw gitFailure("merge-tree", result);
  // Some conflicts, such as a folder renamed two ways, belong to no one file.
  return { tree, conflicts: result.code === 1 && conflicts.length === 0 ? ["(renamed folders)"] : conflicts };
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 10);
}

/** The paths that differ between two commits or trees, from the repository's top. */
export async function changedPaths(git: Git, from: string, to: string): Promise<string[]> {
  return nulSeparated(await git.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--"]));
}

export async function branchAt(repository: Pick<Repository, "gitFolder" | "worktree">): Promise<string | undefined> {
  const branch = /^ref: refs\/heads\/(.+)/.exec(readIfExists(join(repository.gitFolder, "HEAD")) ?? "")?.[1];
  // A repository that keeps its refs in a reftable leaves this placeholder in the file.
  if (branch !== ".invalid") return branch;
  return await openGit(repository.worktree).run(["branch", "--show-current"]) || undefined;
}

/** The changed and new paths of a checkout, from its top. */
export async function uncommittedPaths(git: Git, flags: readonly string[] = []): Promise<string[]> {
  const status = await git.run(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ...flags]);
  return nulSeparated(status).map((entry) => entry.slice(3));
}

/** The first `limit` bytes of what a command prints, however much more there is. */
export async function firstOutput(git: Git, args: readonly string[], limit: number): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  await git.run(args, { onStdout: (chunk) => void (length < limit && chunks.push(chunk) && (length += chunk.length)) });
  return Buffer.concat(chunks).toString("utf8", 0, limit);
}

export async function deleteRefs(git: Git, refs: readonly string[]): Promise<void> {
  await git.attempt(["update-ref", "--stdin"], { input: refs.map((ref) => `delete ${ref}\n`).join(""), deletes: refs });
}
