import { isAncestor, outputLines, shortCommit } from "../../src/git/git.ts";
import { workIn } from "../../src/history/work_in.ts";
import { type Records, records } from "../../src/journal/records.ts";
import { OpsError } from "../../src/text/errors.ts";
import type { Line } from "../loop/run.ts";

/** The base's commit that each line last took in, on this machine. */
function followed({ run }: Line): Records<{ name: string; commit: string }> {
  return records(run.project, "followed");
}

export function noteFollowed(line: Line, commit: string): void {
  followed(line).write(line.name, { name: line.base.name, commit });
}

/**
 * Looks for commits that the line took from the base and that the base has since dropped, as by an amend or a reset.
 * Accepting the line would bring them back. Says whether the line is nothing but those, and so can start afresh, and
 * throws when it has work on top of them.
 */
export async function holdsOnlyDroppedCommits(
  line: Line,
  { tip, base }: { tip: string; base: string },
): Promise<boolean> {
  const { project: { git }, objects } = line.run;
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
