import { basename } from "node:path";
import { currentSituation } from "../../src/line/current_situation.ts";
import { knownLines, type Situation, strayActions } from "../../src/line/situation.ts";
import { textOf } from "../../src/plan/files.ts";
import { briefFaults } from "../../src/plan/read_plan.ts";
import type { Project } from "../../src/project/project.ts";
import { type Waiting, waitingIn } from "../../src/review/waiting.ts";
import { planFaults } from "../../src/status/check.ts";
import { planWarnings } from "../../src/status/context.ts";
import type { AccountOf } from "./accounts.ts";
import { type LineView, lineView } from "./line_view.ts";
import { seenInGate } from "./seen.ts";
import { type OpenQuestion, openQuestion } from "./subtask_view.ts";

const FAULTS_SHOWN = 5;

export interface WaitingItem extends Waiting {
  question?: OpenQuestion;
  /** What opening its gate must carry. One that has to be mended first has none. */
  seen?: string;
}

export interface PlanView {
  project: string;
  warnings: string[];
  waiting: WaitingItem[];
  lines: LineView[];
}

/** Gives the function that tells of each line, and of all that waits for a person. */
export function openPlanView(accountOf: AccountOf): (project: Project) => Promise<PlanView> {
  const everShown = new Set<string>();
  function losses({ plan, files }: Situation): string[] {
    for (const { file } of plan.heads) everShown.add(file);
    const present = new Set([...plan.heads, ...plan.brokenHeads].map(({ file }) => file));
    return [...everShown].filter((file) => !present.has(file)).flatMap((file) => {
      const text = textOf(files, file);
      return text?.trim()
        ? []
        : [`${files.shown(file)} was a milestone, and is now ${text === undefined ? "gone" : "empty"}`];
    });
  }

  return async (project) => {
    const warnings: string[] = [];
    const situation = await currentSituation({ ...project, warn: (text) => warnings.push(text) });
    const lines = await Promise.all(
      knownLines(situation).map((line) => lineView(project, { situation, line, accountOf })),
    );
    const errors = [...project.settingsFaults, ...planFaults(situation)].filter(({ severity }) => severity === "error");
    warnings.push(
      ...briefFaults(situation.files, errors.slice(0, FAULTS_SHOWN)),
      ...planWarnings(situation, []),
      ...losses(situation),
      ...strayActions(situation),
    );
    return {
      ...{ project: basename(project.root), lines, waiting: waitingItems(situation) },
      warnings: [...new Set(warnings)],
    };
  };
}

function waitingItems(situation: Situation): WaitingItem[] {
  const { files, gates: { stops, checkpoints, humanActions } } = situation;
  const gates = new Map([...stops, ...checkpoints, ...humanActions].map((gate) => [files.shown(gate.file), gate]));
  return waitingIn(situation).map((item) => {
    const gate = item.next.startsWith("ops resolve ") ? gates.get(item.file) : undefined;
    if (!gate) return item;
    return {
      ...item,
      ...item.kind === "human-action" ? { question: openQuestion(files, gate) } : { seen: seenInGate(gate) },
    };
  });
}
