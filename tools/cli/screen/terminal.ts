import { isatty } from "node:tty";
import picocolors from "picocolors";
import { allowStyles, STDERR } from "./output.ts";

export type Colors = ReturnType<typeof picocolors.createColors>;

export interface Terminal {
  /** Whether a person is looking at this stream. */
  isLive: boolean;
  /** Infinite when the stream is piped. */
  columns: number;
  colors: Colors;
}

export function terminalOf(descriptor: number): Terminal {
  const isLive = isatty(descriptor) && process.env.TERM !== "dumb";
  const hasColors = isLive && !process.env.NO_COLOR;
  if (hasColors) allowStyles(descriptor);
  return {
    isLive,
    colors: picocolors.createColors(hasColors),
    get columns() {
      return isLive ? (descriptor === STDERR ? process.stderr : process.stdout).columns || 80 : Infinity;
    },
  };
}

export function progressBar({ built, total }: { built: number; total: number }, colors: Colors, width = 20): string {
  const filled = total === 0 ? 0 : Math.floor(width * built / total);
  return colors.green("█".repeat(filled)) + colors.dim("░".repeat(width - filled));
}

/** Asks a person a question. Without a terminal there is nobody to ask, and the answer is `undefined`. */
export async function ask(question: string): Promise<string | undefined> {
  if (!isatty(0) || !isatty(STDERR)) return undefined;
  return (await import("./prompt.ts")).prompt(question);
}
