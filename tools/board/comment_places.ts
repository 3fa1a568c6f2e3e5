import type { Git } from "../../src/git/git.ts";
import { changedFiles } from "../../src/review/changed_files.ts";
import type { Work } from "../../src/review/locate_work.ts";
import type { PlacedComment } from "./comment_text.ts";
import type { LineComment } from "./review_notes.ts";

const HUNKS_ONLY = ["diff", "--no-ext-diff", "--no-textconv", "--unified=0", "--inter-hunk-context=0"];

/** A comment counts lines in the commit that was read. The agent starts from the line's tip, where they may have moved. */
export async function placedAtTip(
  git: Git,
  { tips, commits }: Work,
  comments: readonly LineComment[],
): Promise<PlacedComment[]> {
  if (comments.length === 0) return [];
  const changes = [...(await changedFiles(git, commits.map(({ id }) => id))).values()].flat();
  const placed: PlacedComment[] = [];
  for (const comment of comments) {
    const read = changes.findLastIndex(({ path, blobs }) => path === comment.path && blobs[1] === comment.blob);
    const path = changes.slice(read + 1).reduce((name, { from, path }) => from === name ? path : name, comment.path);
    const diff = comment.isRemoved ? undefined : await git.attempt([
      ...HUNKS_ONLY,
      "--end-of-options",
      comment.blob,
      `${tips.line ?? tips.target}:${path}`,
      "--",
    ]);
    placed.push(diff?.code === 0 ? { ...comment, path, ...lineAfter(diff.stdout, comment.line) } : comment);
  }
  return placed;
}

function lineAfter(patch: string, line: number): Pick<PlacedComment, "line" | "hasChanged"> {
  let shift = 0;
  for (const hunk of patch.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)) {
    const [start = 0, removed = 0, newStart = 0, added = 0] = hunk.slice(1).map((count) => Number(count ?? 1));
    // A hunk that removes nothing names the line above it.
    if (line < (removed > 0 ? start : start + 1)) break;
    if (line < start + removed) {
      return { line: Math.max(1, newStart + Math.min(line - start, Math.max(0, added - 1))), hasChanged: true };
    }
    shift += added - removed;
  }
  return { line: line + shift };
}
