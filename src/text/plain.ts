// deno-lint-ignore-file no-control-regex
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text without any of this needs no cleaning, and one test is quicker than three replacements. */
const NOT_PLAIN_WORDS = /[^ -~\xa1-\u167f]| {2}/;

/** Drops whatever would drive a terminal instead of being read. Line feeds and tabs stay. */
export function plainText(text: string): string {
  return text.search(CONTROL) < 0 ? text : text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");
}

/** What a program printed, as a terminal leaves it: of a line that was written over, only the last state. */
export function printedText(output: string): string {
  const lastState = (line: string): string => line.split("\r").map(plainText).findLast((state) => state.trim()) ?? "";
  return output.includes("\r") ? output.split("\n").map(lastState).join("\n") : plainText(output);
}

/** Spells out what would drive a terminal or reorder the text: a reviewer must see that it is there. */
export function spelledOut(text: string): string {
  return text.replace(CONTROL, codeOf);
}

/** As `spelledOut`, for a name, which takes one line. */
export function spelledName(name: string): string {
  return spelledOut(name).replace(/[\t\n]/g, codeOf);
}

function codeOf(char: string): string {
  return `<U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`;
}

/** Plain text on one line of at most `limit` characters. */
export function oneLine(text: string, limit = Infinity): string {
  return clip((NOT_PLAIN_WORDS.test(text) ? plainText(text.replace(/\s{2,}|[^\S ]/g, " ")) : text).trim(), limit);
}

export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Quotes text as Markdown, so that it can't start a heading, a fence or a subtask of the file that holds it. */
export function blockQuote(text: string): string {
  return plainText(text).trim().split("\n").map((line) => `> ${line}`.trimEnd()).join("\n");
}

/** One line of text as a Markdown code span, whatever backticks it holds. */
export function codeSpan(text: string): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  return fence + padding + oneLine(text) + padding + fence;
}

/** Quotes a word for a command that a person will paste. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first `limit` items, and a sign that there are more. */
export function shortList(items: readonly string[], limit: number): string {
  return items.slice(0, limit).join(", ") + (items.length > limit ? ", …" : "");
}
