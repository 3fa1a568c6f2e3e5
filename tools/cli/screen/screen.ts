import type { RunEvent } from "../../../src/logs/events.ts";
import { describeEvent } from "./describe_event.ts";
import { printText, STDERR, STDOUT } from "./output.ts";
import { terminalOf } from "./terminal.ts";

/** Shows a run's progress on stderr. */
export interface Screen {
  show(event: RunEvent): void;
  close(): void;
}

/** A live view on a terminal, else plain lines. */
export async function openScreen(): Promise<Screen> {
  const terminal = await terminalOf(STDERR);
  const live = terminal.isLive ? (await import("./live_view.ts")).openLiveView(terminal) : undefined;
  return {
    show(event) {
      const text = event.type === "planned" ? plannedText(event) : describeEvent(event, terminal.colors, terminal);
      if (text) live?.clear();
      if (text) printText(event.type === "planned" ? STDOUT : STDERR, text);
      live?.show(event);
      // At once, or the block would blink until its next frame.
      if (text) live?.draw();
    },
    close: () => live?.close(),
  };
}

function plannedText({ line, tasks, agent, checks, base }: Extract<RunEvent, { type: "planned" }>): string {
  const commands = checks.join("; ") || "none";
  return [
    `Line ${line} would build these on ${base}, with the agent \`${agent}\` and the checks: ${commands}`,
    ...tasks.map(({ id, title }) => `  ${id} ${title}`),
  ].join("\n");
}
