import { resolve } from "node:path";
import type { Files } from "../plan/files.ts";
import type { Settings } from "../settings/schema.ts";
import { isOlder, VERSION } from "../system/version.ts";
import { InterruptedError, OpsError, UsageError } from "../text/errors.ts";

/** Which project to open, and what holds for every call on it. */
export interface ProjectOptions extends Progress {
  /** Any folder of the project. The default is the current one. */
  cwd?: string;
  /** The path of the planning folder. */
  planning?: string;
  /** Goes on with empty settings when they are invalid, instead of throwing their faults. */
  toleratesFaults?: boolean;
  /** Gets what is odd but stops nothing. A run tells its own as events. */
  onWarning?(text: string): void;
}

/** How an operation is told to stop, and tells what takes time. */
export interface Progress {
  /** Aborting it stops the operation. */
  signal?: AbortSignal;
  /** Gets a line of text as a slow step starts. */
  onProgress?(text: string): void;
}

/** An operation's context: where it is asked, by whom, and where its warnings go. An open project is one too. */
export interface Caller extends Readonly<Omit<ProjectOptions, "onWarning">> {
  /** An absolute path. */
  readonly cwd: string;
  /** The subtask whose build is asking, perhaps empty. It is absent for a person. */
  readonly build: string | undefined;
  /** Tells `onWarning`, if there is one. */
  warn(text: string): void;
  /** @internal Gets what `setup` and the checks print, with secrets masked. */
  onOutput?(text: string): void;
  /** @internal */
  readonly precondition?: Precondition;
}

/** @internal What must hold when an operation makes its first change to the plan. `check` throws if it doesn't. */
export interface Precondition {
  check(files: Files): void;
  isSpent?: boolean;
}

/** Only an entry point calls this: it is where the process's folder and environment come in. */
export function callerOf({ cwd = ".", onWarning = () => {}, ...rest }: ProjectOptions = {}): Caller {
  return { ...rest, cwd: resolve(cwd), build: process.env.OPS_TASK, warn: onWarning };
}

export function refuseWriting({ build, settings }: Caller & { settings?: Settings }): void {
  if (build !== undefined) {
    throw new OpsError(`plans and gates can't be changed from inside a build (OPS_TASK is ${build})`, {
      "to go on": "finish the subtask; the runner records it, and only a person opens a gate",
    });
  }
  if (settings?.minVersion && isOlder(VERSION, settings.minVersion)) {
    throw new OpsError(`this project's minVersion is ${settings.minVersion}, and this is ops ${VERSION}`, {
      "to go on": "upgrade ops",
    });
  }
}

/** A request's number must be whole, if it is given. */
export function requireCount(name: string, value: number | undefined, least = 1): void {
  if (value === undefined || (Number.isSafeInteger(value) && value >= least)) return;
  throw new UsageError(`${name} must be a whole number from ${least}, not ${value}`);
}

export function requireOneOf(name: string, value: string | undefined, choices: readonly string[]): void {
  if (value !== undefined && !choices.includes(value)) {
    throw new UsageError(`${name} is ${choices.join(" or ")}, not ${JSON.stringify(value)}`);
  }
}

export function refuseInterrupted({ signal }: Progress, message: string): void {
  if (signal?.aborted) throw new InterruptedError(message, signal.reason);
}
