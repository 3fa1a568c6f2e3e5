import type { Listed } from "./command.ts";

export const AGENT_COMMANDS: Record<string, Listed> = {};
