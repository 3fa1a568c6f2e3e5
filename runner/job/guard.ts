import { realpathSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import picomatch from "picomatch";
import { inProject, projectPrefix } from "../../src/gates/own_paths.ts";
import { nulSeparated } from "../../src/git/git.ts";
import type { Landing } from "../../src/journal/landings.ts";
import { details } from "../../src/plan/details.ts";
import { TEST_OR_CHECK } from "../../src/review/test_paths.ts";
import { ifExists, readIfExists } from "../../src/system/files.ts";
import { forgetSetup, MANIFESTS } from "../../src/workspace/prepare.ts";
import { type Failure, failure, type Job } from "../loop/run.ts";
import { entriesOf, findCheckScripts } from "./check_scripts.ts";
import type { FileChange } from "./read_changes.ts";
import { siftWork } from "./sift.ts";

/** A change that may go on to the checks. */
export interface Guarded {
  kind: "guarded";
  tree: string;
  changes: FileChange[];
  alteredTests: Landing["alteredTests"];
}

/** Decides whether what the agent left may be checked at all. `changes` is empty when it left nothing. */
export async function guard(job: Job): Promise<Guarded | Failure> {
  const { workspace, line: { settings } } = job;
  const { parent, tree, changes, secrets } = await siftWork(workspace, job.parent, settings.copy);
  job.parent = parent;
  if (settings.setup.length > 0 && changes.some(({ path }) => picomatch.isMatch(path, MANIFESTS, { dot: true }))) {
    forgetSetup(workspace);
  }
  if (secrets.length > 0) {
    return failure(
      `the change adds a secret in ${secrets.join(", ")}`,
      "Secrets never land. Read them from the environment instead.",
    );
  }
  // The markers that ops hands to an agent are labelled with commits.
  const unmerged = changes.filter((change) => /^\+(<{7}|>{7}) [0-9a-f]{40}/m.test(change.addedLines()));
  if (unmerged.length > 0) {
    return failure(`conflict markers are left in ${unmerged.map(({ path }) => path).join(", ")}`);
  }
  if (workspace.submodules.length > 0) {
    const edited = nulSeparated(
      await workspace.git.run(["diff-files", "-z", "--name-only", "--ignore-submodules=none"]),
    );
    if (edited.length > 0) {
      return failure(`changes inside the submodule ${edited.join(", ")} can't land in this repository`);
    }
  }

  const touched = await protectedChanges(job, changes);
  if (touched.length > 0) {
    job.undo = touched.map(({ path }) => path);
    const what = touched.map(({ path, entry }) => entry ? `the \`${entry}\` entry of ${path}` : path).join(", ");
    return failure(`the change touches a protected path: ${what}`, "It has been put back as it was. Leave it so.");
  }
  const altered = changes.filter(({ path, status }) => status !== "added" && TEST_OR_CHECK.test(path));
  return {
    kind: "guarded",
    tree,
    changes,
    alteredTests: altered.map(({ path, status }) => ({ path, isDeleted: status === "deleted" })),
  };
}

async function protectedChanges(job: Job, changes: readonly FileChange[]): Promise<{ path: string; entry?: string }[]> {
  const { workspace, line: { settings, run } } = job;
  const prefix = projectPrefix(run.project);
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
    return (await workspace.git.attempt(["cat-file", "blob", `${job.parent}:${inTree}`])).stdout;
  };
  const packages = existing.map(({ path }) => posix.relative(prefix || ".", path)).filter((path) =>
    path.endsWith("package.json")
  );
  const scripts = await findCheckScripts(
    { checks: settings.verify ?? [], ownChecks: details(job.subtask).checks, packages },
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
