import { fstatSync } from "node:fs";

import { ifPossible } from "../../../src/system/files.ts";
import { lateBuiltin } from "../../../src/system/late_builtin.ts";
import { allowStyles, STDERR } from "./output.ts";

const STYLES = ["bold", "dim", "italic", "strikethrough", "red", "green", "yellow", "cyan"] as const;
export type Colors = Record<typeof STYLES[number], (text: string) => string>;
const UNSTYLED = Object.fromEntries(STYLES.map((style) => [style, (text: string) => text])) as Colors;

export interface Terminal {
  /** Whether a person is looking at this stream. */
  isLive: boolean;
  /** Infinite when the stream is piped. */
  columns: number;
  colors: Colors;
}

export async function terminalOf(descriptor: number): Promise<Terminal> {
  const isLive = isTerminal(descriptor) && process.env.TERM !== "dumb";
  const hasColors = isLive && !process.env.NO_COLOR;
  if (hasColors) allowStyles(descriptor);
  return {
    isLive,
    // Loading it sets `process.stdout` up, which is slow.
    colors: hasColors ? (await import("picocolors")).default.createColors(true) : UNSTYLED,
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
  if (!isTerminal(0) || !isTerminal(STDERR)) return undefined;
  return (await import("./prompt.ts")).prompt(question);
}

/** `node:tty` is slow to load, and a pipe or a file needn't wait for that. */
function isTerminal(descriptor: number): boolean {
  return Boolean(ifPossible(() => fstatSync(descriptor).isCharacterDevice())) &&
    lateBuiltin<typeof import("node:tty")>("node:tty").isatty(descriptor);
}
