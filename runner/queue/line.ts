import { availableParallelism } from "node:os";
import { isDeepStrictEqual } from "node:util";
import type { Base } from "../../src/history/base.ts";
import { type Committer, committerFor } from "../../src/history/commit_rules.ts";
import type { Queue } from "../../src/journal/queues.ts";
import { requireRunnable } from "../../src/line/preview.ts";
import type { EventBody } from "../../src/logs/events.ts";
import { SETTINGS_FILE, textOf } from "../../src/plan/files.ts";
import { type Project, projectOf } from "../../src/project/project.ts";
import { type LineSettings, lineSettings } from "../../src/settings/line_settings.ts";
import { diskFiles } from "../../src/store/disk_files.ts";
import { sleep } from "../../src/system/sleep.ts";
import { OpsError } from "../../src/text/errors.ts";
import { adoptSettings, type Host } from "../../src/workspace/host.ts";
import { hasOwnNetwork } from "../../src/workspace/sandbox/confine.ts";
import { requireSandbox } from "../../src/workspace/sandbox/programs.ts";
import type { Leases } from "../fleet/leases.ts";
import { FleetQueue } from "./fleet_queue.ts";
import { type LandingQueue, LocalQueue } from "./landing_queue.ts";
import { isLinePushed, LineBranch } from "./line_branch.ts";

const POLL_MS = 500;
const NO_SAY_IN_LANDING =
  /^(agent|model|jobs|checkJobs|attempts|idleMinutes|budgetUsd|leaseMinutes|notify|humanCheckpoint\w+)$/;

/** What a line has of the run that works it. */
export interface LineRun {
  readonly id: string;
  readonly host: Host;
  readonly logFolder: string;
  /** Only with a shared plan. */
  readonly leases: Leases | undefined;
  readonly options: { jobs?: number; watch?: boolean; allowRed?: boolean };
  emit(event: EventBody): void;
}

/** A line that a run lands on. Under `--watch`, its settings and what follows from them change with `refresh`. */
export interface Line extends Setup, Omit<LineRun, "id"> {
  readonly name: string;
  readonly run: string;
  readonly queue: LandingQueue;

  /** How the checks last went on its tip in this run. It is red only with `--allow-red`. */
  health: "unknown" | "green" | "red";
  /** The failures that a second run didn't repeat, until a landing or a closing records them. */
  flakes: { task?: string; why: string }[];
  refresh(signal: AbortSignal): Promise<void>;
}

interface Setup {
  readonly settings: LineSettings;
  /** Those of them that decide whether a tree may land, as text to compare. */
  readonly rules: string;
  readonly base: Base;
  readonly branch: LineBranch;
  /** How many candidates may be in check at once, on all lines together. */
  readonly checkJobs: number;
}

/** Gathers what landing on a line takes, and refuses settings that it can't be run with. */
export async function openLine(name: string, run: LineRun): Promise<Line> {
  const { id, host, logFolder, leases, options, emit } = run;
  const [setup, onSeen] = [await setUp(name, run), queueTeller(name, run)];
  const line: Line = {
    ...{ name, run: id, host, logFolder, leases, options, emit, health: "unknown", flakes: [] },
    ...setup,
    queue: leases && setup.branch.isPushed
      ? new FleetQueue(run, { line: name, leases }, onSeen)
      : new LocalQueue(host.project, name, onSeen),

    async refresh(signal) {
      if (!options.watch) return;
      await rereadSettings(host, name, signal);
      if (isDeepStrictEqual(line.settings, lineSettings(host.project.settings, name))) return;
      const { branch, ...next } = await setUp(name, run);

      if (line.queue instanceof FleetQueue && !branch.isPushed) {
        throw new OpsError("`allowPush` was turned off, and this run queues its work on the remote", {
          "to go on": "run this again",
        });
      }
      Object.assign(line, next, branch.isPushed !== line.branch.isPushed && { branch });
      emit({ type: "note", line: name, text: `line ${name} goes on with the changed settings` });
    },
  };
  return line;
}

/** Takes up the settings as they are saved now. While they can't be used, it waits for them to be mended. */
export async function rereadSettings(host: Host, line: string, signal: AbortSignal): Promise<void> {
  const { project } = host;
  while (textOf(diskFiles(project), SETTINGS_FILE) !== project.settingsText) {
    const saved = await projectOf(project).then(async (saved) => {
      await requireUsable(saved, line);
      return saved;
    }).catch((error) => {
      if (!(error instanceof OpsError)) throw error;
      project.warn(`line ${line} waits until its settings are mended: ${error.message}`);
    });
    if (saved) return adoptSettings(host, saved);
    await sleep(POLL_MS, signal);
    signal.throwIfAborted();
  }
}

async function setUp(name: string, { host, options }: LineRun): Promise<Setup> {
  const { project } = host;
  const settings = lineSettings(project.settings, name);
  const [base, isPushed] = await Promise.all([requireUsable(project, name), isLinePushed(project, name)]);
  const canOverlap = settings.sandbox && hasOwnNetwork(settings) && settings.ports.length === 0;
  const checkJobs = settings.checkJobs ??
    (canOverlap ? Math.min(options.jobs ?? settings.jobs, availableParallelism()) : 1);
  const rules = JSON.stringify(Object.entries(settings).filter(([key]) => !NO_SAY_IN_LANDING.test(key)));
  return { settings, rules, base, branch: new LineBranch(host, name, isPushed), checkJobs };
}

async function requireUsable(project: Project, line: string): Promise<Base> {
  const [base, settings] = [await requireRunnable(project, line), lineSettings(project.settings, line)];
  if (settings.sandbox) await requireSandbox();
  return base;
}

/** Tells of each change to the queue. One entry alone is no queue to speak of. */
function queueTeller(line: string, { emit, leases }: LineRun): (queue: Queue) => void {
  let told = "[]";
  return (queue) => {
    const entries = queue.entries.length > 1
      ? queue.entries.map(({ task, state, machine }) => ({
        task,
        state,
        by: machine?.lease === leases?.id ? undefined : machine?.by,
      }))
      : [];
    if (JSON.stringify(entries) !== told) emit({ type: "queue", line, entries });
    told = JSON.stringify(entries);
  };
}

/** Makes a commit for the line, under its rules. */
export function commitOnLine({ host, name }: Line, ...commit: Parameters<Committer>): Promise<string> {
  return committerFor(host.project, name, { mayPrompt: false })(...commit);
}
