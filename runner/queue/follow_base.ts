import { inProject, ownKind, projectPrefix } from "../../src/gates/own_paths.ts";
import { changedPaths, commitTree, isAncestor, mergeTrees, shortCommit } from "../../src/git/git.ts";
import { fetchRefs } from "../../src/git/remote.ts";
import { readLog } from "../../src/history/log.ts";
import { workIn } from "../../src/history/work_in.ts";
import { OpsError } from "../../src/text/errors.ts";
import type { Line } from "../loop/run.ts";
import { holdsOnlyDroppedCommits, noteFollowed } from "./rewritten_base.ts";

export async function fetchBase({ run, base: { upstream } }: Line): Promise<void> {
  if (!upstream) return;
  const options = { remote: upstream.remote, timeoutMs: 30_000, signal: run.options.signal };
  const cause = await fetchRefs(run.project.git, [`+${upstream.remoteRef}:${upstream.ref}`], options);
  if (cause) {
    run.warn(
      `cannot fetch ${upstream.ref.replace("refs/remotes/", "")}, so the line may start from older code: ${cause}`,
    );
  }
}

/** The base's commit, or its upstream's when that is ahead or when the line would publish unpushed code. */
export async function baseTip({ run, base, branch }: Line): Promise<string> {
  const [local, upstream] = await Promise.all([
    run.objects.resolve(base.ref),
    base.upstream && run.objects.resolve(base.upstream.ref),
  ]);
  if (!local) throw new OpsError(`the base branch \`${base.name}\` was deleted during the run`);
  if (!upstream || await isAncestor(run.project.git, local, upstream)) return upstream ?? local;
  if (branch.isPushed) {
    run.warn(`${base.name} has commits that aren't pushed, which builds won't see, since ${branch.name} is`);
  }
  return branch.isPushed ? upstream : local;
}

/** Starts the line at `base`, or brings `base` into it. Call it in the line's turn. A line is never rewritten. */
export async function followBase(line: Line, base: string): Promise<string> {
  for (;;) {
    const tip = await line.branch.tip();
    const next = tip && !await holdsOnlyDroppedCommits(line, { tip, base }) ? await withBase(line, tip, base) : base;
    if (next !== tip && !await line.branch.move(tip, next)) continue;
    noteFollowed(line, base);
    if (next === tip) return tip;
    const text = `${line.branch.name} ${tip ? "now holds" : "starts from"} ${line.base.name} at ${shortCommit(base)}`;
    line.run.emit({ type: "note", line: line.name, text });
    return next;
  }
}

/** Whether more than plans and gates differ. With a shared plan on the base, every claim moves the base. */
export async function codeDiffers({ run: { project } }: Line, from: string, to: string): Promise<boolean> {
  if (from === to) return false;
  const paths = await changedPaths(project.git, from, to);
  return paths.some((path) => !ownKind(inProject(projectPrefix(project), path)));
}

async function withBase(line: Line, tip: string, base: string): Promise<string> {
  const { git } = line.run.project;
  if (tip === base) return tip;
  const fork = (await git.attempt(["merge-base", tip, base])).stdout.trim();
  const names = { line: line.branch.name, base: line.base.name };
  if (!fork) {
    throw new OpsError(`${names.line} and ${names.base} share no history`, {
      fix: "set `runner.base` to the line's base",
    });
  }
  if (!await codeDiffers(line, fork, base)) return tip;
  if (fork === tip) return base;

  const merge = { parents: [tip, base], message: `Merge ${names.base} into ${names.line}\n` };
  if (await isAllInBase(line, tip, base)) return commitTree(git, `${base}^{tree}`, merge);
  const { tree, conflicts } = await mergeTrees(git, tip, base);
  if (conflicts.length === 0) return commitTree(git, tree, merge);
  const commit = shortCommit(base);
  throw new OpsError(`cannot merge ${names.base} into ${names.line}: they conflict`, {
    in: conflicts.slice(0, 20).join("\n"),
    "to settle it": `git switch ${names.line} && git merge ${commit}\nfix the conflicts, commit, and switch back`,
    then: `ops autobuild ${line.name}`,
  });
}

async function isAllInBase({ run }: Line, tip: string, base: string): Promise<boolean> {
  const work: string[] = [];
  for (
    const { id, tree, parents: [, merged] } of (await readLog(run.project.git, [tip, `^${base}`], ["--first-parent"]))
      .values()
  ) {
    if (!merged) work.push(id);
    // A merge of anything but the base is work too, and nothing could show that the base has it.
    else if (!await isAncestor(run.project.git, merged, base)) return false;
    // There the line took the base's tree, so all that is older was in the base.
    else if (tree === await run.objects.resolve(`${merged}^{tree}`)) break;
  }
  return (await workIn(run.project.git, work, [base])).size === work.length;
}
