import { type ChildProcess, spawn } from "node:child_process";
import { OpsError } from "../errors.ts";
import { detachedEnvironment } from "./environment.ts";

/** Resolves names with one long-lived git process. Git rereads a ref at each question, so no answer is stale. */
export interface ObjectReader {
  /** The id that a revision such as `refs/heads/main` or `abc123^{tree}` stands for. */
  resolve(revision: string): Promise<string | undefined>;
  close(): void;
}

export function openObjectReader(cwd: string): ObjectReader {
  const waiting: { resolve(id: string | undefined): void; reject(error: Error): void }[] = [];
  let child: ChildProcess | undefined;

  function start(): ChildProcess {
    const started = spawn("git", ["cat-file", "--batch-check=%(objectname)"], {
      cwd,
      env: detachedEnvironment(),
      detached: true,
      stdio: ["pipe", "pipe", "ignore"],
    });
    let partial = "";
    started.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
      const answers = (partial + chunk).split("\n");
      partial = answers.pop() ?? "";
      for (const answer of answers) waiting.shift()?.resolve(/^[0-9a-f]+$/.test(answer) ? answer : undefined);
    });
    const fail = (): void => {
      child = undefined;
      for (const { reject } of waiting.splice(0)) reject(new OpsError("git cat-file ended before it answered"));
    };
    started.on("error", fail).on("close", fail).stdin?.on("error", () => {});
    return started;
  }

  return {
    resolve: (revision) =>
      new Promise((resolve, reject) => {
        waiting.push({ resolve, reject });
        (child ??= start()).stdin?.write(`${revision}\n`);
      }),
    close: () => void child?.stdin?.end(),
  };
}
