import type { Span } from "../plan/milestone.ts";
import { dedent, indentedBlockEnd } from "../text/outline.ts";
import { oneLine } from "../text/plain.ts";
import { type Box, isTicked } from "./markdown_sections.ts";
import type { IdentifiedTask } from "./stated_needs.ts";
import { idKey, splitId } from "./task_ids.ts";
import { DEFERRED_NOTE, partOfNote } from "./tracked_tasks.ts";

/** A checkbox at the top of its list: one task, or the numbered tasks under it. */
export interface Family {
  title: string;
  isParent: boolean;
  tasks: IdentifiedTask[];
  spans: Span[];
}

interface BoxNode {
  box: Box;
  id: string | undefined;
  text: string;
  isOptional: boolean;
  /** Where its details end. */
  end: number;
  children: BoxNode[];
}

const OPTIONAL = /\((?:optional|opcional)\)|\[optional\]|^\W*(?:optional|opcional)\W*:/i;
/** All of it but a remark: `~~Redis~~ Postgres cache` is still to do. */
const STRUCK_OUT = /^(?:\S*\d\W* )?~~[^~]+~~\s*(?:$|[(—–:<-])/;
/** As a remark, and not as in "— deferred loading". */
const PUT_OFF = /(?:[—–([]| - )[ *_]*(?:deferred|postponed)[*_]*(?: ?(?:$|[()\]:,.;])| to | until )/i;
export const OPTIONAL_NOTE = "- Optional in its source, so it is skipped. To build it, change its box to [ ].";

/** Reads one section's checkboxes. A nested box with an id of its own is a task; any other is a step in the notes. */
export function boxFamilies(
  text: string,
  boxes: readonly Box[],
  options: { isDashStarted: boolean; isOptional: boolean; nestsSteps?: boolean },
): Family[] {
  const roots: BoxNode[] = [];
  const open: BoxNode[] = [];
  for (const box of boxes) {
    const star = /^\\?\*(?=\s)/.exec(box.rest)?.[0] ?? "";
    const named = splitId(box.rest.slice(star.length));
    const isOptional = options.isOptional || star !== "" || OPTIONAL.test(named.text);
    const node: BoxNode = { box, ...named, isOptional, end: indentedBlockEnd(text, box), children: [] };
    // Kiro often leaves 2.1 at the margin, below its parent 2.
    const holds = (other: BoxNode): boolean =>
      box.start < other.end || Boolean(other.id && node.id && idKey(node.id).startsWith(`${idKey(other.id)}.`));
    for (let last; (last = open.at(-1)) && !holds(last);) open.pop();
    const parent = open.at(-1);
    // A step at the margin isn't in its parent's indented block.
    if (parent && options.nestsSteps) parent.end = Math.max(parent.end, node.end);
    if (parent && (options.nestsSteps || !node.id || /^step/i.test(node.id))) continue;
    (parent?.children ?? roots).push(node);
    open.push(node);
  }
  return roots.map((root) => ({
    title: root.text,
    isParent: root.children.length > 0,
    tasks: leaves(root, []),
    spans: spansOf(root),
  }));

  function spansOf({ box, end, children }: BoxNode): Span[] {
    return [{ start: box.start, end }, ...children.flatMap(spansOf)];
  }

  function leaves(node: BoxNode, parents: readonly BoxNode[]): IdentifiedTask[] {
    if (node.children.length > 0) return node.children.flatMap((child) => leaves(child, [...parents, node]));
    const { mark } = node.box;
    const isSkipped = !isTicked(mark) && [node, ...parents].some(({ isOptional }) => isOptional);
    const isPutOff = !isTicked(mark) && [node, ...parents].some(({ text }) => PUT_OFF.test(text));
    const isDropped = (mark === "-" && !options.isDashStarted) ||
      [node, ...parents].some(({ text }) => STRUCK_OUT.test(text));
    // A sentence that was wrapped goes on in the next lines.
    const own = detailsOf(node);
    const wrapped = /^\n\s*\n/.test(text.slice(node.box.end, node.end))
      ? ""
      : /^(?:\p{Ll}.*(?:\n|$))*/u.exec(own)?.[0] ?? "";
    const notes = [
      isPutOff ? DEFERRED_NOTE : isSkipped && OPTIONAL_NOTE,
      !isTicked(mark) && mark !== "" && `- Marked [${mark}] in its source.`,
      own.slice(wrapped.length),
      ...parents.map((parent) => partOfNote(parent.text, detailsOf(parent))),
    ];
    return [{
      id: node.id,
      label: node.id ?? JSON.stringify(oneLine(node.text, 40)),
      text: `${node.text} ${wrapped}`.trim(),
      state: isTicked(mark) ? "x" : isSkipped || isPutOff || isDropped ? "-" : " ",
      notes: notes.filter(Boolean).join("\n"),
    }];
  }

  function detailsOf({ box, end, children }: BoxNode): string {
    return dedent(text.slice(box.end, Math.min(end, children[0]?.box.start ?? end))).trimEnd();
  }
}
