import { oneLine, plural, shortList, spelledName } from "../../src/text/plain.ts";
import type { LineComment } from "./review_notes.ts";

export interface PlacedComment extends LineComment {
  /** A later commit changed its line. */
  hasChanged?: boolean;
}

export function placeOf({ path, line, isRemoved, hasChanged }: Omit<PlacedComment, "id" | "text">): string {
  return `${spelledName(path)}:${line}${isRemoved ? " (a removed line)" : hasChanged ? " (changed since)" : ""}`;
}

/** Each comment quotes its line too, since numbers move before the agent gets to it. */
export function feedbackOf(text: string, comments: readonly PlacedComment[]): string {
  const parts = comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line).map((comment) =>
    `${placeOf(comment)}: ${comment.text.trim()}${comment.code.trim() && `\n> ${oneLine(comment.code, 200)}`}`
  );
  // The first paragraph becomes a title, and so a commit's subject.
  const files = shortList([...new Set(comments.map(({ path }) => spelledName(path)))].sort(), 3);
  const lead = text.trim() || comments.length > 0 && `${plural(comments.length, "comment")} on ${files}`;
  return [lead, ...parts].filter(Boolean).join("\n\n");
}
