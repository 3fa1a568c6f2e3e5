import type { CheckResult } from "../journal/landings.ts";
import { details } from "../plan/details.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import type { Project } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { runChild } from "../system/child.ts";
import { detachedEnvironment } from "../system/environment.ts";
import { InterruptedError } from "../text/errors.ts";
import { codeSpan, oneLine } from "../text/plain.ts";
import { checkCommit } from "../workspace/check_commit.ts";
import { describeExit } from "../workspace/execute.ts";
import { lastLines } from "../workspace/verify.ts";
import { workFolder } from "./working_copy.ts";

/** How a command that a person typed is told to stop, and tells them what takes time. */
export interface Sitting {
  signal?: AbortSignal;
  onProgress?(text: string): void;
}

export interface Checked {
  results: CheckResult[];
  failure?: { why: string; output: string };
}

const TAIL_LENGTH = 8000;

/** Runs a subtask's checks on a clean copy of `commit`, or with none in the person's own folder, as they would. */
export async function checkWork(
  project: Project,
  { milestone, subtask, commit }: { milestone: Milestone; subtask: Subtask; commit?: string },
  { signal, onProgress }: Sitting,
): Promise<Checked> {
  const { line } = milestone;
  const settings = lineSettings(project.settings, line);
  const checks = [...settings.verify ?? [], ...details(subtask).checks];
  if (checks.length === 0) {
    if (!settings.verify) project.warnings.push("no check was run: set `runner.verify` in .milestones/config.yml");
    return { results: [] };
  }
  onProgress?.(`checking ${subtask.id}: ${checks.map((check) => oneLine(check, 80)).join(", ")}`);
  const running = commit
    ? checkCommit(project, { line, commit, checks, signal })
    : checkInPlace(project, { line, checks, signal });
  const { results, failure } = await running.finally(() => {
    if (signal?.aborted) {
      throw new InterruptedError("the checks were interrupted, so nothing was recorded", signal.reason);
    }
  });
  return { results, failure: failure && { why: failure.why, output: lastLines(failure.output.trimEnd()) } };
}

async function checkInPlace(
  project: Project,
  { line, checks, signal }: { line: string; checks: readonly string[]; signal?: AbortSignal },
): Promise<Checked> {
  const settings = lineSettings(project.settings, line);
  const results: CheckResult[] = [];
  for (const command of checks) {
    let output = "";
    const exit = await runChild(["sh", "-c", command], {
      cwd: workFolder(project),
      env: { ...detachedEnvironment(), OPS_TASK: "", OPS_LINE: line },
      signal,
      timeoutMs: settings.taskMinutes * 60_000,
      onOutput: (chunk) => output = (output + chunk).slice(-TAIL_LENGTH),
    });
    const code = exit.kind === "exited" ? exit.code : 1;
    results.push({ command, code });
    if (code === 0) continue;
    return {
      results,
      failure: { why: `${codeSpan(oneLine(command, 200))} ${describeExit(exit, settings)}`, output },
    };
  }
  return { results };
}
