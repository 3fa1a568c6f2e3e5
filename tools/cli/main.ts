import { COMMANDS } from "./commands.ts";
import { runCli } from "./run_cli.ts";

runCli(process.argv.slice(2), COMMANDS);
