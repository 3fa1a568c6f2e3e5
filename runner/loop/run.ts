import { type RunRecord, runRecords } from "../../src/journal/runs.ts";
import type { EventBody, RunEvent } from "../../src/logs/events.ts";
import { appendEvent, logFolder, pruneLogs } from "../../src/logs/run_log.ts";
import type { Project } from "../../src/project/project.ts";
import { startHeartbeat } from "../../src/system/lock.ts";
import { thisProcess } from "../../src/system/process_identity.ts";
import { randomToken } from "../../src/system/token.ts";
import { NO_COST } from "../../src/text/format.ts";
import { type Host, openHost } from "../../src/workspace/host.ts";
import type { Usage } from "../job/job.ts";
import { type Interruptions, watchForInterruptions } from "./interruptions.ts";
import { openWorkerPool, type WorkerPool } from "./workers.ts";

export interface AutobuildOptions {
  line?: string;
  /** Every line, sharing one pool of workers. */
  all?: boolean;
  milestone?: string;
  jobs?: number;
  /** Takes at most this many subtasks. */
  max?: number;
  watch?: boolean;
  allowRed?: boolean;
  dryRun?: boolean;
  /** Aborting ends the agents, keeps their work and releases their claims. The reason `SIGTERM` gives 143, not 130. */
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
}

/** One `ops autobuild`: what its lines share. */
export interface Run {
  readonly id: string;
  readonly options: AutobuildOptions;
  readonly host: Host;
  /** Its warnings are events, each told once. */
  readonly project: Host["project"];
  readonly logFolder: string;
  readonly workers: WorkerPool;
  readonly interruptions: Interruptions;
  readonly usage: Usage;
  emit(event: EventBody): void;
  close(): Promise<void>;
}

/** Opens a run, and unless it is a dry one, records it as live. */
export async function openRun(
  opened: Project,
  options: AutobuildOptions,
  { lines, jobs }: { lines: string[]; jobs: number },
): Promise<Run> {
  const id = `${new Date().toISOString().replace(/[-:.Z]/g, "").replace("T", "-")}-${randomToken(2)}`;
  const warned = new Set<string>();
  function emit(body: EventBody): void {
    const event: RunEvent = { ...body, time: new Date().toISOString() };
    if (!options.dryRun) appendEvent(opened, id, event);
    options.onEvent?.(event);
  }
  function warn(text: string): void {
    if (!warned.has(text)) emit({ type: "warning", text: host.secrets.mask(text) });
    warned.add(text);
  }
  const host = await openHost({ ...opened, warn });
  const { project } = host;
  const leave = options.dryRun ? undefined : enterJournal(project, { id, lines });
  const [workers, interruptions] = [openWorkerPool(host, jobs), watchForInterruptions(project)];
  return {
    ...{ id, options, host, project, workers, interruptions, emit },
    logFolder: logFolder(project, id),
    usage: { taken: 0, spent: NO_COST, limitedUntil: new Map() },
    async close() {
      interruptions.close();
      await host.close();
      workers.close();
      leave?.();
    },
  };
}

/** Records the run as live, and gives the function that records its end. */
function enterJournal(project: Project, { id, lines }: Pick<RunRecord, "id" | "lines">): () => void {
  const runs = runRecords(project);
  runs.write(id, { id, process: thisProcess(), lines, started: new Date().toISOString() });
  const stopHeartbeat = startHeartbeat(runs.path(id));
  pruneLogs(project);
  return () => {
    stopHeartbeat();
    runs.remove(id);
  };
}
