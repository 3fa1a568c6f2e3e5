import * as z from "zod/mini";
import { type Records, records, type StateHome } from "../../src/journal/records.ts";
import { digest } from "../../src/system/digest.ts";

export const NOTES_KIND = "review-notes";

export const commentSchema = z.object({
  id: z.string(),
  path: z.string(),
  /** The content that `line` counts in, which is the earlier one for a removed line. */
  blob: z.string(),
  line: z.int().check(z.positive()),
  isRemoved: z.boolean(),
  code: z.string(),
  /** The subtask in whose diff it was written. */
  subtask: z.optional(z.string()),
  text: z.string().check(z.regex(/\S/)),
});
const notesSchema = z.object({ comments: z.array(commentSchema), read: z.array(z.string()) });

export type LineComment = z.infer<typeof commentSchema>;

/** A review in progress: the comments not yet sent, and the changes marked as read. It outlasts the page and the board. */
export type ReviewNotes = z.infer<typeof notesSchema>;

function notesIn(home: StateHome): Records<ReviewNotes> {
  return records(home, NOTES_KIND, notesSchema);
}

export function readNotes(home: StateHome, hito: string): ReviewNotes {
  return notesIn(home).read(digest(hito)) ?? { comments: [], read: [] };
}

export function changeNotes(home: StateHome, hito: string, change: (notes: ReviewNotes) => Partial<ReviewNotes>): void {
  const notes = readNotes(home, hito);
  notesIn(home).write(digest(hito), { ...notes, ...change(notes) });
}

export function dropComments(home: StateHome, hito: string, ids: readonly string[]): void {
  changeNotes(home, hito, ({ comments }) => ({ comments: comments.filter(({ id }) => !ids.includes(id)) }));
}
