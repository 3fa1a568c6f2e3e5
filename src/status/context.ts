import { pauseNotice } from "../journal/queues.ts";
import { type ClaimRecord, journaledClaims, liveRuns } from "../journal/runs.ts";
import { chooseLine } from "../line/choose_lines.ts";
import { currentSituation, lookAtLine, withFetchedWork } from "../line/current_situation.ts";
import { lineHalts, refuseBroken } from "../line/decide.ts";
import { type LineReport, reportLine } from "../line/line_report.ts";
import { recoverableClaims } from "../line/recoverable.ts";
import { knownLines, openActions, type Situation, strayActions } from "../line/situation.ts";
import { PLANNING, textOf } from "../plan/files.ts";
import { type BrokenMilestone, progressOf } from "../plan/milestone.ts";
import { briefFaults, brokenAmong, currentMilestone } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, projectOf, refuseNoProject } from "../project/project.ts";
import { pidOf } from "../system/process_identity.ts";

/** The answer of `ops context`. */
export interface Context extends LineReport {
  /** Whether each of the project's other lines is blocked. */
  otherLines: Pick<LineReport, "line" | "blocked" | "checkpoints">[];
  /** Each line's milestone in hand, or null for a line with none. */
  progress: Record<string, { hito: string; built: number; total: number } | null>;
  /** The live runs on this machine, each with the full ids of what it is building. */
  runs: { id: string; pid: number; lines: string[]; started: string; building: string[] }[];
  /** How many milestones the line has, open or not. */
  milestones: number;
  /** What is odd but stops nothing; these don't go to `onWarning`. */
  warnings: string[];
}

/**
 * Says what blocks a line, else what is next. It changes nothing. While a subtask is ready, `isBrief` leaves those that
 * only wait their turn out of `waiting`.
 */
export async function context(caller: Caller, options: { line?: string; isBrief?: boolean } = {}): Promise<Context> {
  const warnings: string[] = [];
  const project = { ...await projectOf(caller), warn: (text: string) => void warnings.push(text) };
  const line = await chooseLine(project, options.line);
  const situation = await currentSituation(project, { namesGates: true, skims: true });
  refuseNoProject(project, situation.files);
  const claims = journaledClaims(project);
  const decision = await withFetchedWork(project, await lookAtLine(project, situation, line));
  refuseBroken(decision);
  const report = reportLine(decision, await recoverableClaims(project, decision, claims), options);

  const otherLines: Context["otherLines"] = [];
  const progress: Context["progress"] = {};
  const broken = [...situation.plan.brokenHeads];
  for (const other of new Set([line, ...knownLines(situation)])) {
    const heads = situation.headsOf(other);
    const milestone = currentMilestone(heads);
    broken.push(
      ...brokenAmong(milestone ? heads.slice(0, heads.findIndex(({ slug }) => slug === milestone.slug)) : heads),
    );
    progress[other] = milestone ? { hito: milestone.slug, ...progressOf(milestone.subtasks) } : null;
    if (other === line) continue;
    const checkpoints = lineHalts(situation, other).map(({ file }) => file);
    const mayWaitForPerson = checkpoints.length === 0 && openActions(situation, other).length > 0;
    const full = mayWaitForPerson ? reportLine(await lookAtLine(project, situation, other)) : undefined;
    const blocked = checkpoints.length > 0 ? "awaiting-review" : full?.blocked ?? "";
    otherLines.push({ line: other, blocked, checkpoints });
  }
  const runs = runsInHand(project, claims.live);
  const milestones = situation.headsOf(line).length;
  warnings.push(...planWarnings(situation, broken), ...strayActions(situation));
  warnings.push(...runs.flatMap(({ lines }) => lines.flatMap((name) => pauseNotice(project, name) ?? [])));
  return { ...report, otherLines, progress, runs, milestones, warnings };
}

/** The live runs, each with what it is building. */
export function runsInHand(project: Project, claims: readonly ClaimRecord[]): Context["runs"] {
  return liveRuns(project).map(({ id, process, lines, started }) => {
    const building = claims.filter(({ run }) => run === id).map((claim) => `${claim.hito}/${claim.id}`);
    return { id, pid: pidOf(process), lines, started, building };
  });
}

export function planWarnings({ plan, files }: Situation, broken: readonly BrokenMilestone[]): string[] {
  const warnings = briefFaults(files, broken.flatMap(({ faults }) => faults.slice(0, 1)));
  for (const file of plan.skipped.filter((file) => /^[ \t]*[-*+] ?\[.\]/m.test(textOf(files, file) ?? ""))) {
    warnings.push(`${files.shown(file)} is skipped: it has no \`name\` and \`status\` front matter`);
  }
  const isCauce = plan.heads.length === 0 &&
    (files.read("ops.config.json") !== undefined || files.list(PLANNING)?.includes("BACKLOG.md"));
  if (isCauce) {
    warnings.push(
      "this Cauce project has no milestones, so only its gates are reported; bring its queue in with: ops import planning",
    );
  }
  return warnings;
}
