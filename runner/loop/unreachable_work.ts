import { recordedWork } from "../../src/line/recorded_work.ts";
import { squashedOnLine } from "../../src/line/squashed_on_line.ts";
import { fullId, type Milestone } from "../../src/plan/milestone.ts";
import { OpsError } from "../../src/text/errors.ts";
import type { Line } from "../queue/line.ts";

/**
 * Refuses to build on a shared line whose landed commits never left the clone that built them. `milestones` ends with
 * the one in hand. Approved work is only waited for, since all that it needs is a push of the base.
 */
export async function refuseUnreachableWork(line: Line, milestones: readonly Milestone[]): Promise<void> {
  const { branch, host: { project, objects } } = line;
  const isHere = async (commit: string): Promise<boolean> => await objects.resolve(`${commit}^{commit}`) !== undefined;
  for (const milestone of milestones) {
    for (const subtask of milestone.subtasks.filter(({ state }) => state === "~")) {
      const work = recordedWork(milestone, subtask);
      if (work?.branch !== branch.name || await isHere(work.commit)) continue;
      // Another machine may have landed it since this one last looked.
      if (branch.isPushed && await branch.tip() && await isHere(work.commit)) continue;
      if ((await squashedOnLine(project, line.name, [work])).length > 0) continue;
      const { owner = "someone else", commit } = work;
      throw new OpsError(
        `cannot build ${milestones.at(-1)?.slug} here: ${
          fullId(subtask)
        } landed as ${commit}, which is only in the clone of ${owner}`,
        {
          "to go on": `let ${owner} run this line, or have them accept that work and push ${line.base.name}\n` +
            `or set \`allowPush: true\` and have them run: git push ${project.git.remote} ${branch.name}`,
        },
      );
    }
  }
}
