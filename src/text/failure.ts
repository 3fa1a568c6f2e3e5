import { blockQuote, clip } from "./plain.ts";

const SAYS_WHAT_FAILED =
  /^\s*(not ok\b|✖|✗|×|FAIL|E {2,}\S|--- FAIL|error\b|\w*Error\b|panic)|\b(Uncaught|Unhandled|\w+(Error|Exception)( \[\w+\])?:) /;
const STACK_FRAME = /^\s*at \S/;
/** The tallies that end the output of `node --test`, but for that of failures. */
const TALLY = /^[#ℹ] (tests|suites|pass|cancelled|skipped|todo|duration_ms) [\d.]+$/;
const FRAMES_KEPT = 2;

/** Why an attempt or a check failed: a sentence, and the output that shows it. */
export interface Failure {
  kind: "failed";
  why: string;
  output: string;
}

export function failure(why: string, output = ""): Failure {
  return { kind: "failed", why, output };
}

/** At most `count` lines of a failed command's output: its end, after the first earlier lines that say what failed. */
export function excerpt(output: string, count: number): string[] {
  const all = output.split("\n").filter((line) => line.trim());
  if (all.length <= count) return all;
  // The frames of a stack trace, and tallies, would crowd out the error above them.
  let frames = 0;
  const lines = all.filter((line) =>
    (frames = STACK_FRAME.test(line) ? frames + 1 : 0) <= FRAMES_KEPT && !TALLY.test(line)
  );
  if (lines.length <= count) return lines;
  const telling = lines.slice(0, -count).filter((line) => SAYS_WHAT_FAILED.test(line)).slice(0, Math.floor(count / 3));
  return telling.length > 0 ? [...telling, "…", ...lines.slice(telling.length + 1 - count)] : lines.slice(-count);
}

/** As much of a failed command's output as a message shows. */
export function lastLines(output: string): string {
  return excerpt(output, 20).join("\n");
}

/** The same for a subtask's notes, where it must stay a quotation. */
export function quotedOutput({ output }: Failure): string {
  return output.trim() && blockQuote(excerpt(output, 40).map((line) => clip(line, 300)).join("\n"));
}
