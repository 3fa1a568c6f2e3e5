import type { Problem } from "../text/fault.ts";
import { dedent, indentedBlockEnd } from "../text/outline.ts";
import type { Milestone, Span, Subtask } from "./milestone.ts";
import { readDetails, tagAtEnd } from "./read_details.ts";

/** Who holds a `[>]` subtask. A runner's claim has a token; a person's has none. */
export interface Claim {
  /** The person, or for a runner whoever started it. */
  handle: string;
  /** Names a runner's claim and its log. */
  token?: string;
  /** `YYYY-MM-DD HH:MM` on the holder's clock. */
  time: string;
  /** In a team, when its commit was made, in epoch milliseconds. See `dateClaims`. */
  committedAt?: number;
}

/** A subtask that an `(after: ...)` names. */
export interface Reference extends Span {
  /** The slug that it names, or else that of the subtask's own milestone. */
  hito: string;
  /** `X.Y` */
  id: string;
}

/** A mark on a subtask's line that is no part of its text. */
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
  /** Absent when the line has no such tag. */
  complexity?: "simple" | "complejo";
  /** The names in the brackets that end the line. */
  roles: string[];
  /** Absent when the line has no `(after: ...)`. */
  after?: Reference[];
  /** Whether `(manual)` keeps it for a person. */
  isManual: boolean;
  /** Its own commands, from `(verify: ...)`. */
  checks: string[];
  /** Patterns for the paths that it may change, protected or not, with no audit. */
  allowed: string[];
  /** Absent when the line has no lock. */
  claim?: Claim;
  /** What a `[~]` gives as the reason that it waits. */
  pending?: string;
  /** The commit that `pending` names. */
  commit?: string;
  /** The numbers that it is stamped with. */
  pullRequests: number[];
  /** From a mark such as `W1/3 code-complete`. */
  wave?: { finished: number; total: number };
  /** Where each mark is. */
  annotations: (Span & { kind: AnnotationKind })[];
  /** What is wrong in its marks. */
  problems: Omit<Problem, "line">[];
}

const COMPLEXITY = /\[(?:simple|comple)/i;

/** Reads a subtask's line, once: later calls give the same object. */
export function details(subtask: Subtask): Details {
  return subtask.known ??= readDetails(subtask);
}

// These three answer as `details` does, but seldom need it: a survey asks them of every open subtask.
export function complexityOf(subtask: Subtask): Details["complexity"] {
  if (subtask.known) return subtask.known.complexity;
  if (subtask.body.startsWith("[simple] ")) return "simple";
  return COMPLEXITY.test(subtask.body) ? details(subtask).complexity : undefined;
}

export function isManual(subtask: Subtask): boolean {
  return subtask.body.includes("(") && details(subtask).isManual;
}

export function afterOf(subtask: Subtask): Reference[] | undefined {
  return subtask.body.includes("(") ? details(subtask).after : undefined;
}

/** Whether its line ends in a tag of roles that all pass a test. That is quicker to tell than what its roles are. */
export function endsInRoles({ body }: Subtask, isFine: (role: string) => boolean): boolean {
  const { tag, roles } = tagAtEnd(body);
  return roles.length > 0 && body[body.length - tag.length - 1] === " " && roles.every(isFine);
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
