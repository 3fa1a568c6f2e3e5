import { digest } from "../../src/system/digest.ts";

const STAMP = /^<!-- ops init (\w+)\b.*\n?/m;

/** Ends a file with a digest of its text, so that a later `ops init` in any clone can tell whether it was edited. */
export function stamped(text: string): string {
  return `${text}\n<!-- ops init ${digestOf(text)}: refreshed until you edit this file. -->\n`;
}

export function isUnedited(text: string): boolean {
  const clean = text.replaceAll("\r\n", "\n");
  return STAMP.exec(clean)?.[1] === digestOf(clean.replace(STAMP, ""));
}

function digestOf(text: string): string {
  return digest(text.trim()).slice(0, 12);
}
