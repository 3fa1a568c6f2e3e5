import { createContext, type VNode } from "preact";
import type { Tone } from "./states.ts";

/** What every part of the page may ask of the frame around it. */
export interface PageShell {
  isReadOnly: boolean;
  /** A dialog keeps the data that it was opened with, and outlasts the part that opened it. */
  open(dialog: VNode): void;
  close(): void;
  /** Says how an action ended, when its dialog is closed. */
  tell(text: string, tone: Tone): void;
}

export const Shell = createContext<PageShell>({ isReadOnly: true, open() {}, close() {}, tell() {} });
