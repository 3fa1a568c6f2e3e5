import type { Milestone, Span } from "./milestone.ts";

/** One dated entry of a milestone's Contexto section. */
export interface Entry extends Span {
  /** `YYYY-MM-DD`, perhaps with ` HH:MM`; empty when the heading has none. */
  time: string;
  summary: string;
  /** The lines under the heading, without their bullets. */
  bullets: string[];
}

/** The entries in file order, which is newest first. */
export function* entriesOf(milestone: Milestone): Generator<Entry> {
  const section = milestone.sections.context;
  const headings = section?.subheadings.filter(({ level }) => level <= section.heading.level + 1) ?? [];
  for (const [index, heading] of headings.entries()) {
    const end = headings[index + 1]?.start ?? section?.end ?? heading.end;
    const [, time = "", summary = ""] = /^(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?)?[\s—–-]*(.*)/.exec(heading.title) ?? [];
    const lines = milestone.text.slice(heading.end, end).match(/\S(?:[^\r\n]*\S)?/g) ?? [];
    const bullets = lines.map((line) =>
      line[1] === " " && "-*+".includes(line[0] ?? "") ? line.slice(2).trimStart() : line
    );
    yield { start: heading.start, end, time: time.replace("T", " "), summary, bullets };
  }
}

/** The text after `label:` in an entry's first such bullet. */
export function bulletOf(entry: Entry, label: string): string | undefined {
  return bulletsOf(entry, label)[0];
}

export function bulletsOf({ bullets }: Entry, label: string): string[] {
  return bullets.filter((bullet) => bullet.startsWith(`${label}:`)).map((bullet) =>
    bullet.slice(label.length + 1).trim()
  );
}
