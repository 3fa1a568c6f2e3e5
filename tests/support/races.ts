// Holds a command still at one point, so that a test can get in between two of its steps.
import assert from "node:assert/strict";
import { until, waitFor } from "./scratch.ts";

/** Shell that, the first time that it runs, waits for the action of `meanwhile`. */
export const PAUSE = `if mkdir "$SCRATCH/paused" 2>/dev/null; then ${waitFor("resume")}; fi`;

/** A check that pauses on the first candidate, and not on the untouched tip. */
export const PAUSE_ON_CANDIDATE = `if [ -n "$OPS_TASK" ]; then ${PAUSE}; fi`;

/** Shell that kills the runner that it descends from. */
export const KILL_RUNNER = 'kill -9 "${OPS_CALL%%_*}"';

/** Runs `action` while `command`, a promise from `ops`, is at its `PAUSE`. Gives the command's result. */
export async function meanwhile(scratch, command, action) {
  let hasEnded = false;
  command.catch(() => {}).then(() => hasEnded = true);
  await until(() => hasEnded || scratch.has("paused"));
  if (hasEnded) assert.fail(`the command never paused:\n${(await command).output}`);
  try {
    await action();
  } finally {
    scratch.write("resume", "");
  }
  return command;
}

/**
 * An environment whose git runs `script` before its first move of `line/main`, which with `isLanding` is the first
 * after an agent call. There, `real` is git itself.
 */
export function beforeMovingLine(scratch, project, script, { isLanding = true } = {}) {
  scratch.write(
    "bin/git",
    `#!/bin/sh
    real() { "${project.git("--exec-path")}/git" "$@"; }
    case "$*" in *update-ref*refs/heads/line/main*)
      if ${isLanding ? '[ -f "$SCRATCH/calls" ]' : "true"} && mkdir "$SCRATCH/moving" 2>/dev/null; then ${script}; fi;;
    esac
    real "$@"`,
  );
  return { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` };
}

/** Commits `files` on top of `line/main` as a person would, and gives the commit. */
export function commitOnLine(scratch, project, files) {
  project.git("worktree", "add", "-q", scratch.path("by-hand"), "line/main");
  const linked = scratch.folderAt("by-hand");
  for (const [path, text] of Object.entries(files)) linked.write(path, text);
  linked.commit("By hand");
  project.git("worktree", "remove", linked.root);
  return project.git("rev-parse", "line/main");
}

/** An environment in which `ops` first runs `script`, as CommonJS. The programs that it starts don't. */
export function preloading(scratch, script) {
  const text = `delete process.env.NODE_OPTIONS;\n${script}`;
  // Another command may be reading it just now.
  if (!scratch.has("preload.cjs") || scratch.read("preload.cjs") !== text) scratch.write("preload.cjs", text);
  return { NODE_OPTIONS: `--require ${JSON.stringify(scratch.path("preload.cjs"))}` };
}

/** An environment in which each backoff, from 2 s to two minutes, passes `factor` times sooner. */
export function withShortBackoffs(scratch, factor = 1000) {
  return preloading(
    scratch,
    `const real = setTimeout, backoffs = [2, 4, 8, 16, 32, 64, 120];
    setTimeout = (wake, ms, ...rest) => real(wake, backoffs.includes(ms / 1000) ? ms / ${factor} : ms, ...rest);`,
  );
}
