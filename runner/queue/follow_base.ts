import * as z from "zod/mini";
import { ownKind } from "../../src/gates/own_paths.ts";
import { changedPaths, isAncestor, mergeTrees, outputLines, shortCommit } from "../../src/git/git.ts";
import { inProject, projectPrefix } from "../../src/git/repository.ts";
import { readLog } from "../../src/history/log.ts";
import { newerOf } from "../../src/history/tips.ts";
import { workIn } from "../../src/history/work_in.ts";
import { type Records, records } from "../../src/journal/records.ts";
import { OpsError } from "../../src/text/errors.ts";
import { commitOnLine, type Line } from "./line.ts";

/** The base's commit, or its upstream's when that is ahead or when the line would publish unpushed code. */
export async function baseTip({ host: { objects, project }, base, branch }: Line): Promise<string> {
  const [local, upstream] = await Promise.all([
    objects.resolve(base.ref),
    base.upstream && objects.resolve(base.upstream.ref),
  ]);
  const newer = local && await newerOf(project.git, local, upstream);
  if (!newer) throw new OpsError(`the base branch \`${base.name}\` was deleted during the run`);
  if (!branch.isPushed || !upstream || newer === upstream) return newer;
  project.warn(`${base.name} has commits that aren't pushed, which builds won't see, since ${branch.name} is`);
  return upstream;
}

/** The commit that starts the line at `base`, or brings `base` into it. A line is never rewritten. */
export async function withBase(line: Line, tip: string | undefined, base: string): Promise<string> {
  return tip && !await holdsOnlyDroppedCommits(line, { tip, base }) ? mergedWithBase(line, tip, base) : base;
}

/** Moves the line to what `withBase` gave. False means that someone else moved it first. */
export async function moveWithBase(
  line: Line,
  { tip, commit, base }: { tip: string | undefined; commit: string; base: string },
): Promise<boolean> {
  if (commit !== tip && !await line.branch.move(tip, commit)) return false;
  followed(line).write(line.name, { name: line.base.name, commit: base });
  const text = `${line.branch.name} ${tip ? "now holds" : "starts from"} ${line.base.name} at ${shortCommit(base)}`;
  if (commit !== tip) line.emit({ type: "note", line: line.name, text });
  return true;
}

/** Whether more than plans and gates differ. With a shared plan on the base, every claim moves the base. */
export async function codeDiffers({ host: { project } }: Line, from: string, to: string): Promise<boolean> {
  if (from === to) return false;
  const paths = await changedPaths(project.git, from, to);
  return paths.some((path) => !ownKind(inProject(projectPrefix(project), path)));
}

async function mergedWithBase(line: Line, tip: string, base: string): Promise<string> {
  const { git } = line.host.project;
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

  const merge = { parents: [tip, base], wording: { title: `Merge ${names.base} into ${names.line}`, type: "chore" } };
  if (await isAllInBase(line, tip, base)) return commitOnLine(line, `${base}^{tree}`, merge);
  const { tree, conflicts } = await mergeTrees(git, tip, base);
  if (conflicts.length === 0) return commitOnLine(line, tree, merge);
  const commit = shortCommit(base);
  throw new OpsError(`cannot merge ${names.base} into ${names.line}: they conflict`, {
    in: conflicts.slice(0, 20).join("\n"),
    "to settle it": `git switch ${names.line} && git merge ${commit}\nfix the conflicts, commit, and switch back`,
    then: `ops autobuild ${line.name}`,
  });
}

async function isAllInBase({ host }: Line, tip: string, base: string): Promise<boolean> {
  const work: string[] = [];
  const commits = await readLog(host.project.git, [tip, `^${base}`], { flags: ["--first-parent"] });
  for (const { id, tree, parents: [, merged] } of commits) {
    if (!merged) work.push(id);
    // A merge of anything but the base is work too, and nothing could show that the base has it.
    else if (!await isAncestor(host.project.git, merged, base)) return false;
    // There the line took the base's tree, so all that is older was in the base.
    else if (tree === await host.objects.resolve(`${merged}^{tree}`)) break;
  }
  return (await workIn(host.project.git, work, [base])).size === work.length;
}

/** The base's commit that each line last took in, on this machine. */
function followed({ host }: Line): Records<{ name: string; commit: string }> {
  return records(host.project, "followed", z.object({ name: z.string(), commit: z.string() }));
}

/**
 * Looks for commits that the line took from the base and that the base has since dropped, as by an amend or a reset.
 * Accepting the line would bring them back. Says whether the line is nothing but those, and so can start afresh, and
 * throws when it has work on top of them.
 */
async function holdsOnlyDroppedCommits(
  line: Line,
  { tip, base }: { tip: string; base: string },
): Promise<boolean> {
  const { project: { git }, objects } = line.host;
  const last = followed(line).read(line.name);
  if (last?.name !== line.base.name || last.commit === base || !await objects.resolve(`${last.commit}^{commit}`)) {
    return false;
  }
  const refs = [line.base.ref, ...line.base.upstream ? [line.base.upstream.ref] : []];
  const tips = (await Promise.all(refs.map((ref) => objects.resolve(ref)))).filter((commit) => commit !== undefined);
  const gone = outputLines(await git.run(["rev-list", "--no-merges", last.commit, "--not", ...tips]));
  if (gone.length === 0 || !await isAncestor(git, last.commit, tip)) return false;
  if (tip === last.commit && !line.branch.isPushed) return true;

  const survived = await workIn(git, gone, tips);
  const dropped = gone.filter((commit) => !survived.has(commit)).map(shortCommit);
  if (dropped.length === 0) return false;
  const { name } = line.branch;
  throw new OpsError(`${name} holds commits that ${line.base.name} no longer has: ${dropped.slice(0, 10).join(", ")}`, {
    "to leave them out": `git rebase --onto ${line.base.name} ${shortCommit(last.commit)} ${name} && git switch -`,
    then: `ops autobuild ${line.name}`,
  });
}
