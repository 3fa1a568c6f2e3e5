import { basename } from "node:path";
import { oneLine } from "../text/plain.ts";
import { readMarkdown } from "./read_markdown.ts";
import type { ReadPlan, SourceFile } from "./source_plan.ts";
import { readStatus } from "./statuses.ts";

const STORY_TITLE = /^# +\W*(?:user )?story[: ]+\w*[\d.-]*\d/im;
const TASKS = String
  .raw`^\P{L}*(?:(?:implementation|technical|dev|development) )?tasks(?:\W+(?:and )?sub-?tasks.*|\P{L}*| \(.*)$`;
const LIST_TITLE = new RegExp(TASKS, "iu");
/** A review adds what it found to the story's work. */
const WORK_TITLE = new RegExp(`${TASKS}|^review (?:findings|follow-ups)`, "iu");
const STATUS = /^(?:#+ +|[-*]* *)\**status\**(?::\**[ \t]*|\s*\n)\s*(.+)/im;

export function isBmadStory({ text }: SourceFile): boolean {
  const titles = [...text.matchAll(/^##+ +(.*)/gm)].map(([, title = ""]) => title);
  return titles.some((title) => /^tasks *\/ *subtasks/i.test(title)) ||
    (STORY_TITLE.test(text) && titles.some((title) => LIST_TITLE.test(title)));
}

/** Reads a BMAD story: its tasks are the subtasks, and its subtasks their steps. */
export function readBmadStory({ path, shown, text }: SourceFile): ReadPlan {
  const plan = readMarkdown(shown, text, { listTitle: WORK_TITLE, nestsSteps: true });
  const written = STATUS.exec(text)?.[1] ?? "";
  const status = readStatus(written);
  const open = plan.phases.flatMap(({ tasks }) => tasks).filter(({ state }) => state === " ");
  if (open.length > 0 && (status === "done" || status === "dropped" || status === "deferred")) {
    for (const task of open) task.state = status === "done" ? "x" : "-";
    plan.leftOut.push(
      `${open.length} of its boxes are open, and aren't queued: the story is "${oneLine(written, 40)}"`,
    );
  }
  const stem = basename(path).replace(/(\.story)?\.md$/i, "");
  return { ...plan, slug: /\p{L}/u.test(stem) ? stem : plan.title };
}
