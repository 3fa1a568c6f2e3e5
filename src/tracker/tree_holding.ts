import { openGit, resolveCommits } from "../git/git.ts";
import { fetchRefs, hasRemote } from "../git/remote.ts";
import { lineRef } from "../history/line_refs.ts";
import { squashedInto } from "../history/squashed_work.ts";
import { fetchTips, readTips } from "../history/tips.ts";
import { workIn } from "../history/work_in.ts";
import { LABELS } from "../line/evidence.ts";
import { recordedWork } from "../line/recorded_work.ts";
import { details } from "../plan/details.ts";
import { fullId, type Milestone, type Subtask } from "../plan/milestone.ts";
import { type Project, workFolder } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";
import { shellWord } from "../text/plain.ts";

/**
 * The newest commit that has a subtask's work: HEAD, the base (`isMerged`), the line's tip or its own. Work with no
 * commit is in the checkout.
 */
export async function treeHolding(
  project: Project,
  milestone: Milestone,
  subtask: Subtask,
): Promise<{ commit?: string; isMerged?: boolean }> {
  const [work, [pullRequest]] = [recordedWork(milestone, subtask), details(subtask).pullRequests];
  if (!work && pullRequest) {
    project.warn(`${subtask.id} names no commit; the checks ran on your checkout, which must have PR #${pullRequest}`);
  }
  if (!work) return {};
  const git = openGit(workFolder(project));
  const holds = async (other: string | undefined) => other && (await workIn(git, [work.commit], [other])).size > 0;
  const [known, head] = await resolveCommits(git, [work.commit, "HEAD"]);
  if (known && await holds(head)) return { commit: head };

  await fetchTips(project, milestone.line);
  // Its branch may have any name.
  const isOffline = !known && await hasRemote(project.git) &&
    await fetchRefs(project.git, [`+refs/heads/*:refs/remotes/${project.git.remote}/*`], { signal: project.signal }) !==
      undefined;
  const [own, tip] = await resolveCommits(git, [work.commit, lineRef(milestone.line)]);
  const { base, target, upstream = target } = await readTips(project, milestone.line);
  // A commit that is here can be compared, which is surer than its files' names.
  const marks = own ? { ...work, files: [] } : work;
  for (const commit of new Set([upstream, target])) {
    if (await holds(commit) || (await squashedInto(project, [marks], [commit])).length > 0) {
      return { commit, isMerged: true };
    }
  }
  if (own) {
    project.warn(`the work of ${subtask.id} isn't in your checkout yet, and approving it merges nothing`);
    return { commit: await holds(tip) ? tip : own };
  }
  if (pullRequest && work.files.length === 0 && !isOffline) {
    project.warn(`no branch has ${work.commit}, so the checks ran on ${base.name}, which must have PR #${pullRequest}`);
    return { commit: upstream, isMerged: true };
  }
  const again = `ops milestone done ${shellWord(subtask.hito)} ${subtask.id}`;
  throw new OpsError(
    `${
      fullId(subtask)
    } names the commit ${work.commit}, which isn't in this clone, and ${base.name} shows no sign of it`,
    {
      "to go on": `have ${work.owner ?? "its author"} push it, then: ${again}`,
      "if it is merged": `add \`- ${LABELS.merged}: <that commit>\` to its entry in the milestone, then: ${again}`,
      "if it is lost": `ops milestone recover ${shellWord(subtask.hito)}`,
    },
  );
}
