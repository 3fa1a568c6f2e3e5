import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { BACKGROUND_LIMIT } from "../plan/details.ts";
import { OpsError } from "../text/errors.ts";
import { blockQuote, codeSpan, shortList } from "../text/plain.ts";
import { isMapping } from "../text/yaml.ts";
import { slugFrom } from "../tracker/new_milestone.ts";
import { backlogFolder, isBacklogTask, readBacklogFolder, readBacklogTasks } from "./backlog.ts";
import { readBeads } from "./beads.ts";
import { isBmadStory, readBmadStory } from "./bmad_story.ts";
import { isCursorPlan, readCursorPlan } from "./cursor_plan.ts";
import { isGsdPlan, readGsdPlan } from "./gsd_plan.ts";
import { isGsdRoadmap, readGsdRoadmap } from "./gsd_roadmap.ts";
import { readRalph, storiesKey } from "./ralph.ts";
import { readRalphy } from "./ralphy.ts";
import { readMarkdown } from "./read_markdown.ts";
import { byNumbers, listOf, readJson, readYaml } from "./records.ts";
import { markdownIn, readCompanion, readSource, type SourceOpener, subfoldersOf, taskListsIn } from "./source_files.ts";
import type { ReadPlan, SourceFile, SourceMilestone, SourcePlan } from "./source_plan.ts";
import { readTaskMasterTag, taskMasterTags } from "./task_master.ts";

export const KINDS_READ = "checkboxes, a heading or a table row for each task (spec-kit, Kiro, OpenSpec)\n" +
  "a BMAD story, a GSD roadmap or plan, Cursor's .plan.md, a Backlog.md or Cauce folder\n" +
  "Task Master's tasks.json, Beads' issues.jsonl, Ralph's prd.json, ralphy's YAML";

const GENERIC_NAME = /^(tasks?|todo|plan|prd|checklist|readme|roadmap|(implementation|fix)[ _-]plan)$/i;
/** The file that a tool's folder stands for. */
const ENTRY = /\/(\.planning\/ROADMAP\.md|(\.taskmaster\/)?tasks\/tasks\.json|\.beads\/issues\.jsonl|prd\.json)$/;
const ENTRIES = ["ROADMAP.md", "tasks/tasks.json", "tasks.json", "issues.jsonl", "prd.json"];
/** What spec-kit, Kiro and OpenSpec keep beside a `tasks.md`. */
const SPEC_FILES = ["proposal.md", "requirements.md", "spec.md", "plan.md", "design.md"];

/** Markdown in one tool's own layout, where a generic reading would take the wrong boxes. */
const LAYOUTS: [(file: SourceFile) => boolean, (file: SourceFile) => ReadPlan][] = [
  [isCursorPlan, readCursorPlan],
  [isBacklogTask, (file) => readBacklogTasks(dirname(dirname(file.path)), [file])],
  [isGsdPlan, readGsdPlan],
  [isBmadStory, readBmadStory],
  [isGsdRoadmap, readGsdRoadmap],
];

/** Reads a file or a folder of any tool but Cauce. `shown` names a path to a person. */
export function readSourcePlan(path: string, shown: (path: string) => string): SourcePlan {
  const open: SourceOpener = (path) => {
    const text = readSource(path);
    if (text === undefined) throw new OpsError(`${shown(path)} isn't a file`);
    return { path, shown: shown(path), text };
  };
  if (!statSync(path).isDirectory()) return readFiles([open(path)]);
  const backlog = backlogFolder(path, open);
  if (backlog) {
    const origin = { path: join(backlog, "tasks"), shown: shown(backlog) };
    return gather(readBacklogFolder(backlog, open), origin, { milestones: [], leftOut: [] });
  }
  const lists = taskListsIn(path);
  if (lists.length > 0) return readFiles(lists.map(open));
  const entry = ENTRIES.map((name) => join(path, name)).find((file) => ENTRY.test(file) && existsSync(file));
  if (entry) return readFiles([open(entry)]);

  const files = markdownIn(path).sort(byNumbers).map(open);
  // Beside stories and plans lie reviews, summaries and research, whose boxes aren't work.
  const near = [...files, ...subfoldersOf(path).flatMap(markdownIn).sort(byNumbers).map(open)];
  const own = near.filter((file) => isBmadStory(file) || isGsdPlan(file));
  if (own.length === 0) return readFiles(files);
  const plan = readFiles(own);
  const others = near.filter((file) => !own.includes(file)).map(({ path }) => basename(path));
  if (others.length > 0) plan.leftOut.push(`neither stories nor plans: ${shortList(others, 8)}`);
  return plan;
}

