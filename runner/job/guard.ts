import { dirname, isAbsolute, join, normalize } from "node:path";
import { textOfBlob } from "../../src/git/object_reader.ts";
import { SYMLINK } from "../../src/git/read_changes.ts";
import { inProject, projectPrefix } from "../../src/git/repository.ts";
import { details } from "../../src/plan/details.ts";
import type { Subtask } from "../../src/plan/milestone.ts";
import { allowAnnotation } from "../../src/plan/subtask_body.ts";
import type { LineSettings } from "../../src/settings/line_settings.ts";
import { isWithin, resolvedPath } from "../../src/system/files.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { shortList } from "../../src/text/plain.ts";
import { patternFor } from "../../src/workspace/match_paths.ts";
import { submoduleEdits } from "../../src/workspace/submodules.ts";
import { type Workspace, workspacesFolder } from "../../src/workspace/workspace.ts";
import type { GuardedChange } from "../queue/land.ts";
import { sortChanges } from "./protect.ts";
import { type Sifted, siftWork } from "./sift.ts";

const SIZE_LIMIT = 50 * 2 ** 20;
const NAMED = 10;

/** What the guard found. It also gives the commit that the work is really on, and the protected paths to put back. */
export interface Guarded {
  change: GuardedChange | Failure;
  parent: string;
  undo: string[];
}

/** Decides whether what the agent left on top of `given` may be checked at all. */
export async function guard(
  workspace: Workspace,
  given: string,
  { settings, subtask }: { settings: LineSettings; subtask: Subtask },
): Promise<Guarded> {
  const { allowed: allow, checks: ownChecks } = details(subtask);
  const sifted = await siftWork(workspace, given, { settings, allow });
  const { parent, tree, changes, allowed, hidden } = sifted;
  const refusal = (why: string, paths: readonly string[], advice: string): Failure => {
    const patterns = paths.slice(0, NAMED).map((path) =>
      patternFor(inProject(projectPrefix(workspace.host.project), path))
    );
    const opener = `A person can let it through by writing ${allowAnnotation(patterns)} on the subtask.`;
    return failure(why, paths.length > 0 ? `${advice}\n${opener}` : advice);
  };

  const objection = await objectionTo(workspace, sifted);
  if (objection) return { change: refusal(objection.why, objection.paths, objection.advice), parent, undo: [] };

  const { touched, checkFiles } = await sortChanges(workspace, sifted, { settings, ownChecks });
  if (touched.length > 0) {
    const undo = touched.map(({ path }) => path);
    const what = shortList(touched.map(({ path, entry }) => entry ? `the \`${entry}\` entry of ${path}` : path), NAMED);
    const advice =
      "It has been put back as it was. Leave it so, or if the subtask needs it, report that you are blocked.";
    return { change: refusal(`the change touches a protected path: ${what}`, undo, advice), parent, undo };
  }
  workspace.pin(tree);
  return { change: { kind: "guarded", parent, tree, files: changes, checkFiles, allowed, hidden }, parent, undo: [] };
}

/** The first thing wrong with what the files hold. `paths` are those that an `(allow: ...)` would let through. */
async function objectionTo(
  workspace: Workspace,
  sifted: Sifted,
): Promise<{ why: string; paths: string[]; advice: string } | undefined> {
  const { secrets, allowed, sizes } = sifted;
  if (secrets.length > 0) {
    const why = `the change adds a secret in ${shortList(secrets.map(({ path }) => path), NAMED)}`;
    const paths = secrets.filter(({ isCertain }) => !isCertain).map(({ path }) => path);
    const advice = secrets.some(({ path }) => sifted.exposed.includes(path))
      ? "A git filter, such as an encryption, covered that text and no longer would. Cover it in .gitattributes."
      : "Secrets never land. Read them from the environment instead.";
    return { why, paths, advice };
  }
  const unmerged = sifted.unmerged.filter((path) => !allowed.has(path));
  if (unmerged.length > 0) {
    return {
      why: `conflict markers are left in ${shortList(unmerged, NAMED)}`,
      paths: unmerged,
      advice: "Merge both sides.",
    };
  }
  const [edited] = await submoduleEdits(workspace, sifted.tree);
  if (edited) {
    const why = `changes inside the submodule ${edited.submodule} can't land in this repository`;
    return { why, paths: [], advice: `They are in ${shortList(edited.files, NAMED)}.` };
  }
  for (const { path, before, after } of sifted.changes.filter(({ path }) => !allowed.has(path))) {
    const size = sizes.get(path) ?? 0;
    const wasThere = async (): Promise<boolean> =>
      sifted.changes.some((other) => other.before.id === after.id) ||
      await workspace.host.objects.sizeOf(before.id) > SIZE_LIMIT;
    if (size > SIZE_LIMIT && !await wasThere()) {
      const why = `${path} is ${Math.round(size / 2 ** 20)} MB, over the limit of ${
        SIZE_LIMIT / 2 ** 20
      } MB for a file that isn't in LFS`;
      return { why, paths: [path], advice: "It would stay in the history for good." };
    }
    if (after.mode === SYMLINK && await leadsIntoWorktrees(workspace, path, after.id)) {
      const advice = "It would dangle anywhere else. Make it relative, to a path of the repository.";
      return {
        why: `the link ${path} points into a worktree, or out of the repository beside one`,
        paths: [path],
        advice,
      };
    }
  }
  return undefined;
}

async function leadsIntoWorktrees({ host, tree }: Workspace, path: string, blob: string): Promise<boolean> {
  const target = await textOfBlob(host.objects, blob) ?? "";
  const worktrees = workspacesFolder(host.project);
  if (isAbsolute(target)) {
    // In the sandbox, a worktree has the checkout's path.
    return [worktrees, resolvedPath(worktrees), host.project.repository.top].some((folder) =>
      isWithin(normalize(target), folder)
    );
  }
  return !isWithin(join(tree, dirname(path), target), tree);
}
