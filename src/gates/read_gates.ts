import { importedTask } from "../plan/cauce_tasks.ts";
import { details } from "../plan/details.ts";
import {
  type Files,
  type GateFolders,
  isDataFile,
  milestoneFile,
  MILESTONES,
  STOP_NAME,
  type Unreadable,
} from "../plan/files.ts";
import { fullId, type Subtask } from "../plan/milestone.ts";
import { type Plan, readMilestoneFile, readPlan } from "../plan/read_plan.ts";
import { salvageField, textField } from "../text/front_matter.ts";
import { oneLine } from "../text/plain.ts";
import { type Gate, parseGate, saysResolved } from "./gate.ts";

export interface HumanAction extends Gate {
  /** The full id of the subtask that it holds back, if that can be told. */
  task: string | undefined;
}

export type FindHold = (subtask: Subtask) => HumanAction | undefined;

export interface Gates {
  stops: Gate[];
  checkpoints: Gate[];
  humanActions: HumanAction[];
}

/** Without front matter, the stop file's `status:` line counts when only headings and blank lines are above it. */
export const BARE_STATUS = /^(\s*(?:#.*[\r\n]\s*)*status[ \t]*:[ \t]*)["']?([^\r\n"']*)["']?/i;

export function readGates(files: Files): Gates {
  return {
    stops: readStops(files),
    checkpoints: files.gateFolders.flatMap((folders) => readCheckpoints(files, folders)),
    humanActions: readHumanActions(files),
  };
}

export function readStops(files: Files): Gate[] {
  return files.gateFolders.flatMap(({ planning }) => readFolder(files, planning, isStopName));
}

/** Reads a gate of any kind. */
export function readGate(file: string, content: string | Unreadable | undefined): Gate {
  const gate = parseGate(file, content);
  if (!gate.isBare || !isStopName(`${gate.name}.md`)) return gate;
  const status = BARE_STATUS.exec(gate.text)?.[2]?.trim();
  return { ...gate, status, isResolved: saysResolved(status) };
}

export function readHumanActions(files: Files): HumanAction[] {
  let plan: Plan | undefined;
  return files.gateFolders.flatMap(({ planning }) => readFolder(files, `${planning}/human`)).map((gate) => {
    const written = gate.frontMatter ? textField(gate.frontMatter, "task") : salvageField(gate.text, "task");
    const fromName = /^(.+)-(\d+\.\d+)(-\d+)?$/.exec(gate.name);
    // Cauce names a task by its slug alone, and its actions must go on holding what was imported from it.
    const imported = written && !written.includes("/") && importedTask((plan ??= readPlan(files)).milestones, written);
    return {
      ...gate,
      task: imported || (written && followTitle(files, gate, written)) ||
        (fromName ? `${fromName[1]}/${fromName[2]}` : undefined),
    };
  });
}

export function actionTitle(subtask: Subtask): string {
  return oneLine(details(subtask).title, 200);
}

/** A person may renumber by hand, so an action that has its subtask's `title` goes where that went. */
function followTitle(files: Files, action: Gate, task: string): string {
  const title = action.frontMatter && textField(action.frontMatter, "title");
  const [, hito = "", id = ""] = /^([^/.][^/]*)\/(.+)$/.exec(task) ?? [];
  const milestone = title && hito ? readMilestoneFile(files, milestoneFile(hito)) : undefined;
  if (milestone?.kind !== "milestone") return task;
  const namesakes = [milestone.byId.get(id) ?? [], milestone.subtasks].flat();
  const subtask = namesakes.find((subtask) => actionTitle(subtask) === title);
  return subtask ? fullId(subtask) : task;
}

export function isStopName(name: string): boolean {
  return name.toUpperCase() === `${STOP_NAME}.MD`;
}

/** The folder that a new checkpoint goes into. */
export function checkpointFolder(files: Files, folders: GateFolders): string {
  const second = `${folders.planning}/checkpoints`;
  const isFirstAFile = !files.list(folders.checkpoints) && files.read(folders.checkpoints) !== undefined;
  return files.list(second) || isFirstAFile ? second : folders.checkpoints;
}

/** Whether a file in the first checkpoint folder is a checkpoint. Once the second exists, the first may hold anything. */
export function countsAsCheckpoint(gate: Gate, files: Files, folders: GateFolders): boolean {
  // Beside a central store, the store's own second folder speaks for the project's.
  const hasSecond = [folders, ...files.gateFolders.slice(0, 1)].some((own) =>
    checkpointFolder(files, own) !== own.checkpoints
  );
  if (!hasSecond || files.list(MILESTONES)?.includes(`${gate.name}.md`)) return true;
  if (gate.frontMatter) return "status" in gate.frontMatter.fields || "hito" in gate.frontMatter.fields;
  return !gate.isBare && /^(status|hito)[ \t]*:/im.test(gate.text);
}

function readCheckpoints(files: Files, folders: GateFolders): Gate[] {
  return [
    ...readFolder(files, folders.checkpoints).filter((gate) => countsAsCheckpoint(gate, files, folders)),
    ...readFolder(files, `${folders.planning}/checkpoints`),
  ];
}

function readFolder(files: Files, folder: string, accepts = isDataFile): Gate[] {
  const paths = (files.list(folder) ?? []).filter(accepts).map((name) => `${folder}/${name}`);
  return paths.map((path) => readGate(path, files.read(path)));
}

/** Finds the open action that holds a subtask back. */
export function holdFinder(actions: readonly HumanAction[]): FindHold {
  const open = new Map(actions.filter(({ isResolved }) => !isResolved).map((action) => [action.task, action]));
  // A number with no milestone might mean any.
  return (subtask) => open.size > 0 ? open.get(fullId(subtask)) ?? open.get(subtask.id) : undefined;
}
