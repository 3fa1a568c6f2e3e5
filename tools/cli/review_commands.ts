import type { Listed } from "./command.ts";

export const REVIEW_COMMANDS: Record<string, Listed> = {
  review: { summary: "show what waits for you, or one milestone's work", load: () => import("./commands/review.ts") },
  accept: {
    summary: "check a milestone, merge it into the base and approve it",
    load: () => import("./commands/accept.ts"),
  },
  rework: { summary: "send a subtask back, with what to change", load: () => import("./commands/rework.ts") },
  logs: { summary: "tell what a run or a subtask did, with time and cost", load: () => import("./commands/logs.ts") },
  board: {
    summary: "serve a live page of the project, on this machine only",
    load: () => import("./commands/board.ts"),
  },
};
