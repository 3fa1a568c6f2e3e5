import type { Problem } from "../text/fault.ts";
import { firstIndex } from "../text/first_index.ts";
import { type Bullet, indentedBlockEnd, type OutlineItem } from "../text/outline.ts";
import type { Milestone, Phase, State, Subtask } from "./milestone.ts";

export const PHASE = /^[*_]*(?:fase|phase) (\d{1,6})\b[*_]*[\s—–:.-]*(.*)/i;

const STATES = new Map(Object.entries<State>({ "": " ", ">": ">", "~": "~", x: "x", X: "x", "-": "-" }));
const NUMBER = /^(\s*(?:\*\*|__)?)(\d{1,6})\.(\d{1,6})[.:)]?(?:\*\*|__)?[.:]?(?:\s+|$)/;
const FLAT_NUMBER = /^((?:\*\*)?)(\d{1,6})([.)]?(?:\*\*)?)\s+/;

type Source = Pick<Milestone, "slug" | "plain" | "lineAt">;

/** Turns the lines of a `Subtareas` section into phases and subtasks. */
export function parseSubtasks(
  items: readonly OutlineItem[],
  source: Source,
): Pick<Milestone, "subtasks" | "phases" | "byId"> & { problems: Problem[] } {
  const subtasks: Subtask[] = [];
  const phases: Phase[] = [];
  const problems: Problem[] = [];
  let last: Subtask | undefined;
  let lastNotesEnd: number | undefined;
  let phase = 1;
  let isAscending = true;

  for (const item of items) {
    if (item.kind === "bullet" && last && item.indent > last.indent) {
      lastNotesEnd ??= indentedBlockEnd(source.plain, last);
      if (item.start < lastNotesEnd) continue;
    }
    if (item.kind === "heading" || item.box === undefined) {
      const title = item.kind === "heading" ? item.title : item.rest;
      const named = PHASE.exec(title);
      if (!named && item.kind === "heading" && item.level > 3) continue;
      phase = named ? Number(named[1]) : last?.phase === phase ? phase + 1 : phase;
      const name = (named?.[2] ?? title).replaceAll("**", "").trim();
      phases.push({ number: phase, name, start: item.start, end: item.end });
      continue;
    }
    const mark = item.box.trim();
    if (mark.length > 1 || (mark >= "0" && mark <= "9")) continue;
    const state = STATES.get(mark);
    if (!state) {
      const fix = "write one of [ ], [>], [~], [x] and [-]";
      problems.push({ line: source.lineAt(item.start), message: `[${mark}] isn't a state`, fix });
      continue;
    }
    const next = toSubtask(item, source.slug, state, phase);
    isAscending &&= next.isNumbered && (!last || (next.phase - last.phase || next.position - last.position) > 0);
    subtasks.push(last = next);
    lastNotesEnd = undefined;
    phase = next.phase;
  }
  // Ascending numbers can't repeat, and need no index.
  const index = isAscending ? undefined : indexByNumber(subtasks, source, problems);
  const get = (id: string): Subtask | undefined => index ? index.get(id) : searchAscending(subtasks, id);
  return { subtasks, phases, byId: { get, has: (id) => get(id) !== undefined }, problems };
}

function searchAscending(subtasks: readonly Subtask[], id: string): Subtask | undefined {
  const [phase, position] = [parseInt(id), Number(id.slice(id.indexOf(".") + 1))];
  const found = subtasks[firstIndex(subtasks, (other) => (other.phase - phase || other.position - position) >= 0)];
  return found?.id === id ? found : undefined;
}

function indexByNumber(subtasks: readonly Subtask[], { lineAt }: Source, problems: Problem[]): Map<string, Subtask> {
  const byId = new Map<string, Subtask>();
  for (const subtask of subtasks) {
    const twin = subtask.isNumbered && byId.get(subtask.id);
    if (twin) {
      const message = `${twin.id} is used twice, on lines ${lineAt(twin.start)} and ${lineAt(subtask.start)}`;
      problems.push({ line: lineAt(subtask.start), message, fix: "give each subtask its own number" });
    } else if (subtask.isNumbered) byId.set(subtask.id, subtask);
  }
  if (byId.size < subtasks.length) numberByPosition(subtasks, byId);
  return byId;
}

function toSubtask(item: Bullet, hito: string, state: State, phaseAbove: number): Subtask {
  const boxEnd = item.end - item.rest.length;
  const number = NUMBER.exec(item.rest);
  const body = number ? item.rest.slice(number[0].length) : item.rest.trimStart();
  const phase = number ? Number(number[2]) : phaseAbove;
  const position = number ? Number(number[3]) : 0;
  const idStart = number ? boxEnd + (number[1]?.length ?? 0) : item.end - body.length;
  return {
    hito,
    id: `${phase}.${position}`,
    phase,
    position,
    state,
    indent: item.indent,
    start: item.start,
    end: item.end,
    boxStart: item.boxStart,
    boxEnd,
    idStart,
    idEnd: number ? idStart + (number[2]?.length ?? 0) + 1 + (number[3]?.length ?? 0) : idStart,
    isNumbered: number !== null,
    body,
    known: undefined,
  };
}

/** A subtask with no number takes the first free one after the subtask above it in its phase. */
function numberByPosition(subtasks: readonly Subtask[], byId: Map<string, Subtask>): void {
  dropFlatNumbers(subtasks);
  const reached = new Map<number, number>();
  for (const subtask of subtasks) {
    const previous = reached.get(subtask.phase) ?? 0;
    if (!subtask.isNumbered) {
      subtask.position = previous;
      do subtask.id = `${subtask.phase}.${++subtask.position}`; while (byId.has(subtask.id));
      byId.set(subtask.id, subtask);
    }
    reached.set(subtask.phase, Math.max(previous, subtask.position));
  }
}

/** `1`, `2`, `3` are old numbers only when they count the whole list: "2 factor login" is a title. */
function dropFlatNumbers(subtasks: readonly Subtask[]): void {
  const numbers = subtasks.map((subtask) => subtask.isNumbered ? null : FLAT_NUMBER.exec(subtask.body));
  if (!numbers.every((number, index) => Number(number?.[2]) === index + 1)) return;
  if (numbers.length === 1 && !numbers[0]?.[3]) return;
  subtasks.forEach((subtask, index) => {
    const written = numbers[index]?.[0] ?? "";
    subtask.idEnd += written.length;
    subtask.body = subtask.body.slice(written.length);
  });
}
