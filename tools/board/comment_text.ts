import { oneLine, spelledName } from "../../src/text/plain.ts";
import type { LineComment } from "./review_notes.ts";

export function placeOf({ path, line, isRemoved }: Pick<LineComment, "path" | "line" | "isRemoved">): string {
  return `${spelledName(path)}:${line}${isRemoved ? " (a removed line)" : ""}`;
}

/** Each comment quotes its line too, since numbers move before the agent gets to it. */
export function feedbackOf(text: string, comments: readonly LineComment[]): string {
  const parts = comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line).map((comment) =>
    `${placeOf(comment)}: ${comment.text.trim()}${comment.code.trim() && `\n> ${oneLine(comment.code, 200)}`}`
  );
  return [text.trim(), ...parts].filter(Boolean).join("\n\n");
}
