import { dedent } from "../text/outline.ts";
import { oneLine } from "../text/plain.ts";
import type { Milestone } from "./milestone.ts";

const BULLET = /^ ?(?:[-*+•]|\d+[.)])\s+(?:\[.?\]\s)?/m;

/** What the finished milestone must do: each bullet of its Acceptance, with what is below it. With none, each paragraph. */
export function acceptanceCriteria(milestone: Milestone): string[] {
  const section = milestone.sections.acceptance;
  const written = section ? milestone.plain.slice(section.start, section.end) : "";
  const text = dedent(written.replace(/\r\n?/g, "\n").replace(/<!--[^]*?-->|^#+ .*/gm, ""));
  const items = BULLET.test(text) ? text.split(BULLET).slice(1) : text.split(/\n\s*\n/);
  return items.map((item) => oneLine(item)).filter((item) => !/^(\(.*\))?$/.test(item));
}
