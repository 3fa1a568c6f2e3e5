import { claimsIn } from "../../src/history/log.ts";
import { evidenceFinder, landedAt } from "../../src/line/evidence.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, type Milestone } from "../../src/plan/milestone.ts";
import { readRunner } from "../../src/plan/read_details.ts";
import { OpsError } from "../../src/text/errors.ts";
import { baseTip } from "../queue/follow_base.ts";
import type { Line } from "../queue/line.ts";

/**
 * Refuses to build on a shared line whose landed commits never left the clone that built them. `milestones` ends with
 * the one in hand. An approved subtask only gives a warning, since a squash may have left no trace of its commit.
 */
export async function refuseUnreachableWork(line: Line, milestones: readonly Milestone[]): Promise<void> {
  const { branch, host: { project, objects } } = line;
  const isHere = async (commit: string): Promise<boolean> => await objects.resolve(`${commit}^{commit}`) !== undefined;
  let inBase: Set<string> | undefined;
  for (const milestone of milestones) {
    const evidenceOf = evidenceFinder(milestone);
    for (const subtask of milestone.subtasks.filter(({ state }) => state === "~" || state === "x")) {
      const [evidence, own] = [evidenceOf(subtask), details(subtask)];
      const landed = landedAt(evidence);
      const commit = own.commit ?? landed.commit;
      const isOfLine = own.pending === `${branch.name} ${commit}` || landed.branch === branch.name;
      if (!commit || !isOfLine || await isHere(commit)) continue;
      // Another machine may have landed it since this one last looked.
      if (branch.isPushed && subtask.state === "~" && await branch.tip() && await isHere(commit)) continue;
      const { handle: owner = "someone else", token } = readRunner(evidence.by);
      if (token && (inBase ??= await claimsIn(project.git, [await baseTip(line)])).has(token)) continue;
      const fact = `${fullId(subtask)} landed as ${commit}`;
      if (subtask.state === "x") {
        project.warn(
          `${fact} in the clone of ${owner}, and this one shows no sign of it; unless it was squashed, builds here lack that work`,
        );
        break;
      }
      throw new OpsError(
        `cannot build ${milestones.at(-1)?.slug} here: ${fact}, which is only in the clone of ${owner}`,
        {
          "to go on": `let ${owner} run this line, or have them accept that work and push ${line.base.name}\n` +
            `or set \`allowPush: true\` and have them run: git push origin ${branch.name}`,
        },
      );
    }
  }
}
