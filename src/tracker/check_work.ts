import type { CheckResult } from "../journal/landings.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { refuseInterrupted } from "../project/caller.ts";
import type { Project } from "../project/project.ts";
import { checksOf, lineSettings } from "../settings/line_settings.ts";
import { lastLines } from "../text/failure.ts";
import { oneLine } from "../text/plain.ts";
import { contextInPlace, runCommands } from "../workspace/execute.ts";
import { checkCommit } from "../workspace/verify.ts";

/** What a subtask's checks said of a person's work. */
export interface CheckedWork {
  /** Empty when no check was run. */
  results: CheckResult[];
  /** Absent when all passed; `output` is the last lines of the one that didn't. */
  failure?: { why: string; output: string };
}

/** Runs a subtask's checks on a clean copy of `commit`, or with none in the person's own folder, as they would. */
export async function checkWork(
  project: Project,
  { milestone: { line }, subtask, commit }: { milestone: Milestone; subtask: Subtask; commit?: string },
): Promise<CheckedWork> {
  const settings = lineSettings(project.settings, line);
  const checks = checksOf(settings, subtask);
  if (checks.length === 0) {
    if (!settings.verify) project.warn("no check was run: set `runner.verify` in .milestones/config.yml");
    return { results: [] };
  }
  project.onProgress?.(`checking ${subtask.id}: ${checks.map((check) => oneLine(check, 80)).join(", ")}`);
  const running = commit
    ? checkCommit(project, { line, commit, checks })
    : runCommands(contextInPlace(project, line), checks);
  const { results, failure } = await running.finally(() =>
    refuseInterrupted(project, "the checks were interrupted, so nothing was recorded")
  );
  return { results, failure: failure && { why: failure.why, output: lastLines(failure.output) } };
}
