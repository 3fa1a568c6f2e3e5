import { createInterface } from "node:readline";
import { InterruptedError } from "../../../src/text/errors.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Reads one line from the terminal. Ctrl-C, Ctrl-D and a signal throw, since an empty answer often means "go on". */
export async function prompt(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  let signal: string | undefined;
  // A command that has taken the signals over would otherwise wait here through them.
  const end = (name: string): void => {
    signal = name;
    lines.close();
  };
  for (const name of SIGNALS) process.on(name, end);
  const answer = await new Promise<string | undefined>((resolve) =>
    lines.on("close", () => resolve(undefined)).question(question, resolve)
  );
  for (const name of SIGNALS) process.off(name, end);
  lines.close();
  if (answer !== undefined) return answer.trim();
  if (signal !== "SIGHUP") process.stderr.write("\n");
  throw new InterruptedError("interrupted at a question, so nothing more was done", signal);
}
