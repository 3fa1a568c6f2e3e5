import { type RunRecord, runRecords } from "../../src/journal/runs.ts";
import type { EventBody, RunEvent } from "../../src/logs/events.ts";
import { addToLedger } from "../../src/logs/ledger.ts";
import { appendEvent, logFolder, pruneLogs } from "../../src/logs/run_log.ts";
import type { Project } from "../../src/project/project.ts";
import { lineSettings } from "../../src/settings/line_settings.ts";
import { startHeartbeat } from "../../src/system/lock.ts";
import { thisProcess } from "../../src/system/process_identity.ts";
import { randomToken } from "../../src/system/token.ts";
import { type Host, openHost } from "../../src/workspace/host.ts";
import { Leases } from "../fleet/leases.ts";
import type { Usage } from "../job/ask_agent.ts";
import { Budget } from "../job/budget.ts";
import { Seats } from "../job/workers.ts";
import { endClaimsOf } from "../queue/lapsed_claims.ts";
import type { LineRun } from "../queue/line.ts";
import { type Interruptions, watchForInterruptions } from "./interruptions.ts";
import { remoteWaiter } from "./remote_outage.ts";
import { Worktrees } from "./worktrees.ts";

/** What a run builds, and how far it goes. */
export interface AutobuildOptions {
  /** The default is the line of `milestone`, else `x` on the branch `line/x`, else main. */
  line?: string;
  /** Every line, sharing one pool of workers. */
  all?: boolean;
  /** The slug of the only milestone to build. */
  milestone?: string;
  /** How many subtasks are built at once, in place of the `jobs` setting. */
  jobs?: number;
  /** Takes at most this many subtasks. */
  max?: number;
  /** Waits at gates, and goes on when they open. */
  watch?: boolean;
  /** Goes on although the checks fail before any change. */
  allowRed?: boolean;
  /** Tells what would be built, in a `planned` event, and changes nothing. */
  dryRun?: boolean;
  /** Aborting ends the agents, keeps their work and releases their claims. The reason `SIGTERM` gives 143, not 130. */
  signal?: AbortSignal;
  /** Gets each event as it happens, from `run-started` to `run-finished`. */
  onEvent?(event: RunEvent): void;
}

/** One `ops autobuild`: what its lines share. */
export interface Run extends LineRun {
  readonly options: AutobuildOptions;
  /** Its warnings are events, each told once. */
  readonly project: Host["project"];
  readonly workers: Seats;
  readonly worktrees: Worktrees;
  readonly interruptions: Interruptions;
  readonly usage: Usage;
  close(): Promise<void>;
}

/** Opens a run, and unless it is a dry one, records it as live. */
export async function openRun(
  opened: Project,
  options: AutobuildOptions,
  lines: string[],
): Promise<Run> {
  const id = `${new Date().toISOString().replace(/[-:.Z]/g, "").replace("T", "-")}-${randomToken(2)}`;
  const warned = new Set<string>();
  function emit(body: EventBody): void {
    const event: RunEvent = { ...body, time: new Date().toISOString() };
    if (!options.dryRun) { for (const add of [appendEvent, addToLedger]) add(opened, id, event); }
    options.onEvent?.(event);
  }
  function warn(text: string): void {
    if (!warned.has(text)) emit({ type: "warning", text: host.secrets.mask(text) });
    warned.add(text);
  }
  const outlast = options.dryRun ? undefined : remoteWaiter(opened, { watch: options.watch, emit });
  const host = await openHost({ ...opened, warn, outlast });
  const { project } = host;
  const leases = options.dryRun ? undefined : await Leases.open({ id, host, emit, endClaimsOf }, lines);
  const leave = options.dryRun ? undefined : enterJournal(project, { id, lines });
  const workers = new Seats(() => Math.max(...lines.map((line) => jobsOf({ project, options }, line))));
  const [worktrees, interruptions] = [new Worktrees(host), watchForInterruptions(project)];
  return {
    ...{ id, options, host, project, leases, workers, worktrees, interruptions, emit },
    logFolder: logFolder(project, id),
    usage: { taken: 0, budget: new Budget(() => workers.size), limitedUntil: new Map() },
    async close() {
      interruptions.close();
      await leases?.close();
      await host.close();
      worktrees.close();
      leave?.();
    },
  };
}

export function jobsOf({ project, options }: Pick<Run, "project" | "options">, line: string): number {
  return options.jobs ?? lineSettings(project.settings, line).jobs;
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
