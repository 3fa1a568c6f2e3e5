const SAYS_WHAT_FAILED = /^\s*(not ok\b|✖|✗|×|FAIL|E {2,}\S|--- FAIL|error\b|\w*Error\b|panic)/;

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
  const lines = output.split("\n").filter((line) => line.trim());
  if (lines.length <= count) return lines;
  const telling = lines.slice(0, -count).filter((line) => SAYS_WHAT_FAILED.test(line)).slice(0, Math.floor(count / 3));
  return telling.length > 0 ? [...telling, "…", ...lines.slice(telling.length + 1 - count)] : lines.slice(-count);
}

/** As much of a failed command's output as a message shows. */
export function lastLines(output: string): string {
  return excerpt(output, 20).join("\n");
}
