import { statSync } from "node:fs";
import { resolve } from "node:path";
import { stopSignatureIn } from "../../gates/edit_gate.ts";
import { readGate } from "../../gates/read_gates.ts";
import { outputLines } from "../../git/git.ts";
import type { Synced } from "./last_synced.ts";
import { textAt } from "./past_versions.ts";
import type { SharedBranch } from "./shared_branch.ts";

const MOVES = 1000;

/** A time during which HEAD had one version of a file, or none. */
export interface Stay {
  blob: string | undefined;
  /** Where HEAD was meanwhile, newest first. */
  commits: string[];
  /** Whether that version was committed in this checkout, rather than brought by git. */
  isOwn: boolean;
}

/** What the reflog tells of a file, newest first. */
export async function staysOf(branch: SharedBranch, path: string): Promise<Stay[]> {
  const flags = ["--walk-reflogs", "--no-show-signature", `--max-count=${MOVES}`, "--format=%H %gs"];
  const moves = outputLines((await branch.git.attempt(["log", ...flags, "HEAD", "--"])).stdout)
    .map((row) => ({ commit: row.slice(0, row.indexOf(" ")), action: row.slice(row.indexOf(" ") + 1) }))
    // A rebase takes one's own commits away, only to put them back.
    .filter(({ action }) => !/^(rebase|pull)[^:]*\((?!finish|abort)\w+\):/.test(action));
  const tracked = branch.checkoutPathOf(path);
  const blobs = await Promise.all(moves.map(({ commit }) => branch.objects.resolve(`${commit}:${tracked}`)));
  const stays: Stay[] = [];
  let commits: string[] = [];
  for (const [index, { commit, action }] of moves.entries()) {
    commits.push(commit);
    if (index + 1 < moves.length && blobs[index + 1] === blobs[index]) continue;
    stays.push({ blob: blobs[index], commits, isOwn: /^commit(?! \(merge)/.test(action) });
    commits = [];
  }
  return stays;
}

/** The stay of HEAD's version of a file, if that was committed here since the file was last synced. */
export async function newOwnStay(branch: SharedBranch, path: string, synced?: Synced): Promise<Stay | undefined> {
  const [stay] = await staysOf(branch, path);
  return stay?.isOwn && !stay.commits.includes(synced?.head ?? "") ? stay : undefined;
}

/**
 * Whether a pending stop is one that `ops stop` published, and that was here before while its resolution wasn't.
 * Nobody types its signature again, so a stash or a squash has carried it.
 */
export async function isCarriedStop(
  branch: SharedBranch,
  { path, local, synced }: { path: string; local: string; synced: Synced | undefined },
  published: string | undefined,
): Promise<boolean> {
  const signature = stopSignatureIn(local);
  if (!signature || !published?.includes(signature)) return false;
  const stays = await staysOf(branch, path);
  const tracked = branch.checkoutPathOf(path);
  const texts = await Promise.all(stays.map(({ commits }) => textAt(branch, commits[0], tracked)));
  const wasResolved = texts.some((one) => one?.includes(signature) && readGate(path, one).isResolved);
  return !wasResolved && (synced?.base === local || texts.includes(local, 1));
}

/** Whether HEAD has gained published changes to a file since it was synced, even some that cancel out. */
export async function wasPulledSince(
  branch: SharedBranch,
  path: string,
  { synced: { head }, tip }: { synced: Synced; tip: string | undefined },
): Promise<boolean> {
  if (!head || !tip || head === await branch.objects.resolve("HEAD")) return false;
  const fork = (await branch.git.attempt(["merge-base", "HEAD", tip])).stdout.trim();
  const only = `:(literal)${branch.checkoutPathOf(path)}`;
  return fork !== "" && (await branch.git.attempt(["rev-list", "-1", fork, `^${head}`, "--", only])).stdout !== "";
}

/** Whether git has put a tracked file back since it was synced, as `restore` and `stash` do. */
export async function wasRestored(branch: SharedBranch, path: string, synced: Synced): Promise<"yes" | "no" | "maybe"> {
  // The index notes when the file last was as git has it.
  const tracked = branch.checkoutPathOf(path);
  const { stdout } = await branch.git.attempt(["ls-files", "--stage", "--debug", "--", `:(literal)${tracked}`]);
  const [, blob, seconds = "0", nanoseconds = "0"] = /^\d+ (\w+)[^]*?mtime: (\d+):(\d+)/.exec(stdout) ?? [];
  const writtenNs = BigInt(seconds) * 10n ** 9n + BigInt(nanoseconds);
  if (Number(writtenNs) / 1e6 <= synced.at || blob !== await branch.objects.resolve(`HEAD:${tracked}`)) return "no";
  // `git status` notes an editor's save too. But an index is born as its lock, under which only git writes files.
  const index = resolve(branch.git.cwd, await branch.git.run(["rev-parse", "--git-path", "index"]));
  const { birthtimeNs, mtimeNs = 0n } = statSync(index, { bigint: true, throwIfNoEntry: false }) ?? {};
  return birthtimeNs && birthtimeNs <= writtenNs && writtenNs <= mtimeNs ? "yes" : "maybe";
}
