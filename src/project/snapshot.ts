import { basename, join } from "node:path";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { entriesOf } from "../plan/entries.ts";
import { type Milestone, progressOf, sectionText, type State, type Subtask } from "../plan/milestone.ts";
import { writtenMilestones } from "../plan/read_plan.ts";
import type { Location } from "../store/locate.ts";
import { centralRoot } from "../system/environment.ts";
import { appendLines, readIfExists, writeAnew } from "../system/files.ts";
import { errorMessage } from "../text/errors.ts";
import { oneLine } from "../text/plain.ts";
import type { Project } from "./project.ts";

const IDLE_DAYS = 30;
const KEY_FILES = 6;

export function snapshotPath(location: Location, slug: string): string {
  return join(centralRoot(), location.key, "memory", `milestone_${slug}.md`);
}

/** Rewrites the snapshot of each milestone that a change wrote. Failing to is only a warning. */
export function refreshSnapshots(project: Project, draft: Draft): void {
  for (const milestone of writtenMilestones(draft)) {
    try {
      const path = snapshotPath(project, milestone.slug);
      writeAnew(path, snapshotOf(milestone, draft.now));
      addPointer(path, milestone);
    } catch (error) {
      project.warn(`the snapshot of ${milestone.slug} wasn't saved: ${errorMessage(error)}`);
    }
  }
}

/** The few lines that an agent needs to take a milestone up again. */
export function snapshotOf(milestone: Milestone, now: Date): string {
  const inState = (state: State): Subtask[] => milestone.subtasks.filter((subtask) => subtask.state === state);
  const [active, pending, fresh] = [inState(">"), inState("~"), inState(" ")];
  const isExpanded = (milestone.subtasks.length > 6 || milestone.phases.length >= 2) && !isIdle(milestone, now);
  const counts = isExpanded
    ? `${active.length}▶, ${pending.length}⏳`
    : `${active.length} en curso, ${pending.length} pendientes`;
  const { built, total } = progressOf(milestone.subtasks);
  const next = pending[0] ?? active[0] ?? fresh[0];
  const [newest] = entriesOf(milestone);
  const ids = (subtasks: Subtask[]): string => subtasks.map(idWithWave).join(", ") || "(ninguna)";
  const updated = milestone.updated.replace("T", " ");
  return [
    `**${oneLine(milestone.name)}** | ${milestone.status} | ${built}/${total} (${counts}) | ${updated}`,
    `Objetivo: ${objectiveOf(milestone)}`,
    ...isExpanded
      ? [
        `Siguiente: ${next ? `${next.id} ${oneLine(details(next).title, 120)}` : "(ninguna)"}`,
        ...phaseLines(milestone),
      ]
      : [
        `En curso [>]: ${ids(active)}`,
        `Pendiente aprobación [~]: ${ids(pending)}`,
        `No iniciadas [ ]: ${ids(fresh)}`,
      ],
    `Último avance: ${newest ? oneLine(`${newest.time} — ${newest.summary}`, 200) : "(ninguno)"}`,
    `Archivos clave: ${keyFiles(milestone).map((path) => basename(path)).join(", ") || "(ninguno)"}`,
    "",
  ].join("\n");
}

export function objectiveOf(milestone: Milestone): string {
  return oneLine(sectionText(milestone, "objective").split("\n", 1)[0] ?? "", 300);
}

export function isIdle(milestone: Milestone, now: Date): boolean {
  return now.getTime() - Date.parse(milestone.updated) > IDLE_DAYS * 86_400_000;
}

/** The files that the references and the newest entries name. */
export function keyFiles(milestone: Milestone): string[] {
  const context = milestone.sections.context;
  const newest = context ? milestone.text.slice(context.start, Math.min(context.end, context.start + 4000)) : "";
  const sources = [sectionText(milestone, "references"), ...newest.match(/Archivos tocados:.*/g) ?? []].join("\n");
  const paths = Array.from(sources.matchAll(/`([^`\s]+[./][^`\s]+)`/g), (match) => match[1] ?? "");
  return [...new Set(paths)].slice(0, KEY_FILES);
}

function idWithWave(subtask: Subtask): string {
  const { wave } = details(subtask);
  return wave && subtask.state === ">" ? `${subtask.id} (W${wave.finished}/${wave.total})` : subtask.id;
}

function phaseLines(milestone: Milestone): string[] {
  const names = new Map(milestone.phases.map((phase) => [phase.number, phase.name]));
  return milestone.subtasks.map((subtask, index) => {
    const name = subtask.phase === milestone.subtasks[index - 1]?.phase ? undefined : names.get(subtask.phase);
    const heading = name === undefined ? "" : `### Fase ${subtask.phase} — ${name}\n`;
    return `${heading}- [${subtask.state}] **${subtask.id}** ${subtask.body.slice(0, 400)}`;
  });
}

function addPointer(snapshot: string, milestone: Milestone): void {
  const [index, name] = [join(snapshot, "..", "MEMORY.md"), basename(snapshot)];
  const text = readIfExists(index) ?? "";
  if (text.includes(`](${name})`)) return;
  appendLines(index, text, [`- [${name}](${name}) — ${oneLine(milestone.name, 80)}`]);
}
