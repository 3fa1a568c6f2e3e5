import { stopHalts } from "../../src/gates/halts.ts";
import { readStops } from "../../src/gates/read_gates.ts";
import { notify } from "../../src/project/notify.ts";
import type { Project } from "../../src/project/project.ts";
import { REMOTE_POLL_MS } from "../../src/store/store.ts";

const STOP_POLL_MS = 250;

/** Ends the work in hand when the run is aborted, the stop file appears, or its line fails. */
export interface Interruptions {
  /** Runs `work` with a signal for it to obey, and the way to give that itself. */
  during<T>(line: string, work: (signal: AbortSignal, end: () => void) => Promise<T>): Promise<T>;
  interrupt(line?: string): void;
  close(): void;
}

export function watchForInterruptions(project: Project): Interruptions {
  const { signal } = project;
  const inHand = new Map<AbortController, string>();
  const interrupt = (only?: string): void => {
    for (const [controller, line] of inHand) if ((only ?? line) === line) controller.abort();
  };
  const interruptAll = (): void => interrupt();
  signal?.addEventListener("abort", interruptAll);

  async function lookForStop(): Promise<void> {
    const { files } = await project.store.read({ maxAgeMs: REMOTE_POLL_MS, waits: false });
    const stops = readStops(files);
    const [halt] = stopHalts(stops);
    const [, line] = [...inHand].find(([controller]) => !controller.signal.aborted) ?? [];
    if (!halt || !line) return;
    interrupt();
    // `ops stop` signs the file, and has told the notifiers itself.
    if (stops.some(({ file, frontMatter }) => file === halt.file && frontMatter?.fields.by)) return;
    const file = files.shown(halt.file);
    notify(project, { type: "stop", file, line, text: `The run's agents were ended by ${file}: ${halt.why}` });
  }
  // A look that fails is made good by the next one, and by the one before every landing.
  const timer = setInterval(() => inHand.size > 0 && lookForStop().catch(() => {}), STOP_POLL_MS);

  return {
    async during(line, work) {
      const controller = new AbortController();
      if (signal?.aborted) controller.abort();
      inHand.set(controller, line);
      try {
        return await work(controller.signal, () => controller.abort());
      } finally {
        inHand.delete(controller);
      }
    },
    interrupt,
    close() {
      clearInterval(timer);
      signal?.removeEventListener("abort", interruptAll);
    },
  };
}

export function isInterruption(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError";
}
