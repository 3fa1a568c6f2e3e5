import { isLineName, MAIN_LINE } from "../plan/line.ts";
import { textField } from "../text/front_matter.ts";
import { oneLine } from "../text/plain.ts";
import { type Gate, gistOf, resolveCommand, RESOLVED, statusProblem } from "./gate.ts";
import type { Gates } from "./read_gates.ts";

/** A gate that keeps a line from running. */
export interface Halt {
  /** The gate's file. */
  file: string;
  /** What it waits for, or what is wrong in it. */
  why: string;
  /** What a person can do about it, in words. */
  wayOut: string;
  /** The command that opens it, unless the file has to be mended or written first. */
  command?: string;
}

/** The line that a checkpoint halts, or `undefined` for every line. `lines` are those that the project names. */
export function scopeOf(checkpoint: Gate, lines: readonly string[]): string | undefined {
  const written = checkpoint.frontMatter && textField(checkpoint.frontMatter, "line");
  // Cauce reads no comments, so to it this names no line, and both tools must halt the same ones.
  if (/^line[ \t]*:.*[ \t]#/m.test(checkpoint.frontMatter?.yaml ?? "")) return undefined;
  if (written === "" || written === MAIN_LINE) return MAIN_LINE;
  if (written === undefined || !isLineName(written)) return undefined;
  return lines.includes(written) || lines.every((line) => line === MAIN_LINE) ? written : undefined;
}

/** The written gates that halt `line`, the stop file first. */
export function haltsOf(gates: Gates, line: string, lines: readonly string[]): Halt[] {
  const checkpoints = gates.checkpoints.filter((gate) => !gate.isResolved && (scopeOf(gate, lines) ?? line) === line);
  // An action that can't be read might hold any subtask.
  const actions = gates.humanActions.filter((action) => action.problem && !action.isBare && !action.task);
  return [
    ...stopHalts(gates.stops),
    ...checkpoints.map((gate) => haltAt(gate, `waits for review${strayLine(gate, lines)}`)),
    ...actions.map((gate) => haltAt(gate, "waits for a person")),
  ];
}

export function stopHalts(stops: readonly Gate[]): Halt[] {
  return stops.filter((gate) => !gate.isResolved).map((gate) => {
    const why = gistOf(gate) || "every line is stopped";
    // A stop file needs neither front matter nor a status.
    return haltAt(
      { ...gate, status: gate.status || "pendiente", problem: gate.isBare ? undefined : gate.problem },
      why,
    );
  });
}

function haltAt(gate: Gate, why: string): Halt {
  const { file, problem } = gate;
  if (problem) return { file, why: `line ${problem.line}: ${problem.message}`, wayOut: problem.fix };
  const status = statusProblem(gate);
  const command = resolveCommand(gate);
  const wayOut = `write \`status: ${RESOLVED}\` in it, or run: ${command}`;
  return { file, why: status ? `${why}; ${status}` : why, wayOut, command };
}

function strayLine(checkpoint: Gate, lines: readonly string[]): string {
  const written = checkpoint.frontMatter?.fields.line;
  if (written === undefined || scopeOf(checkpoint, lines)) return "";
  if (lines.includes(String(written)) || !written) return ", and halts every line because of the comment after `line:`";
  return `, and halts every line because \`${oneLine(String(written), 40)}\` isn't one of them`;
}
