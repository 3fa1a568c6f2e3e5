import { type Gate, gistOf, resolveCommand } from "../gates/gate.ts";
import type { Halt } from "../gates/halts.ts";
import { details, hoursHeld, STALE_HOURS } from "../plan/details.ts";
import { fullId, isOpen, type Subtask } from "../plan/milestone.ts";
import { oneLine, shellWord } from "../text/plain.ts";
import type { Decision } from "./decide.ts";
import { recordedWork } from "./recorded_work.ts";
import { openActions, type Situation } from "./situation.ts";

/** A subtask, as reports and events name it. */
export interface TaskSummary {
  /** `<milestone>/<X.Y>` */
  id: string;
  /** Its milestone's slug. */
  hito: string;
  /** Its text up to the definition of done, on one line. */
  title: string;
}

/** What a line can do next, and what keeps it from the rest. */
export interface LineReport {
  /** The line's name. */
  line: string;
  /** `awaiting-review` while a gate halts it, `blocked-on-human` when a human action is open and nothing is ready. */
  blocked: "" | "awaiting-review" | "blocked-on-human";
  /** The files that halt the line, the stop file first. */
  checkpoints: string[];
  /** The same files, each with its reason and its way out. */
  halts: Halt[];
  /** The milestone in hand; null when the line is finished. */
  milestone: string | null;
  /** The subtask to build next; null when the line is blocked or none is ready. */
  task: TaskSummary | null;
  /** `recoverable` marks the claim of a runner that died on this machine, or whose lease is overdue. */
  taken: (TaskSummary & { by: string; since: string; recoverable: boolean; isStale: boolean })[];
  /** `isOpen` says that what it waits for isn't built yet. */
  waiting: (TaskSummary & { on: string; why: string; isOpen: boolean })[];
  /** The `(manual)` subtasks, which are for a person to do. */
  manual: TaskSummary[];
  /** The open questions to a person, each with the subtask that it holds. */
  humanActions: { task: string; file: string; why: string; wayOut: string }[];
}

/** A decision as people and programs read it. `deadClaims` are the tokens of dead runners' claims. See `context` for `isBrief`. */
export function reportLine(decision: Decision, deadClaims?: ReadonlySet<string>, { isBrief = false } = {}): LineReport {
  const { situation, question: { line }, halts, milestone, survey } = decision;
  const humanActions = openActions(situation, line).map((action) => {
    const file = situation.files.shown(action.file);
    const wayOut = `answer in ${file}, then: ${resolveCommand(action)}`;
    return { task: action.task ?? "", file, why: askedBy(action), wayOut };
  });
  const [next] = survey.ready;
  const blocked = halts.length > 0 ? "awaiting-review" : !next && humanActions.length > 0 ? "blocked-on-human" : "";
  return {
    line,
    blocked,
    checkpoints: halts.map(({ file }) => file),
    halts,
    milestone: milestone?.slug ?? null,
    task: next && !blocked ? summariseTask(next) : null,
    taken: survey.taken.map((subtask) => {
      const { claim } = details(subtask);
      const { handle = "unknown", token, time = "" } = claim ?? {};
      const isStale = claim !== undefined && (hoursHeld(claim, new Date()) ?? 0) >= STALE_HOURS;
      const by = token ? `${handle} via ops` : handle;
      return {
        ...summariseTask(subtask),
        by,
        since: time,
        isStale,
        recoverable: deadClaims?.has(token ?? "") ?? false,
      };
    }),
    waiting: survey.waiting.filter(({ on }) => !(isBrief && next && !blocked && isOpen(on))).map(({ subtask, on }) => {
      // Spelt out, since a spread is slow, and nearly all of a large milestone waits.
      const { id, hito, title } = summariseTask(subtask);
      return { id, hito, title, on: fullId(on), why: whyUnmet(situation, on), isOpen: isOpen(on) };
    }),
    manual: survey.manual.map(summariseTask),
    humanActions,
  };
}

export function describeTaken({ id, hito, by, since, recoverable, isStale }: LineReport["taken"][number]): string {
  const stale = isStale &&
    `stale; to free it: ops milestone release ${shellWord(hito)} ${id.slice(hito.length + 1)} --force`;
  const remark = recoverable ? "recoverable: its runner died or went quiet, and the next run resumes it" : stale;
  return `${id} by ${by}${since && ` since ${since}`}${remark ? ` — ${remark}` : ""}`;
}

export function askedBy(action: Gate): string {
  return action.problem?.message ?? (gistOf(action) || "waits for a person");
}

export function summariseTask(subtask: Subtask): TaskSummary {
  return { id: fullId(subtask), hito: subtask.hito, title: oneLine(details(subtask).title, 1000) };
}

function whyUnmet({ plan, settings }: Situation, dependency: Subtask): string {
  if (isOpen(dependency)) return dependency.state === ">" ? "in progress" : "not started";
  const work = recordedWork(plan.find(dependency.hito), dependency);
  if (!work) return "it is [~] and names no commit, so it is waited for until it is [x]";
  const fact = `its commit ${work.commit} isn't in this line or the base`;
  if (!settings.milestone_sync?.enabled) return `${fact}; merge it there, or approve it as [x]`;
  return `it is [${dependency.state}], but ${fact}; ${
    oneLine(work.owner ?? "whoever built it", 80)
  } has it, and must merge it there and push`;
}
