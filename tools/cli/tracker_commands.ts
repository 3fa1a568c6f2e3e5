import type { Listed } from "./usage/command.ts";

export const TRACKER_COMMANDS: Record<string, Listed> = {
  "milestone": {
    summary: "list the milestones, resume one, or work on it by hand",
    load: () => import("./commands/milestone/show.ts"),
  },
  "milestone list": {
    summary: "list every milestone, with its breakdown",
    load: () => import("./commands/milestone/list.ts"),
  },
  "milestone show": {
    summary: "resume a milestone, even one named like a command",
    load: () => import("./commands/milestone/show.ts"),
  },
  "milestone init": { summary: "start a milestone", load: () => import("./commands/milestone/init.ts") },
  "milestone add": { summary: "add a subtask", load: () => import("./commands/milestone/add.ts") },
  "milestone start": {
    summary: "claim a subtask, and give the command for a fresh agent window",
    load: () => import("./commands/milestone/start.ts"),
  },
  "milestone update": {
    summary: "repair a milestone, record a remark, or advance states on evidence",
    load: () => import("./commands/milestone/update.ts"),
  },
  "milestone end": {
    summary: "close a sitting on a subtask: evidence, checks, state and entry",
    load: () => import("./commands/milestone/end.ts"),
  },
  "milestone done": {
    summary: "approve a subtask, after its checks and QA",
    load: () => import("./commands/milestone/done.ts"),
  },
  "milestone cancel": {
    summary: "cancel a subtask or a whole milestone",
    load: () => import("./commands/milestone/cancel.ts"),
  },
  "milestone recover": {
    summary: "compare a milestone's boxes with git and the disk",
    load: () => import("./commands/milestone/recover.ts"),
  },
  "milestone sync": {
    summary: "audit the plans against the repository",
    load: () => import("./commands/milestone/sync.ts"),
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
  import: { summary: "make milestones from another tool's plan", load: () => import("./commands/import.ts") },
};
