import { createInterface } from "node:readline";

/** Reads one line from the terminal. Ctrl-C and Ctrl-D give an empty answer. */
export async function prompt(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) =>
    lines.on("close", () => resolve("")).question(question, resolve)
  );
  lines.close();
  return answer.trim();
}
