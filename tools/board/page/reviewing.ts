import { createContext } from "preact";
import type { ChangedFile } from "../../../src/review/changed_files.ts";
import type { ReviewNotes } from "../review_notes.ts";

/** What the diffs of one review share. */
export interface ReviewState extends ReviewNotes {
  hito: string;
  isSplit: boolean;
}

export const Reviewing = createContext<ReviewState>({ hito: "", isSplit: false, comments: [], read: [] });

/** Names a file's change by its content, so that one which changes again is unread again. */
export function changeOf({ path, blobs }: ChangedFile): string {
  return [...blobs, path].join(" ");
}
