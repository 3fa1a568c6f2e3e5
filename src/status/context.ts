import { scopeOf } from "../gates/halts.ts";
import { dateClaims } from "../history/date_claims.ts";
import { workOnLine } from "../history/work_on_line.ts";
import { journaledClaims, liveRuns } from "../journal/runs.ts";
import { quickSituation } from "../line/current_situation.ts";
import { type LineReport, reportLine } from "../line/line_report.ts";
import { forgottenLandings, restoreLandings } from "../line/restore.ts";
import {
  lineHalts,
  milestoneInHand,
  openActions,
  readSituation,
  type Situation,
  strayActions,
  surveyOf,
} from "../line/situation.ts";
import { Draft } from "../plan/draft.ts";
import { type Files, MILESTONES, PLANNING, textOf } from "../plan/files.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { type BrokenMilestone, progressOf } from "../plan/milestone.ts";
import { currentMilestone } from "../plan/order.ts";
import { commitsThatMatter } from "../plan/pick.ts";
import { briefFaults, brokenAmong, readEach } from "../plan/read_plan.ts";
import { chooseLine, type Project } from "../project/project.ts";
import { pidOf } from "../system/process_identity.ts";
import { OpsError } from "../text/errors.ts";

/** The answer of `ops context`. */
export interface Context extends LineReport {
  otherLines: Pick<LineReport, "line" | "blocked" | "checkpoints">[];
  /** Each line's milestone in hand, or null for a line with none. */
  progress: Record<string, { hito: string; built: number; total: number } | null>;
  runs: { id: string; pid: number; lines: string[]; started: string; building: string[] }[];
  /** How many milestones the line has, open or not. */
  milestones: number;
  warnings: string[];
}

/** Says what blocks a line, else what is next. It changes nothing. */
export async function context(project: Project, options: { line?: string } = {}): Promise<Context> {
  const line = await chooseLine(project, options.line);
  const { situation, warnings } = await currentSituation(project);
  refuseNoProject(project, situation.files);
  const claims = journaledClaims(project);
  const deadClaims = new Set(claims.dead.map(({ token }) => token));
  const report = await lineReport(project, situation, { line, deadClaims });

  const otherLines: Context["otherLines"] = [];
  const progress: Context["progress"] = {};
  const broken = [...situation.plan.brokenHeads];
  for (const other of new Set([line, ...knownLines(situation)])) {
    const heads = situation.headsOf(other);
    const milestone = currentMilestone(readEach(heads));
    broken.push(
      ...brokenAmong(milestone ? heads.slice(0, heads.findIndex(({ slug }) => slug === milestone.slug)) : heads),
    );
    progress[other] = milestone ? { hito: milestone.slug, ...progressOf(milestone.subtasks) } : null;
    if (other === line) continue;
    const checkpoints = lineHalts(situation, other).map(({ file }) => file);
    const mayWaitForPerson = checkpoints.length === 0 && openActions(situation, other).length > 0;
    const full = mayWaitForPerson
      ? await lineReport(project, situation, { line: other, toleratesFaults: true })
      : undefined;
    otherLines.push({
      line: other,
      blocked: checkpoints.length > 0 ? "awaiting-review" : full?.blocked ?? "",
      checkpoints,
    });
  }
  const runs = liveRuns(project).map(({ id, process, lines, started }) => {
    const building = claims.live.filter(({ run }) => run === id).map((claim) => `${claim.hito}/${claim.id}`);
    return { id, pid: pidOf(process), lines, started, building };
  });
  const milestones = situation.headsOf(line).length;
  return {
    ...report,
    otherLines,
    progress,
    runs,
    milestones,
    warnings: [...warnings, ...planWarnings(situation, broken), ...strayActions(situation)],
  };
}

/** The plan and gates as a run would see them, with any forgotten landing restored in memory. */
export async function currentSituation(project: Project): Promise<{ situation: Situation; warnings: string[] }> {
  const { files, warnings } = await project.store.read();
  const situation = quickSituation(project, files);
  const forgotten = await forgottenLandings(project, situation.plan);
  if (forgotten.length === 0) return { situation, warnings };
  const draft = new Draft(files, new Date());
  const names = restoreLandings(draft, forgotten).map(({ file }) => files.shown(file)).join(", ");
  const warning = `${names} is older than the work that landed; the next run restores its records`;
  return { situation: readSituation(draft, project.settings), warnings: [...warnings, warning] };
}

export async function lineReport(
  project: Project,
  situation: Situation,
  options: { line: string; milestone?: string; deadClaims?: ReadonlySet<string>; toleratesFaults?: boolean },
): Promise<LineReport> {
  const { line } = options;
  const halts = lineHalts(situation, line);
  let milestone;
  try {
    milestone = milestoneInHand(situation, line, options.milestone);
  } catch (error) {
    // A gate is the answer even when a plan behind it has faults.
    if (!(error instanceof OpsError) || (halts.length === 0 && !options.toleratesFaults)) throw error;
  }
  if (!milestone) return reportLine(situation, { line, halts });
  const [present] = await Promise.all([
    workOnLine(project, line, commitsThatMatter(milestone, situation.plan.find)),
    dateClaims(project, [milestone]),
  ]);
  const survey = surveyOf(situation, milestone, (commit) => present.has(commit));
  return reportLine(situation, { line, halts, milestone, survey, deadClaims: options.deadClaims });
}

/** The lines that the plan, the settings or a pending checkpoint name. */
export function knownLines(situation: Situation): string[] {
  const pending = situation.gates.checkpoints.filter((checkpoint) => !checkpoint.isResolved);
  const scopes = pending.map((checkpoint) => scopeOf(checkpoint, situation.lines) ?? situation.lines[0] ?? MAIN_LINE);
  return [...new Set([...situation.lines, ...scopes])];
}

/** A mistyped path must never read as an empty plan. */
export function refuseNoProject(project: Project, files: Files): void {
  const folders = [
    MILESTONES,
    PLANNING,
    ...files.gateFolders.flatMap(({ checkpoints, planning }) => [checkpoints, planning]),
  ];
  if (folders.some((folder) => files.list(folder))) return;
  throw new OpsError(`no ${MILESTONES}/ or ${PLANNING}/ folder in ${project.root}`, { "to set it up": "ops init" });
}

function planWarnings({ plan, files }: Situation, broken: readonly BrokenMilestone[]): string[] {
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