function readFiles(files: readonly SourceFile[]): SourcePlan {
  const plan: SourcePlan = { milestones: [], leftOut: [] };
  for (const file of files) {
    const plans = readFile(file);
    for (const read of plans) {
      const from = files.length > 1 ? `${file.shown}: ` : plans.length > 1 ? `${read.title}: ` : "";
      gather(read, { ...file, from }, plan);
    }
  }
  return plan;
}

function readFile(file: SourceFile): ReadPlan[] {
  const { path, shown, text } = file;
  if (/\.jsonl$/i.test(path)) return [readBeads(file)];
  if (/\.(json|ya?ml)$/i.test(path)) return readData(file);
  const layout = LAYOUTS.find(([isOne]) => isOne(file));
  if (layout) return [layout[1](file)];
  return [{ ...readMarkdown(shown, text), companions: /^tasks\.md$/i.test(basename(path)) ? SPEC_FILES : [] }];
}

function readData(file: SourceFile): ReadPlan[] {
  const whole = /json$/i.test(file.path) ? readJson(file.shown, file.text) : readYaml(file.shown, file.text);
  // The first Ralph loops kept a bare list.
  const data = Array.isArray(whole) ? { list: whole } : whole;
  if (!isMapping(data)) return [];
  const stories = storiesKey(file.shown, data);
  if (stories) return [readRalph(file.shown, data, stories)];
  const tasks = listOf(data.tasks).filter(isMapping);
  const has = (key: string): boolean => tasks.some((task) => key in task);
  const isRalphy = has("completed") || has("parallel_group") || !(has("id") && has("status"));
  if (tasks.length > 0 && isRalphy) return has("title") ? [readRalphy(file, data)] : [];
  return taskMasterTags(data).map((tag) => readTaskMasterTag(file.shown, tag));
}

/** Adds what was read to `plan` as one milestone. Its context is copied, since a build sees only committed files. */
function gather(
  read: ReadPlan,
  { path, shown, from = "" }: { path: string; shown: string; from?: string },
  plan: SourcePlan,
): SourcePlan {
  if (read.phases.length === 0) {
    plan.leftOut.push(`${from}no tasks recognised`);
    return plan;
  }
  const slug = slugFor(path, read);
  const name = read.title && !GENERIC_NAME.test(read.title) ? read.title : slug;
  const companions = (read.companions ?? []).flatMap((name) => {
    const text = readCompanion(join(dirname(path), name))?.trim();
    return text ? [`From ${basename(name)}:\n\n${text}`] : [];
  });
  const background = [read.background, ...companions].filter(Boolean).join("\n\n");
  const milestone: SourceMilestone = {
    slug,
    name,
    objective: read.objective || name,
    criteria: read.criteria,
    phases: read.phases,
    references: [`${codeSpan(shown)} — the plan that this was imported from`],
    background,
  };
  plan.milestones.push(milestone);
  for (const what of read.leftOut) plan.leftOut.push(from + what);
  const excess = blockQuote(background).length - BACKGROUND_LIMIT;
  if (excess > 0) {
    plan.leftOut.push(
      `${from}from prompts, the last ${excess} characters of ## Background: shorten it to what matters`,
    );
  }
  return plan;
}

function slugFor(path: string, { slug = "", title }: ReadPlan): string {
  const [stem, folder] = [basename(path).replace(/(\.plan)?\.\w+$/, ""), basename(dirname(path))];
  const isSpec = /^(specs|changes)$/.test(basename(dirname(dirname(path))));
  const names = !GENERIC_NAME.test(stem)
    ? [stem, title]
    : isSpec
    ? [folder]
    : [GENERIC_NAME.test(title) ? "" : title, folder];
  return slugFrom([slug, ...names].find((name) => /[\p{L}\d]/u.test(name))?.replace(/[./\\]/g, " ") ?? "imported");
}
