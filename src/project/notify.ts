import { MAIN_LINE } from "../plan/line.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { startUnattended } from "../system/unattended.ts";
import { enqueue } from "./notify_queue.ts";
import type { Project } from "./project.ts";

/** What the `notify` command gets on stdin, as one line of JSON with `time` and `project` added. */
export interface Notification {
  /** What happened. */
  type: "checkpoint" | "human-action" | "stop" | "outage" | "run-finished" | "subtask";
  /** A sentence for a person. */
  text: string;
  /** The file that it is about, relative to the project's root. */
  file: string;
  /** The line whose `notify` command is run; a stop goes to that of every line. */
  line: string;
  /** More that some types have, such as the `exitCode` of `run-finished`. */
  [detail: string]: unknown;
}

const NOTIFIER_SECONDS = 30;
const TURN_MS = 500;

/** Sends in order and in the background. A notifier that fails, or hangs past its turn, holds nothing up. */
export function notify(project: Project, notification: Notification): void {
  const { settings } = project;
  // A stop halts every line, so each line's notifier hears of it.
  const lines = notification.type === "stop" ? [MAIN_LINE, ...Object.keys(settings.lines ?? {})] : [notification.line];
  for (const command of new Set(lines.map((line) => lineSettings(settings, line).notify))) {
    if (command) send(project, command, notification);
  }
}

function send(project: Project, command: string, notification: Notification): void {
  const input = `${JSON.stringify({ ...notification, time: new Date().toISOString(), project: project.root })}\n`;
  const options = { cwd: project.root, input, limitSeconds: NOTIFIER_SECONDS };
  enqueue((isHurried) => startUnattended(command, { ...options, waitMs: isHurried ? 0 : TURN_MS }));
}
