import { TRACKER_COMMANDS } from "./tracker_commands.ts";
import type { Listed } from "./usage/command.ts";

/** Every command, in the order of the help. One with no summary is for programs, and isn't shown. */
export const COMMANDS: Record<string, Listed> = {
  init: { summary: "set a project up, detecting its checks and agent", load: () => import("./commands/init.ts") },
  autobuild: {
    summary: "build a line's subtasks, up to its next checkpoint",
    load: () => import("./commands/autobuild.ts"),
  },
  status: { summary: "show every line, run and thing that waits", load: () => import("./commands/status.ts") },
  context: { summary: "say what blocks a line, else what is next", load: () => import("./commands/context.ts") },
  check: { summary: "list every fault in plans, gates and settings", load: () => import("./commands/check.ts") },
  stop: { summary: "halt every line", load: () => import("./commands/stop.ts") },
  resolve: {
    summary: "open a checkpoint, a human action or the stop file",
    load: () => import("./commands/resolve.ts"),
  },
  review: { summary: "show what waits for you, or one milestone's work", load: () => import("./commands/review.ts") },
  accept: {
    summary: "check a milestone, merge it into the base and approve it",
    load: () => import("./commands/accept.ts"),
  },
  rework: {
    summary: "send a subtask or a milestone back, with what to change",
    load: () => import("./commands/rework.ts"),
  },
  try: { summary: "run a command or a shell in a copy of a milestone's work", load: () => import("./commands/try.ts") },
  report: {
    summary: "say what was built, what it cost, and what went wrong",
    load: () => import("./commands/report.ts"),
  },
  logs: { summary: "tell what a run or a subtask did, with time and cost", load: () => import("./commands/logs.ts") },
  board: {
    summary: "review, decide and watch in a browser, on this machine only",
    load: () => import("./commands/board.ts"),
  },
  ...TRACKER_COMMANDS,
  team: { summary: "sync the shared plan by hand", load: () => import("./commands/team/overview.ts") },
  "team check": {
    summary: "compare your files with the shared branch",
    load: () => import("./commands/team/check.ts"),
  },
  "team pull": { summary: "bring the shared branch into your files", load: () => import("./commands/team/pull.ts") },
  "team push": { summary: "publish your hand edits", load: () => import("./commands/team/push.ts") },
  "team index": {
    summary: "list the published milestones and their creators",
    load: () => import("./commands/team/index.ts"),
  },
  "team join": {
    summary: "clone or update a team's central repository",
    load: () => import("./commands/team/join.ts"),
  },
  mcp: { summary: "serve the tracker and the queries to an agent, over MCP", load: () => import("./commands/mcp.ts") },
  doctor: { summary: "see why a run wouldn't start, with each fix", load: () => import("./commands/doctor.ts") },
  hook: { summary: "", load: () => import("./commands/hook.ts") },
  clean: {
    summary: "remove idle worktrees, and list the work that was kept",
    load: () => import("./commands/clean.ts"),
  },
  completions: { summary: "print the completion script for a shell", load: () => import("./commands/completions.ts") },
  complete: { summary: "", load: () => import("./commands/complete.ts") },
};
