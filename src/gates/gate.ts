import type { Unreadable } from "../plan/files.ts";
import type { Problem } from "../text/fault.ts";
import { type FrontMatter, readFrontMatter, textField } from "../text/front_matter.ts";
import { lineFinder } from "../text/lines.ts";
import { oneLine, plainText, shellWord } from "../text/plain.ts";

export const PENDING = "pendiente";
export const RESOLVED = "resuelta";

/** What the three kinds of gate file share. */
export interface Gate {
  /** Its path in the store. */
  file: string;
  /** The file's name without `.md`. */
  name: string;
  text: string;
  /** Absent exactly when there is a `problem`. */
  frontMatter?: FrontMatter;
  problem?: Problem;
  /** Whether the text is whole and simply has no front matter. */
  isBare: boolean;
  status: string | undefined;
  isResolved: boolean;
}

export function parseGate(file: string, content: string | Unreadable | undefined): Gate {
  const name = file.slice(file.lastIndexOf("/") + 1, -".md".length);
  const text = typeof content === "string" ? content : "";
  const gate: Gate = { file, name, text, isBare: false, status: undefined, isResolved: false };
  if (typeof content !== "string") {
    const unreadable = content ?? { message: "the file can't be read: a link to nothing", fix: "make it a file" };
    return { ...gate, problem: { line: 1, ...unreadable } };
  }
  const marker = text.search(/^(<{7}|>{7})( |$)/m);
  if (marker >= 0) {
    const line = lineFinder(text)(marker);
    return { ...gate, problem: { line, message: "a conflict marker", fix: "finish the merge of this file" } };
  }
  const frontMatter = readFrontMatter(text);
  if (frontMatter.kind === "broken") return { ...gate, problem: frontMatter.problem };
  if (frontMatter.kind === "absent") {
    const fix = `start the file with three lines: \`---\`, \`status: ${PENDING}\` or \`status: ${RESOLVED}\`, \`---\``;
    return { ...gate, isBare: true, problem: { line: 1, message: "no front matter", fix } };
  }
  const status = textField(frontMatter, "status");
  return { ...gate, frontMatter, status, isResolved: saysResolved(status) };
}

export function saysResolved(status: string | undefined): boolean {
  return /^resuelta(\s|$)/i.test(status ?? "");
}

/** What is wrong with a gate's status, if it is neither of the two words. */
export function statusProblem(gate: Gate): string | undefined {
  if (gate.isResolved || /^pendiente(\s|$)/i.test(gate.status ?? "")) return undefined;
  return gate.status ? `\`status: ${oneLine(gate.status, 40)}\` isn't ${PENDING} or ${RESOLVED}` : "it has no status";
}

export function bodyOf(gate: Gate): string {
  return gate.text.slice(gate.frontMatter?.bodyStart ?? 0).replace(/\r\n?/g, "\n").trim();
}

/** A reopened human action keeps its earlier questions and answers, and gets the new one under a heading. */
function latestPart(gate: Gate): string {
  return bodyOf(gate).split(/^(?=# Again on )/m).at(-1) ?? "";
}

/** The first line of prose in what a gate now says. */
export function gistOf(gate: Gate): string {
  const prose = latestPart(gate).split("\n").find((line) => !/^\s*(#|$|status:)/i.test(line));
  return oneLine(prose ?? "", 1000);
}

/** All that a human action now asks, without the runner's heading and directions. */
export function questionOf(action: Gate): string {
  const text = plainText(latestPart(action)).replace(/^# .*\n/, "")
    .replace(/^- The (work is kept at|full output:) `[^]*?^## Answer$/m, "").trim();
  if (!text.startsWith(BLOCKED)) return text;
  // The runner cuts a long question short, and then quotes it whole.
  const asked = text.slice(BLOCKED.length);
  const [, start, quote = "", rest] = /^(.*?)…?\n\n((?:>.*\n?)+)([^]*)/.exec(asked) ?? [];
  const whole = quote.replace(/^> ?/gm, "");
  return start && oneLine(whole).startsWith(start.trim()) ? whole + rest : asked;
}

export function resolveCommand({ name }: Pick<Gate, "name">): string {
  return `ops resolve ${shellWord(name)}`;
}

/** How the question of a human action starts. */
export const BLOCKED = "The agent needs a person: ";
