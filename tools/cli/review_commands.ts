import type { Listed } from "./command.ts";

export const REVIEW_COMMANDS: Record<string, Listed> = {};
