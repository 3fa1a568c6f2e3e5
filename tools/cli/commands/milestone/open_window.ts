import { findProgram } from "../../../../src/system/find_program.ts";
import { startDetached } from "../../../../src/system/unattended.ts";

/** Terminals, each with the flag that is followed by the program to run. */
const TERMINALS = [["x-terminal-emulator", "-e"], ["gnome-terminal", "--"], ["konsole", "-e"], [
  "xterm",
  "-e",
]] as const;

/** Runs a shell command in a new tmux or terminal window. Says whether there was a way to open one. */
export function openWindow(command: string, cwd: string): boolean {
  const argv = windowCommand(command);
  return argv !== undefined && startDetached(argv, { cwd }) !== undefined;
}

function windowCommand(command: string): string[] | undefined {
  const { TMUX, TERM_PROGRAM, TERMINAL_EMULATOR, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (TMUX) return ["tmux", "new-window", "sh", "-c", command];
  // An editor's user wants the session in the editor, where nothing outside can put it.
  if (TERM_PROGRAM === "vscode" || TERMINAL_EMULATOR?.startsWith("JetBrains")) return undefined;
  if (process.platform === "darwin") {
    const script = ["on run argv", 'tell application "Terminal" to do script (item 1 of argv)', "end run"];
    return ["osascript", ...script.flatMap((line) => ["-e", line]), command];
  }
  const terminal = DISPLAY || WAYLAND_DISPLAY ? TERMINALS.find(([program]) => findProgram(program)) : undefined;
  return terminal && [...terminal, "sh", "-c", command];
}
