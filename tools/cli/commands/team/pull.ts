import { teamPull } from "../../../../src/team/sync.ts";
import type { Command } from "../../usage/command.ts";
import { syncCommand } from "./sync_command.ts";

export const command: Command = syncCommand(teamPull, {
  details: "Prints pulled, diverged or noop:<why>. Your own edits are merged in, never discarded.",
  example: "ops team pull invoice-export",
  changes: true,
});
