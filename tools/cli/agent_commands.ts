import type { Listed } from "./command.ts";

export const AGENT_COMMANDS: Record<string, Listed> = {
  doctor: { summary: "see why a run wouldn't start, with each fix", load: () => import("./commands/doctor.ts") },
  hook: { summary: "", load: () => import("./commands/hook.ts") },
};
