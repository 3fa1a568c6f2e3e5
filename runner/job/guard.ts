import { realpathSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import picomatch from "picomatch";
import { nulSeparated } from "../../src/git/git.ts";
import { inProject, projectPrefix } from "../../src/git/repository.ts";
import { details } from "../../src/plan/details.ts";
import type { Subtask } from "../../src/plan/milestone.ts";
import type { LineSettings } from "../../src/settings/line_settings.ts";
import { ifExists, readIfExists } from "../../src/system/files.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { forgetSetup, MANIFESTS } from "../../src/workspace/prepare.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { GuardedChange } from "../queue/land.ts";
import { entriesOf, findCheckScripts } from "./check_scripts.ts";
import { type Sifted, siftWork } from "./sift.ts";
import { CONFLICT_MARKER } from "./worktree.ts";

const ADDED_MARKER = new RegExp(`^\\+${CONFLICT_MARKER}`, "m");

/** What the guard looks at. */
interface GuardInput {
  workspace: Workspace;
  line: { settings: LineSettings };
  subtask: Subtask;
}

/**
 * Decides whether what the agent left on top of `given` may be checked at all. It also gives the commit that the work
 * is really on, and the protected paths to put back.
 */
export async function guard(
  job: GuardInput,
  given: string,
): Promise<{ change: GuardedChange | Failure; parent: string; undo: string[] }> {
  const { workspace, line: { settings } } = job;
  const { parent, tree, changes, secrets } = await siftWork(workspace, given, settings.copy);
  const refuse = (why: string, output = "") => ({ change: failure(why, output), parent, undo: [] });
  if (settings.setup.length > 0 && changes.some(({ path }) => picomatch.isMatch(path, MANIFESTS, { dot: true }))) {
    forgetSetup(workspace);
  }
  if (secrets.length > 0) {
    return refuse(
      `the change adds a secret in ${secrets.join(", ")}`,
      "Secrets never land. Read them from the environment instead.",
    );
  }
  const unmerged = changes.filter((change) => ADDED_MARKER.test(change.addedLines()));
  if (unmerged.length > 0) {
    return refuse(`conflict markers are left in ${unmerged.map(({ path }) => path).join(", ")}`);
  }
  if (workspace.submodules.length > 0) {
    const edited = nulSeparated(
      await workspace.git.run(["diff-files", "-z", "--name-only", "--ignore-submodules=none"]),
    );
    if (edited.length > 0) {
      return refuse(`changes inside the submodule ${edited.join(", ")} can't land in this repository`);
    }
  }

  const touched = await protectedChanges(job, { parent, changes });
  if (touched.length > 0) {
    const what = touched.map(({ path, entry }) => entry ? `the \`${entry}\` entry of ${path}` : path).join(", ");
    const change = failure(
      `the change touches a protected path: ${what}`,
      "It has been put back as it was. Leave it so.",
    );
    return { change, parent, undo: touched.map(({ path }) => path) };
  }
  return { change: { kind: "guarded", parent, tree, files: changes }, parent, undo: [] };
}

async function protectedChanges(
  { workspace, line: { settings }, subtask }: GuardInput,
  { parent, changes }: Pick<Sifted, "parent" | "changes">,
): Promise<{ path: string; entry?: string }[]> {
  const prefix = projectPrefix(workspace.host.project);
  const isListed = settings.protect.length > 0
    ? picomatch(settings.protect.flatMap(asGitignoreReadsIt), { dot: true })
    : () => false;
  const touched: { path: string; entry?: string }[] = changes.filter(({ path }) =>
    path === ".gitmodules" || isListed(inProject(prefix, path))
  );
  const existing = changes.filter((change) => change.status !== "added" && !touched.includes(change));
  if (existing.length === 0) return touched;

  const readNew = (path: string): string | undefined => readIfExists(join(workspace.cwd, path));
  const readOld = async (path: string): Promise<string | undefined> => {
    const inTree = posix.join(prefix, path);
    if (!changes.some((change) => change.path === inTree)) return readNew(path);
    return (await workspace.git.attempt(["cat-file", "blob", `${parent}:${inTree}`])).stdout;
  };
  const packages = existing.map(({ path }) => posix.relative(prefix || ".", path)).filter((path) =>
    path.endsWith("package.json")
  );
  const scripts = await findCheckScripts(
    { checks: settings.verify ?? [], ownChecks: details(subtask).checks, packages },
    readOld,
  );
  // A check may reach its script through a link.
  const targets = [...scripts.files].map((file) =>
    ifExists(() => relative(realpathSync(workspace.cwd), realpathSync(join(workspace.cwd, file))))
  );
  for (const { path, status } of existing) {
    const own = posix.relative(prefix || ".", path);
    if (scripts.files.has(own) || targets.includes(own)) touched.push({ path });
    const names = [...scripts.entries.get(own) ?? []];
    if (names.length === 0) continue;
    const [before, after] = [entriesOf(await readOld(own)), entriesOf(status === "deleted" ? "" : readNew(own))];
    const entry = names.find((name) => !isDeepStrictEqual(before[name], after[name]));
    if (entry) touched.push({ path, entry });
  }
  return touched;
}

/** A folder protects what is in it, and a name with no slash is protected at any depth. */
function asGitignoreReadsIt(glob: string): string[] {
  const bare = glob.replace(/\/+$/, "");
  const anchored = bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
  return [anchored, `${anchored}/**`];
}
