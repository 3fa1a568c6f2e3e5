import type { State } from "../../../src/plan/milestone.ts";
import type { SubtaskCard } from "../subtask_view.ts";

export type Tone = "good" | "review" | "busy" | "think" | "bad" | "idle" | "gone";

export interface Look {
  tone: Tone;
  /** It doesn't depend on colour. */
  mark: string;
  word: string;
}

export const STATES: Record<State, Look> = {
  x: { tone: "good", mark: "✓", word: "approved" },
  "~": { tone: "review", mark: "◆", word: "to approve" },
  ">": { tone: "busy", mark: "▸", word: "in progress" },
  " ": { tone: "idle", mark: "○", word: "not started" },
  "-": { tone: "gone", mark: "–", word: "cancelled" },
};

export const HELD: Look = { tone: "bad", mark: "!", word: "needs an answer" };

export function lookOf({ state, isHeld, isManual }: SubtaskCard): Look {
  return isHeld ? HELD : isManual && state === " " ? { ...STATES[state], word: "manual" } : STATES[state];
}
