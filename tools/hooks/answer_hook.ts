import * as z from "zod/mini";
import { type Conversation, openConversation } from "./conversation.ts";

const inputSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string().check(z.minLength(1)),
  cwd: z.optional(z.string()),
  stop_hook_active: z.optional(z.boolean()),
});

/** The strongest first. */
const CONTEXT_GUARD: [calls: number, advice: string][] = [
  [
    40,
    "Finish the step in hand, record it with `ops milestone end`, and ask the person to start a fresh conversation.",
  ],
  [20, "Its context is filling up: keep to one subtask, and record progress with `ops milestone update`."],
];

/** Answers one hook event of Claude Code, Codex or Gemini CLI, or gives `undefined` when there is nothing to say. */
export async function answerHook(input: unknown): Promise<object | undefined> {
  const event = inputSchema.safeParse(input).data;
  if (!event) return undefined;
  const { hook_event_name: hookEventName, cwd } = event;
  const conversation = openConversation(event.session_id);
  const asContext = (additionalContext: string | undefined): object | undefined =>
    additionalContext ? { hookSpecificOutput: { hookEventName, additionalContext } } : undefined;
  // This one runs on every tool call, so it reads no plan.
  if (hookEventName.includes("Tool")) return asContext(contextWarning(conversation));

  const { openingSnapshots, endReminder } = await import("./reminders.ts");
  if (hookEventName === "SessionStart") {
    conversation.restart();
    return asContext(await openingSnapshots(cwd));
  }
  if (!["Stop", "AfterAgent"].includes(hookEventName) || event.stop_hook_active) return undefined;
  const reason = await endReminder(cwd, conversation);
  return reason ? { decision: "block", reason } : undefined;
}

function contextWarning(conversation: Conversation): string | undefined {
  const calls = conversation.countCall();
  const [limit, advice] = CONTEXT_GUARD.find(([limit]) => calls >= limit) ?? [];
  if (!limit || !conversation.isFirst(`warned-${limit}`)) return undefined;
  return `This conversation has made ${limit} tool calls. ${advice}`;
}
