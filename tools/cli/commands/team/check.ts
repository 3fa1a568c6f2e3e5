import { teamCheck } from "../../../../src/team/compare.ts";
import type { Command } from "../../usage/command.ts";
import { syncCommand } from "./sync_command.ts";

export const command: Command = syncCommand(teamCheck, {
  details: "Prints up-to-date, remote-newer, local-only or diverged. With no name it speaks of every shared file.",
  example: "ops team check invoice-export",
  changes: false,
});
