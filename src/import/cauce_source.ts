import { join } from "node:path";
import { cauceNote } from "../plan/cauce_tasks.ts";
import { MAIN_LINE } from "../plan/line.ts";
import type { Settings } from "../settings/schema.ts";
import { listIfExists } from "../system/files.ts";
import { oneLine } from "../text/plain.ts";
import { slugFrom } from "../tracker/new_milestone.ts";
import { cauceBlocks, extraChecks, readCauceConfig } from "./cauce_config.ts";
import { criteriaOf, readDone, readOpenActions, readQueue } from "./cauce_folder.ts";
import type { CauceTask } from "./cauce_task.ts";
import type { SourceMilestone, SourcePlan, SourceTask } from "./source_plan.ts";

/** Cauce keeps no record of the milestone that a finished task was in. */
const DONE_SLUG = "cauce-done";
const NOT_IMPORTED = {
  claims: "claims/: their tasks are free again",
  wip: "wip/: unfinished steps stay there",
  roadmap: "roadmap/: of its epics, only the criteria that a task points at are copied",
  inbox: "inbox/: ideas are never built",
};

/** Reads a Cauce planning folder. With `isOwn` it is the project's, so its gates go on counting where they are. */
export function readCauce(
  planning: string,
  { settings, isOwn }: { settings: Settings; isOwn: boolean },
): SourcePlan & { blocks: Record<string, string> } {
  const config = readCauceConfig(planning);
  const leftOut = [...config.leftOut];
  const [queue, done] = [readQueue(planning, leftOut), readDone(planning)];
  const doneSlugs = new Set(done.map(({ slug }) => slug));
  const unread = readOpenActions(planning).filter(({ isFile }) => !isFile || !isOwn);
  const bySlug = new Map<string, { task: SourceTask; waitsFor: string[] }>();

  const convert = (cauce: CauceTask, line: string): SourceTask => {
    const { slug, lane, fields: { service = ".", depende = "", ...others } } = cauce;
    const isDone = cauce.isDone || doneSlugs.has(slug);
    const actions = isDone ? [] : unread.filter(({ task }) => task === slug).map(({ action }) => oneLine(action, 600));
    if (actions.length > 0) {
      leftOut.push(`the human action on ${slug}: the subtask is (manual) instead, with it as a note`);
    }
    const acceptance = cauce.acceptance ?? criteriaOf(planning, cauce).join(" ");
    const facts = Object.entries({ service: cauce.fields.service, lane, ...others }).filter(([, value]) => value);
    const notes = [
      acceptance && `- Acceptance: ${acceptance}`,
      ...actions.map((action) => `- Waits for a person; remove (manual) once this is done: ${action}`),
      cauce.notes,
      cauceNote(slug) + facts.map(([key, value]) => `; ${key}: ${value}`).join(""),
    ];
    const task: SourceTask = {
      label: slug,
      text: cauce.description || slug,
      state: isDone ? "x" : " ",
      isManual: !isDone && (lane === "manual" || actions.length > 0),
      checks: isDone ? [] : extraChecks(config, settings, { line, service }),
      notes: notes.filter(Boolean).join("\n"),
    };
    // In Cauce a task waits only for those that it names, so one that is held holds no other.
    if (!isDone) task.needs = [];
    bySlug.set(slug, { task, waitsFor: isDone ? [] : depende.split(",").map((name) => name.trim()).filter(Boolean) });
    return task;
  };
  const milestones = queue.map(({ name, title, line, order, tasks }): SourceMilestone => ({
    slug: slugFrom(name),
    name: title || name,
    line,
    order,
    phases: [{ tasks: tasks.map((task) => convert(task, line ?? MAIN_LINE)) }],
  }));
  const finished = done.filter(({ slug }) => !bySlug.has(slug)).map((task) => convert(task, MAIN_LINE));
  if (finished.length > 0) {
    milestones.unshift({ slug: DONE_SLUG, name: "Finished in Cauce", phases: [{ tasks: finished }] });
  }

  for (const { task, waitsFor } of bySlug.values()) {
    for (const slug of waitsFor) {
      const other = bySlug.get(slug)?.task;
      if (other) task.needs?.push(other);
      else leftOut.push(`that ${task.label} waits for ${slug}, which is no task: it is (manual) instead`);
      task.isManual ||= !other;
    }
  }
  for (const [folder, what] of Object.entries(NOT_IMPORTED)) {
    if (listIfExists(join(planning, folder)).some((name) => !/^(\.|README)/.test(name))) leftOut.push(what);
  }
  if (!isOwn) leftOut.push("its checkpoints and stop file: only the project's own planning/ folder halts a line");
  if (config.hasCheckpoints && settings.runner && !settings.runner.humanCheckpointBetweenMilestones) {
    leftOut.push("humanCheckpointBetweenMilestones: your `runner:` settings have it off, and are kept");
  }
  const lines = milestones.map(({ line }) => line ?? MAIN_LINE);
  return { milestones, leftOut, blocks: cauceBlocks(config, { settings, lines }) };
}
