import { teamPush } from "../../../../src/team/sync.ts";
import type { Command } from "../../usage/command.ts";
import { syncCommand } from "./sync_command.ts";

export const command: Command = syncCommand(teamPush, {
  details:
    "Prints pushed, diverged or noop:<why>. Your edits are merged with what others published; no code is pushed.",
  example: "ops team push invoice-export",
  changes: true,
});
