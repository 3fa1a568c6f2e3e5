import type { Queued } from "../../../src/journal/queues.ts";
import type { RunEvent } from "../../../src/logs/events.ts";
import { PHASE_WORDS } from "../../../src/logs/wording.ts";
import { formatDuration, localMinute } from "../../../src/text/format.ts";
import { oneLine } from "../../../src/text/plain.ts";
import { type Colors, progressBar } from "./terminal.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

interface InHand {
  task: string;
  title: string;
  since: number;
  doing: string;
  activity: string;
}

/** What the live view shows. It is folded from events and rendered without a terminal. */
export type LiveState = Map<
  string,
  {
    hito: string;
    built: number;
    total: number;
    doing: string;
    queue: Queued[];
    tasks: Map<string, InHand>;
  }
>;

export function applyEvent(state: LiveState, event: RunEvent): void {
  if (!("line" in event) || !event.line) return;
  if (event.type === "progress") {
    state.set(event.line, { doing: "", queue: [], tasks: new Map(), ...state.get(event.line), ...event });
  }
  const line = state.get(event.line);
  if (!line) return;
  if (event.type === "line-finished") state.delete(event.line);
  if (event.type === "baseline") line.doing = event.state === "started" ? "checking the untouched tip" : "";
  if (event.type === "closing") line.doing = event.state === "started" ? "running its closing checks" : "";
  if (event.type === "watching") line.doing = "watching";
  if (event.type === "queue") line.queue = event.entries;
  if (event.type === "outage") {
    line.doing = event.state === "over"
      ? ""
      : `paused; the tip is tried again at ${localMinute(new Date(event.until)).slice(11)}`;
  }
  if (event.type === "landed") line.built++;
  if (event.type === "claimed" || event.type === "validating") {
    line.doing = "";
    line.tasks.set(event.token, {
      task: event.task,
      title: event.title,
      since: Date.parse(event.time),
      doing: "",
      activity: "",
    });
  }
  if (event.type === "landed" || event.type === "released" || event.type === "validated") {
    line.tasks.delete(event.token);
  }
  const task = "token" in event ? line.tasks.get(event.token) : undefined;
  if (!task) return;
  if (event.type === "activity") task.activity = event.text;
  if (event.type === "waiting") task.doing = `waiting until ${localMinute(new Date(event.until)).slice(11)}`;
  if (event.type === "phase") {
    Object.assign(task, {
      activity: "",
      doing: PHASE_WORDS[event.phase] + (event.attempt > 1 ? `, attempt ${event.attempt}` : ""),
    });
  }
}

export function renderLive(state: LiveState, now: number, colors: Colors): string[] {
  const spinner = colors.cyan(SPINNER[Math.floor(now / 100) % SPINNER.length] ?? "");
  return [...state].flatMap(([name, line]) => [
    "",
    `${colors.bold(name)} · ${oneLine(line.hito)}  ${progressBar(line, colors)} ${line.built}/${line.total}  ` +
    colors.dim(line.doing),
    ...line.queue.length > 0 ? [`  ${colors.dim("queue")} ${queueText(line.queue, colors)}`] : [],
    ...[...line.tasks.values()].flatMap(({ task, title, since, doing, activity }) => [
      `  ${spinner} ${colors.bold(numberOf(task))} ${title}`,
      `    ${colors.cyan(doing)} ${formatDuration(now - since)}${activity && colors.dim(` · ${activity}`)}`,
    ]),
  ]);
}

function queueText(entries: readonly Queued[], colors: Colors): string {
  const { dim, cyan, green, red, yellow } = colors;
  const paint = { waiting: dim, checking: cyan, green, red, holding: yellow, paused: yellow };
  return entries.map(({ task, state, by }) =>
    `${task ? numberOf(task) : "the line"}${by ? dim(` of ${oneLine(by, 24)}`) : ""} ${paint[state](state)}`
  ).join(
    dim(" ← "),
  );
}

function numberOf(task: string): string {
  return oneLine(task.slice(task.lastIndexOf("/") + 1));
}
