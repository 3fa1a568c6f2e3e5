import { groupBy } from "../text/group_by.ts";
import type { SourceTask } from "./source_plan.ts";
import { idKey, NAMED_ID } from "./task_ids.ts";

export type IdentifiedTask = SourceTask & { id?: string };

// A bare number counts only where the list goes on or ends: "depends on 2 services" names no task.
const ID = String
  .raw`(?:${NAMED_ID}|#?\d{1,4}(?:\.\d{1,4})*(?=[*_\x60]*(?:[,;)\]–-]|\.(?!\d)| *$| (?:and|y|e|&|\() ?)))`;
const DRESSED = String.raw`[*_\x60]*${ID}[*_\x60]*(?: \([^()\n]{0,80}\))?`;
const RANGE = String.raw` ?(?:[–—-]|\.\.|through|to) ?`;
const LIST = String.raw`(?:[Tt]asks )?${DRESSED}(?:(?:${RANGE}|,? (?:and|y|e|&|\+) |[,;] ?)${DRESSED})*`;
const KEY = String
  .raw`(?:[Dd]epends? [Oo]n|[Dd]ependenc(?:y|ies|ias)|[Dd]eps?|[Dd]epend[es](?: de)?|[Bb]locked [Bb]y|[Pp]rerequisites?|(?:[Aa]fter|[Rr]equires)(?= (?:T-?|[Tt]ask )\d))`;
const OWN = new RegExp(
  String.raw`(?<![\p{L}]|not )${KEY}[*_: ]+\[?(?:(${LIST})|([Nn]one|[Nn]inguna|[Nn]enhuma)\b)`,
  "gmu",
);
const SENTENCE = new RegExp(
  String.raw`^[-*+ ]*(${LIST})(?: all)? (depends? on|requires?|blocks?|before) (${LIST})`,
  "gmu",
);
const PART = new RegExp(`(${RANGE})?[*_\\x60]*(${ID})`, "gmu");

/** Sets `needs` from what each task says, and from sentences such as "T004 depends on T002" in `prose`. Gives what it couldn't use. */
export function readNeeds(tasks: readonly IdentifiedTask[], prose: string): string[] {
  const places = tasks.flatMap(({ id }, index) => {
    const parts = id ? idKey(id).split(".") : [];
    // A parent's id stands for all of its children.
    return parts.map((_, depth) => ({ key: parts.slice(0, depth + 1).join("."), index }));
  });
  const byKey = groupBy(places, ({ key }) => key);
  const unknown = new Set<string>();
  const named = (list: string): IdentifiedTask[] => {
    let previous: number | undefined;
    return [...list.replace(/ \([^()]*\)/g, "").matchAll(PART)].flatMap(([, range, id = ""]) => {
      const found = byKey.get(idKey(id))?.map(({ index }) => index) ?? [];
      if (found.length === 0) unknown.add(id);
      const [from, to] = [previous, previous = found.at(-1)];
      return range && from !== undefined && to !== undefined
        ? tasks.slice(from + 1, to + 1)
        : found.flatMap((index) => tasks[index] ?? []);
    });
  };
  const wait = (task: IdentifiedTask, others: readonly IdentifiedTask[]): void => {
    const real = others.filter((other) => other !== task);
    if (real.length > 0) task.needs = [...task.needs ?? [], ...real];
  };
  for (const task of tasks) {
    for (const [, list, none] of `${task.text}\n${task.notes ?? ""}`.replace(/```[^]*?```/g, "").matchAll(OWN)) {
      if (none) task.needs ??= [];
      else wait(task, named(list ?? ""));
    }
  }
  for (const [, subjects = "", verb = "", objects = ""] of prose.matchAll(SENTENCE)) {
    const [later, earlier] = verb.startsWith("b") ? [objects, subjects] : [subjects, objects];
    for (const task of named(later)) wait(task, named(earlier));
  }
  return [...unknown].map((id) => `a dependency on ${id}, which is no task of this plan`);
}
