import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { OpsError } from "../text/errors.ts";
import { dedent } from "../text/outline.ts";
import { oneLine } from "../text/plain.ts";
import { isMapping } from "../text/yaml.ts";
import { splitCriteria } from "./criteria_list.ts";
import { fieldNotes, idsOf, listOf, scalar } from "./records.ts";
import { splitFields } from "./source_fields.ts";
import type { ReadPlan, SourceFile, SourceTask } from "./source_plan.ts";

// It only looks like XML: what is between the tags is Markdown and code, with nothing escaped.
const TASK = /^[ \t]*<task(\s[^>]*)?>([^]*?)<\/task>/gm;
/** Orders for GSD's own executor. */
const MACHINERY = /^[ \t]*<(execution_context|output)>[^]*?<\/\1>|^@\S+$/gm;

export function isGsdPlan({ text }: SourceFile): boolean {
  return /^[ \t]*<task[\s>]/m.test(text.replace(/^ *(`{3,})[^]*?^ *\1/gm, "")) && /<\/tasks?>/.test(text);
}

/** GSD writes a summary beside a plan once it has been carried out. */
export function hasSummary(path: string): boolean {
  const summary = path.replace(/PLAN\.md$/, "SUMMARY.md");
  return summary !== path && existsSync(summary);
}

/** A plan's text without what only GSD's executor can use. */
export function planBody(text: string): string {
  return text.replace(/^\s*---\n[^]*?\n---$/my, "").replace(MACHINERY, "").replace(/<(\w+)>\s*<\/\1>/g, "").replace(
    /\n{3,}/g,
    "\n\n",
  )
    .trim();
}

/** Reads a GSD `PLAN.md`: each `<task>` is a subtask, and a checkpoint is one for a person. */
export function readGsdPlan(source: SourceFile): ReadPlan {
  const [{ fields }, body, isDone] = [splitFields(source), planBody(source.text), hasSummary(source.path)];
  const tasks = [...body.matchAll(TASK)].map(([, attributes = "", inside = ""]): SourceTask => {
    const name = element(inside, "name") || element(inside, "title");
    const text = oneLine(
      name || element(inside, "decision") || element(inside, "what-built").replace(/^./, "Verify: $&") ||
        inside.replace(/<\/?[\w-]+>/g, "").trim().replace(/\n[^]*/, ""),
      200,
    );
    if (/^[ \t]*<task[\s>]/m.test(inside)) throw unclosed(source);
    return {
      label: JSON.stringify(oneLine(text, 40)),
      text,
      state: isDone ? "x" : " ",
      isManual: !isDone && /type=["']checkpoint/.test(attributes),
      notes: dedent(inside.replace(/^[ \t]*<name>[^]*?<\/name>/m, "")),
    };
  });
  const rest = body.replace(TASK, "");
  if (/^[ \t]*<task[\s>]/m.test(rest)) throw unclosed(source);
  const mustHaves = isMapping(fields.must_haves) ? fields.must_haves : {};
  const succeeds = element(rest, "success_criteria") ||
    (/^#+ (?:must.haves|success criteria)\n([^#]*)/im.exec(rest)?.[1] ?? "");
  const needs = idsOf(source.shown, fields.depends_on);
  const [stem, folder] = [basename(source.path).replace(/-?PLAN\.md$/i, ""), basename(dirname(source.path))];
  const slug = /^\d/.test(folder) ? `${stem} ${folder.replace(/^[\d.]+-/, "")}` : stem || folder;
  return {
    title: oneLine(element(rest, "objective").split("\n", 1)[0] ?? "", 100),
    slug,
    objective: element(rest, "objective"),
    criteria: [...listOf(mustHaves.truths).map(scalar).filter(Boolean), ...splitCriteria(succeeds)],
    background: [
      rest.replace(/<(objective|success_criteria)>[^]*?<\/\1>|<\/?tasks>/g, "").replace(/\n{3,}/g, "\n\n").trim(),
      fieldNotes({ ...mustHaves, user_setup: fields.user_setup }, ["truths"]),
    ].filter(Boolean).join("\n\n"),
    companions: [`${/^[\d.]+/.exec(folder)?.[0]}-CONTEXT.md`, "../../PROJECT.md"],
    phases: [{ tasks }],
    leftOut: needs.length > 0 && !isDone
      ? [`that it comes after the plans ${needs.join(", ")}: build those first`]
      : [],
  };
}

function element(text: string, name: string): string {
  return dedent(new RegExp(`<${name}>([^]*?)</${name}>`).exec(text)?.[1] ?? "").trim();
}

function unclosed({ shown }: SourceFile): OpsError {
  return new OpsError(`${shown}: a <task> is never closed, so it would hide the next`, { fix: "end it with </task>" });
}
