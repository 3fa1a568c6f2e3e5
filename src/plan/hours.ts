import type { Span } from "./milestone.ts";

const AMOUNT = String.raw`\d{1,4}(?:[.,]\d\d?)?(?: ?[-–] ?\d{1,4})? ?(?:h|hs|hrs?|hours?|horas?)`;
const LABEL = "(?:(?:est(?:\\.|imated?|imado)?):? )?[~≈]?";
// An estimate is set apart from the sentence: "expires after 24h" is a title.
const HOURS = new RegExp(
  ` (?:[(\\[]${LABEL}(${AMOUNT})[)\\]]|(?:[—–-] ${LABEL}|[~≈])(${AMOUNT})(?= [[\`(—]|\\s*$))`,
  "i",
);

const MAY_HAVE_HOURS = /\d ?[hH]/;

/** The estimate on a subtask's line, with the space that leads to it. */
export function findHours(body: string): (Span & { hours: string }) | undefined {
  const match = MAY_HAVE_HOURS.test(body) ? HOURS.exec(body) : null;
  if (!match || body.slice(0, match.index).split("`").length % 2 === 0) return undefined;
  return { start: match.index, end: match.index + match[0].length, hours: match[1] ?? match[2] ?? "" };
}

export function hoursNote(hours: string): string {
  return `- Estimate: ${hours}`;
}

/** Moves the estimates in a new subtask's text to the top of its notes. All go, or a later repair would change the text. */
export function withHoursInNotes({ text, notes }: { text: string; notes?: string }): { text: string; notes?: string } {
  for (let found; (found = findHours(text));) {
    text = text.slice(0, found.start) + text.slice(found.end);
    notes = `${hoursNote(found.hours)}\n${notes ?? ""}`;
  }
  return { text, notes };
}
