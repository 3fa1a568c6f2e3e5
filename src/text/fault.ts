import { OpsError } from "./errors.ts";

/** Something wrong in a plan, gate or settings file. */
export interface Fault {
  severity: "error" | "warning";
  /** Relative to the project's root. */
  file: string;
  /** Counted from 1. */
  line: number;
  message: string;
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
  const errors = faults.filter((fault) => fault.severity === "error");
  if (errors.length === 0) return;
  const more = errors.length > FAULTS_SHOWN ? `\nand ${errors.length - FAULTS_SHOWN} more: ops check` : "";
  throw new PlanFaults(errors.slice(0, FAULTS_SHOWN).map(formatFault).join("\n") + more);
}
