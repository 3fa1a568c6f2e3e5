import * as z from "zod/mini";
import type { AgentName } from "../../src/settings/schema.ts";
import { withJsonAdded } from "./json_settings.ts";

/** Where each agent keeps its hooks, its names for the three moments, and how a hook finds the project there. */
export const HOOKS: Partial<Record<AgentName, { file: string; events: string[]; rootVariable?: string }>> = {
  claude: {
    file: ".claude/settings.json",
    events: ["SessionStart", "PreToolUse", "Stop"],
    rootVariable: "CLAUDE_PROJECT_DIR",
  },
  codex: { file: ".codex/hooks.json", events: ["SessionStart", "PostToolUse", "Stop"] },
  gemini: {
    file: ".gemini/settings.json",
    events: ["SessionStart", "AfterTool", "AfterAgent"],
    rootVariable: "GEMINI_PROJECT_DIR",
  },
};

const settingsSchema = z.object({ hooks: z.optional(z.looseObject({})) });
const OURS = /\bops(\.js\W*)? hook\b/;

/** Adds `command` to each event that doesn't call `ops hook` yet. Gives `undefined` for settings that it can't read. */
export function withHooks(settings: string, events: readonly string[], command: string): string | undefined {
  return withJsonAdded(settings, (value) => {
    const parsed = settingsSchema.safeParse(value).data;
    const existing = (event: string): unknown => parsed?.hooks?.[event] ?? [];
    if (!parsed || !events.map(existing).every(Array.isArray)) return undefined;
    return events.filter((event) => !OURS.test(JSON.stringify(existing(event))))
      .map((event) => ({ path: ["hooks", event, -1], value: { hooks: [{ type: "command", command }] } }));
  });
}
