import type { Listed } from "./command.ts";
import { AGENT_COMMANDS } from "./agent_commands.ts";
import { REVIEW_COMMANDS } from "./review_commands.ts";
import { TRACKER_COMMANDS } from "./tracker_commands.ts";

/** Every command, in the order of the help. One with no summary is for programs, and isn't shown. */
export const COMMANDS: Record<string, Listed> = {
  init: { summary: "set a project up, detecting its checks and agent", load: () => import("./commands/init.ts") },
  autobuild: {
    summary: "build a line's subtasks, up to its next checkpoint",
    load: () => import("./commands/autobuild.ts"),
  },
  context: { summary: "say what blocks a line, else what is next", load: () => import("./commands/context.ts") },
  check: { summary: "list every fault in plans, gates and settings", load: () => import("./commands/check.ts") },
  stop: { summary: "halt every line", load: () => import("./commands/stop.ts") },
  resolve: {
    summary: "open a checkpoint, a human action or the stop file",
    load: () => import("./commands/resolve.ts"),
  },
  ...REVIEW_COMMANDS,
  ...TRACKER_COMMANDS,
  ...AGENT_COMMANDS,
  clean: {
    summary: "remove idle worktrees, and list the work that was kept",
    load: () => import("./commands/clean.ts"),
  },
};
