import { basename, dirname } from "node:path";
import { OpsError } from "../text/errors.ts";
import { codeSpan } from "../text/plain.ts";
import { slugFrom } from "../tracker/new_milestone.ts";
import { readMarkdown } from "./read_markdown.ts";
import { readSource } from "./source_files.ts";
import type { SourcePlan } from "./source_plan.ts";

const GENERIC_NAME = /^(tasks?|todo|plan|prd|checklist|readme|(implementation|fix)[ _-]plan)$/i;

/** One milestone for each file that has tasks. `shown` names a path to a person. */
export function readMarkdownFiles(paths: readonly string[], shown: (path: string) => string): SourcePlan {
  const plan: SourcePlan = { milestones: [], leftOut: [] };
  for (const path of paths) {
    const text = readSource(path);
    if (text === undefined) throw new OpsError(`${shown(path)} isn't a file`);
    const { title, objective, phases, leftOut } = readMarkdown(shown(path), text);
    const from = paths.length > 1 ? `${shown(path)}: ` : "";
    if (phases.length === 0) {
      plan.leftOut.push(`${from}no tasks recognised`);
      continue;
    }
    const slug = slugFor(path, title);
    const name = title && !GENERIC_NAME.test(title) ? title : slug;
    plan.milestones.push({
      slug,
      name,
      // The objective goes into every prompt, so an agent knows where to read the rest.
      objective: `${objective || name}\n\nImported from ${codeSpan(shown(path))}, which has the background.`,
      phases,
      references: [`${codeSpan(shown(path))} — the plan that this was imported from`],
    });
    for (const what of leftOut) plan.leftOut.push(from + what);
  }
  return plan;
}

function slugFor(path: string, title: string): string {
  const [stem, folder] = [basename(path).replace(/\.\w+$/, ""), basename(dirname(path))];
  const isSpec = /^(specs|changes)$/.test(basename(dirname(dirname(path))));
  const names = !GENERIC_NAME.test(stem)
    ? [stem, title]
    : isSpec
    ? [folder]
    : [GENERIC_NAME.test(title) ? "" : title, folder];
  return slugFrom(names.find((name) => /[\p{L}\d]/u.test(name))?.replace(/[./\\]/g, " ") ?? "imported");
}
