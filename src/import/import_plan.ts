import { realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { dependencyFaults } from "../plan/dependency_faults.ts";
import { Draft } from "../plan/draft.ts";
import { PLANNING } from "../plan/files.ts";
import type { Milestone, State } from "../plan/milestone.ts";
import { refuseFaults } from "../plan/read_plan.ts";
import { type Caller, refuseWriting } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { type Project, projectOf, workFolder } from "../project/project.ts";
import { addSettings } from "../store/add_settings.ts";
import { ifExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import { createMilestone, slugFrom } from "../tracker/new_milestone.ts";
import { chosenRoles } from "../tracker/roles.ts";
import { cauceFolder } from "./cauce_folder.ts";
import { readCauce } from "./cauce_source.ts";
import { linkTasks } from "./link_tasks.ts";
import { KINDS_READ, readSourcePlan } from "./read_source.ts";
import type { SourcePlan } from "./source_plan.ts";

/** Where an imported plan goes. */
export interface ImportOptions {
  /** The slug, for a source that gives one milestone. */
  name?: string;
  /** The line of each milestone that names none. */
  line?: string;
  /** The roles of every subtask, in place of the project's default one. */
  roles?: readonly string[];
  /** Gives the milestones, and writes nothing. */
  dryRun?: boolean;
}

/** A milestone that an import made, or would make. */
export interface ImportedMilestone {
  /** Its file's name, without `.md`. */
  slug: string;
  /** Where it is written. */
  file: string;
  /** The one that the source names, else the one asked for, else main. */
  line: string;
  /** How many of its subtasks are `[ ]`. */
  open: number;
  /** How many are `[x]`. */
  done: number;
  /** How many are `[-]`. */
  skipped: number;
  /** The whole file. */
  text: string;
}

/** The answer of `ops import`. */
export interface Imported {
  /** Whether it was only tried, so that nothing was written. */
  dryRun: boolean;
  /** One source may give several. */
  milestones: ImportedMilestone[];
  /** What was added to `config.yml`. */
  settings: string;
  /** What the source says that didn't carry over, in words. */
  leftOut: string[];
}

/** Makes milestones from another tool's plan: all of them or none. It never changes its source. */
export async function importPlan(caller: Caller, source: string, options: ImportOptions = {}): Promise<Imported> {
  const project = await projectOf(caller);
  const { name, line, dryRun = false } = options;
  if (!dryRun) refuseWriting(project);
  const roles = chosenRoles(project.settings, options.roles ?? []);
  const { blocks = {}, ...plan } = readAny(project, source);
  const [only, second] = plan.milestones;
  if (!only) {
    throw new OpsError(`no tasks recognised in ${source}`, {
      "it reads": KINDS_READ,
    });
  }
  if (name !== undefined && second) {
    throw new OpsError(`--name names one milestone, and ${source} gives ${plan.milestones.length}`, {
      fix: "import one file, or leave --name out",
    });
  }
  if (name !== undefined) only.slug = slugFrom(name);
  for (const milestone of plan.milestones) {
    milestone.line ??= line;
    for (const task of milestone.phases.flatMap(({ tasks }) => tasks)) task.roles = roles;
  }
  const { outlines, leftOut } = linkTasks(plan);
  const write = (draft: Draft): ImportedMilestone[] => {
    const made = new Map(
      outlines.map((outline) => createMilestone(draft, outline, project.settings)).map((one) => [one.slug, one]),
    );
    refuseFaults(draft, dependencyFaults([...made.values()], (slug) => made.get(slug)));
    return [...made.values()].map((milestone) => describe(draft, milestone));
  };
  const milestones = dryRun
    ? write(new Draft((await project.store.read()).files, new Date()))
    : await changePlan(project, write, {
      summary: `import ${outlines.map(({ slug }) => slug).slice(0, 5).join(", ")}`,
    });
  if (!dryRun && Object.keys(blocks).length > 0) await addSettings(project, blocks);
  return { dryRun, milestones, settings: Object.values(blocks).join(""), leftOut: [...plan.leftOut, ...leftOut] };
}

function readAny(project: Project, source: string): SourcePlan & { blocks?: Record<string, string> } {
  const path = ifExists(() => realpathSync.native(source));
  if (!path) throw new OpsError(`no such file or folder: ${source}`);
  const root = workFolder(project);
  const shown = (file: string): string => file.startsWith(`${root}/`) ? relative(root, file) : file;
  if (!statSync(path).isDirectory()) {
    const planning = /\/(BACKLOG\.md|ops\.config\.json)$/.test(path) && cauceFolder(join(path, ".."));
    return planning ? readAny(project, planning) : readSourcePlan(path, shown);
  }
  const planning = cauceFolder(path);
  if (planning) return readCauce(planning, { settings: project.settings, isOwn: planning === join(root, PLANNING) });
  return readSourcePlan(path, shown);
}

function describe(draft: Draft, { slug, file, line, subtasks, text }: Milestone): ImportedMilestone {
  const count = (wanted: State): number => subtasks.filter(({ state }) => state === wanted).length;
  return { slug, file: draft.shown(file), line, open: count(" "), done: count("x"), skipped: count("-"), text };
}
