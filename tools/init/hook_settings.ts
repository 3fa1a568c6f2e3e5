import { applyEdits, modify, parse, type ParseError } from "jsonc-parser";
import * as z from "zod/mini";
import type { AgentName } from "../../src/settings/schema.ts";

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
  const bom = settings.startsWith("\ufeff") ? "\ufeff" : "";
  let text = settings.trim() ? settings.slice(bom.length) : "{}\n";
  const errors: ParseError[] = [];
  const parsed = settingsSchema.safeParse(parse(text, errors, { allowTrailingComma: true })).data;
  if (!parsed || errors.length > 0) return undefined;
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.startsWith("\t"), tabSize: indent.length };
  for (const event of events) {
    const existing = parsed.hooks?.[event] ?? [];
    if (!Array.isArray(existing)) return undefined;
    if (OURS.test(JSON.stringify(existing))) continue;
    const entry = { hooks: [{ type: "command", command }] };
    text = applyEdits(text, modify(text, ["hooks", event, -1], entry, { formattingOptions }));
  }
  return bom + text;
}
