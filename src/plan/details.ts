import type { Problem } from "../text/fault.ts";
import { dedent, indentedBlockEnd } from "../text/outline.ts";
import { type Milestone, type Span, type Subtask } from "./milestone.ts";
import { readDetails } from "./read_details.ts";

/** Who holds a `[>]` subtask. A runner's claim has a token; a person's has none. */
export interface Claim {
  handle: string;
  token?: string;
  /** `YYYY-MM-DD HH:MM` on the holder's clock. */
  time: string;
  /** In a team, when its commit was made, in epoch milliseconds. See `dateClaims`. */
  committedAt?: number;
}

export interface Reference extends Span {
  hito: string;
  id: string;
}

export type AnnotationKind =
  | "complexity"
  | "lock"
  | "pending"
  | "stamp"
  | "wave"
  | "after"
  | "manual"
  | "verify"
  | "allow"
  | "roles";

/** All that a subtask's line says after its number. Spans point into the file's text. */
export interface Details {
  /** The text without annotations. It identifies the subtask when numbers change. */
  text: string;
  /** `text` up to its definition of done. */
  title: string;
  complexity?: "simple" | "complejo";
  roles: string[];
  /** Absent when the line has no `(after: ...)`. */
  after?: Reference[];
  isManual: boolean;
  checks: string[];
  /** Patterns for the paths that it may change, protected or not, with no audit. */
  allowed: string[];
  claim?: Claim;
  /** What a `[~]` gives as the reason that it waits, and the commit named there. */
  pending?: string;
  commit?: string;
  pullRequests: number[];
  wave?: { finished: number; total: number };
  annotations: (Span & { kind: AnnotationKind })[];
  problems: Omit<Problem, "line">[];
}

export function details(subtask: Subtask): Details {
  return subtask.known ??= readDetails(subtask);
}

/** The indented lines below a subtask. */
export function notesOf(milestone: Milestone, subtask: Subtask): string {
  return dedent(milestone.text.slice(subtask.end, indentedBlockEnd(milestone.plain, subtask)));
}

/** How much of a milestone's `## Background` a prompt holds. */
export const BACKGROUND_LIMIT = 40_000;

export const STALE_HOURS = 24;

/** When a claim was taken, in epoch milliseconds. Without a commit to tell, its text is read on this machine's clock. */
export function claimedAt(claim: Claim): number {
  return claim.committedAt ?? Date.parse(claim.time.replace(" ", "T"));
}

/** The whole hours since a claim was taken, or null when its lock has no time. */
export function hoursHeld(claim: Claim, now: Date): number | null {
  const age = now.getTime() - claimedAt(claim);
  return Number.isNaN(age) ? null : Math.max(0, Math.floor(age / 3_600_000));
}
