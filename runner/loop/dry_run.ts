import { workOnLine } from "../../src/history/work_on_line.ts";
import { reportLine, summarise } from "../../src/line/line_report.ts";
import { surveyOf } from "../../src/line/situation.ts";
import type { LineEnding, LineResult } from "../../src/logs/events.ts";
import { buildOrder, commitsThatMatter } from "../../src/plan/pick.ts";
import { currentSituation } from "../../src/status/context.ts";
import { errorMessage } from "../../src/text/errors.ts";
import { openLine } from "../queue/line.ts";
import { restingStep } from "./next_step.ts";
import type { Run } from "./run.ts";
import { EXIT_CODES } from "./run_line.ts";

/** Says what a run would build, in order, and changes nothing. */
export async function dryRunLine(run: Run, line: string): Promise<LineResult> {
  const result = (ending: LineEnding, rest: Partial<LineResult>): LineResult => (
    { line, ending, exitCode: EXIT_CODES[ending], landed: [], kept: [], ...rest }
  );
  try {
    const { situation, warnings } = await currentSituation(run.project);
    warnings.forEach(run.warn);
    const milestone = restingStep(run, situation, line);
    if (milestone.kind !== "milestone") return result(milestone.kind, { report: milestone.report() });

    const { agent, settings, base } = await openLine(run, line, { landed: [], kept: [] });
    const present = await workOnLine(run.project, line, commitsThatMatter(milestone, situation.plan.find));
    const hasWork = (commit: string): boolean => present.has(commit);
    const survey = surveyOf(situation, milestone, hasWork);
    const tasks = buildOrder(survey, { find: situation.plan.find, hasWork }).slice(0, run.options.max).map(summarise);
    if (tasks.length > 0) {
      run.emit({ type: "planned", line, tasks, agent: agent.name, checks: settings.verify ?? [], base: base.name });
    }
    return result(tasks.length > 0 ? "dry-run" : "stuck", {
      report: reportLine(situation, { line, halts: [], milestone, survey }),
    });
  } catch (error) {
    return result("failed", { error: errorMessage(error) });
  }
}
