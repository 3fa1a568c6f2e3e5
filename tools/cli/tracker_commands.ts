import type { Listed } from "./command.ts";

export const TRACKER_COMMANDS: Record<string, Listed> = {
  "milestone": {
    summary: "list the milestones, resume one, or work on it by hand",
    load: () => import("./commands/milestone/show.ts"),
  },
  "milestone list": {
    summary: "list every milestone, with its breakdown",
    load: () => import("./commands/milestone/list.ts"),
  },
  "milestone init": { summary: "start a milestone", load: () => import("./commands/milestone/init.ts") },
  "milestone add": { summary: "add a subtask", load: () => import("./commands/milestone/add.ts") },
  "milestone start": {
    summary: "claim a subtask, and give the command for a fresh agent window",
    load: () => import("./commands/milestone/start.ts"),
  },
  "milestone claim": { summary: "take a subtask", load: () => import("./commands/milestone/claim.ts") },
  "milestone release": { summary: "free a claim", load: () => import("./commands/milestone/release.ts") },
  "milestone claims": { summary: "list a milestone's claims", load: () => import("./commands/milestone/claims.ts") },
  "milestone stale": {
    summary: "list the claims that have been held too long",
    load: () => import("./commands/milestone/stale.ts"),
  },
  "milestone stamp": {
    summary: "note the pull request that a [~] waits in",
    load: () => import("./commands/milestone/stamp.ts"),
  },
};
