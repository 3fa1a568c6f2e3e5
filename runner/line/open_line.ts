import { OpsError } from "../../src/errors.ts";
import { findBase } from "../../src/history/base.ts";
import { details } from "../../src/plan/details.ts";
import type { Milestone } from "../../src/plan/milestone.ts";
import { type LineSettings, lineSettings } from "../../src/settings/line_settings.ts";
import { evidenceFinder } from "../../src/status/evidence.ts";
import { chooseAgent } from "../agents/choose_agent.ts";
import type { Line, Run } from "../run.ts";
import { requireSandbox } from "../sandbox/confine.ts";
import { baseTip } from "./follow_base.ts";
import { isLinePushed, LineBranch } from "./line_branch.ts";

/** Gathers what building on a line takes, and refuses settings that it can't be run with. */
export async function openLine(run: Run, name: string, result: Line["result"]): Promise<Line> {
  const { project } = run;
  const settings = lineSettings(project.settings, name);
  requireChecks(settings, name);
  const agent = chooseAgent(settings);
  if (!run.options.dryRun) agent.locate?.();
  const [base, isPushed] = await Promise.all([
    findBase(project, name),
    isLinePushed(project, name),
    settings.sandbox && !run.options.dryRun && requireSandbox(),
  ]);
  if (run.secrets.names.length > 0) {
    run.emit({
      type: "note",
      line: name,
      text: `the agent will see these key variables: ${run.secrets.names.join(", ")}`,
    });
  }
  return { run, name, settings, agent, base, branch: new LineBranch(run, name, isPushed), isRed: false, result };
}

export function requireChecks({ verify }: LineSettings, name: string): string[] {
  if (verify) return verify;
  throw new OpsError(`no \`verify\` is set for line ${name}, so nothing could be called done`, {
    fix: "under `runner:` in .milestones/config.yml, write `verify: [npm test]`, or `verify: []` for no checks",
  });
}

/** Refuses a shared milestone whose landed commits never left the clone that built them. */
export async function refuseUnreachableWork(line: Line, milestone: Milestone): Promise<void> {
  const { project, objects } = line.run;
  if (!project.store.isShared) return;
  for (const subtask of milestone.subtasks.filter(({ state }) => state === "~")) {
    const { commit, pending } = details(subtask);
    if (!commit || !pending?.startsWith(`${line.branch.name} `) || await objects.resolve(`${commit}^{commit}`)) {
      continue;
    }
    // Another machine may have landed it since this one last looked.
    if (line.branch.isPushed && await line.branch.tip() && await objects.resolve(`${commit}^{commit}`)) continue;
    const [, owner = "someone else", token] =
      /^(.*) via ops (\w+)$/.exec(evidenceFinder(milestone)(subtask).by ?? "") ?? [];
    if (token && await project.git.run(["rev-list", "--max-count=1", `--grep=Claim: ${token}`, await baseTip(line)])) {
      continue;
    }
    throw new OpsError(
      `cannot build ${milestone.slug} here: ${subtask.id} landed as ${commit}, which is only in the clone of ${owner}`,
      {
        "to go on":
          `let ${owner} run this line; or set \`allowPush: true\` and have them run: git push origin ${line.branch.name}`,
      },
    );
  }
}
