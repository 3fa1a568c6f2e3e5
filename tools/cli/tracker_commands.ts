import type { Listed } from "./command.ts";

export const TRACKER_COMMANDS: Record<string, Listed> = {};
