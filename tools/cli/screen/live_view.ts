import truncate from "cli-truncate";
import { createLogUpdate } from "log-update";
import { applyEvent, type LiveState, renderLive } from "./live_state.ts";
import type { Screen } from "./screen.ts";
import type { Terminal } from "./terminal.ts";

const FRAME_MS = 100;

/** The block at the bottom of a terminal that is redrawn in place. */
export function openLiveView(terminal: Terminal): Screen & { clear(): void; draw(): void } {
  const state: LiveState = new Map();
  // A terminal that was closed must not end the run before its work is kept.
  process.stderr.on("error", () => {});
  // With the cursor left alone, the library installs no signal handlers of its own.
  const redraw = createLogUpdate(process.stderr, { showCursor: true });
  let isStale = false;
  const draw = (): void => {
    // Only a subtask in hand has a spinner and a clock, so a run that waits draws nothing.
    isStale = [...state.values()].some(({ tasks }) => tasks.size > 0);
    const rows = renderLive(state, Date.now(), terminal.colors).slice(0, (process.stderr.rows || 24) - 2);
    if (rows.length > 0) redraw(rows.map((row) => truncate(row, terminal.columns - 1)).join("\n"));
    else redraw.clear();
  };
  const timer = setInterval(() => isStale && draw(), FRAME_MS);
  return {
    show(event) {
      applyEvent(state, event);
      isStale = true;
    },
    clear: redraw.clear,
    draw,
    close() {
      clearInterval(timer);
      redraw.clear();
      // Sets the summary apart.
      process.stderr.write("\n");
    },
  };
}
