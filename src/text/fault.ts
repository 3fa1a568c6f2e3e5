import { OpsError } from "./errors.ts";

/** Something wrong in a plan, gate or settings file. */
export interface Fault {
  /** Only an error makes `ops check` fail. */
  severity: "error" | "warning";
  /** Relative to the project's root. */
  file: string;
  /** Counted from 1. */
  line: number;
  /** What is wrong there. */
  message: string;
  /** How to mend it, in words. */
  fix: string;
}

/** A fault before it is tied to a file. */
export type Problem = Pick<Fault, "line" | "message" | "fix">;

export function errorIn(file: string, problem: Problem): Fault {
  return { severity: "error", file, ...problem };
}

export function warningIn(file: string, problem: Problem): Fault {
  return { ...problem, severity: "warning", file };
}

export function formatFault(fault: Fault): string {
  return `${fault.file}:${fault.line}: ${fault.message}\n  fix  ${fault.fix}`;
}

/** Errors in files that a person edits, and so may mend at any moment. */
export class PlanFaults extends OpsError {}

const FAULTS_SHOWN = 10;

/** Throws the errors among `faults`, if there are any. */
export function refuseErrors(faults: readonly Fault[]): void {
  const [first, ...others] = faults.filter((fault) => fault.severity === "error");
  if (!first) return;
  const rest = others.length >= FAULTS_SHOWN ? `and ${others.length + 1 - FAULTS_SHOWN} more: ops check` : undefined;
  const more = [...others.slice(0, FAULTS_SHOWN - 1).map(formatFault), rest].filter(Boolean).join("\n");
  throw new PlanFaults(`${first.file}:${first.line}: ${first.message}`, { fix: first.fix, and: more || undefined });
}
