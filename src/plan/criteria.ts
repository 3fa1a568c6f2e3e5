import { dedent } from "../text/outline.ts";
import { oneLine } from "../text/plain.ts";
import type { Milestone } from "./milestone.ts";

const BULLET = /^ ?(?:[-*+•]|\d+[.)])\s+(?:\[.?\]\s)?/m;

/** What the finished milestone must do: each bullet of its Acceptance, with what is below it. With none, each paragraph. */
export function acceptanceCriteria(milestone: Milestone): string[] {
  return readAcceptance(milestone).items.map((item) => oneLine(item)).filter((item) =>
    !/^(\((none|ningun|tbd|todo).*\))?$/i.test(item)
  );
}

/** The criteria for a prompt, under the text that leads in to them. */
export function acceptanceText(milestone: Milestone): string {
  const listed = acceptanceCriteria(milestone).map((text, index) => `${index + 1}. ${text}`);
  return listed.length > 0 ? `${readAcceptance(milestone).leadIn.trim()}\n\n${listed.join("\n")}` : "";
}

function readAcceptance({ sections: { acceptance }, plain }: Milestone): { leadIn: string; items: string[] } {
  const written = acceptance ? plain.slice(acceptance.start, acceptance.end) : "";
  const text = dedent(written.replace(/\r\n?/g, "\n").replace(/<!--[^]*?-->|^#+ .*/gm, ""));
  const [leadIn = "", ...items] = text.split(BULLET);
  return items.length > 0 ? { leadIn, items } : { leadIn: "", items: text.split(/\n\s*\n/) };
}
