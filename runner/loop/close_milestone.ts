import { workToCover } from "../../src/gates/covers.ts";
import { shortCommit } from "../../src/git/git.ts";
import { workIn } from "../../src/history/work_in.ts";
import { writeCheckpoint, writeDueCheckpoints } from "../../src/line/checkpoint.ts";
import { closingChecks, dueClosing, ownChecksOf, recordClosing, shortfallOf } from "../../src/line/closing.ts";
import { readSituation } from "../../src/line/situation.ts";
import { acceptanceCriteria } from "../../src/plan/criteria.ts";
import { details } from "../../src/plan/details.ts";
import type { Files } from "../../src/plan/files.ts";
import type { Milestone } from "../../src/plan/milestone.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import type { Checked } from "../../src/workspace/execute.ts";
import type { Asker } from "../job/ask_agent.ts";
import { waitOutOutage } from "../queue/baseline.ts";
import { flakesOf, forgetFlakes, mayBeOutage, verifyOnLine, withChecker } from "../queue/checker.ts";
import type { Line } from "../queue/line.ts";
import type { Place } from "../queue/place.ts";
import { validate } from "./validate.ts";

/**
 * Runs the closing checks of a line's milestone on its tip and has its criteria tried, if that is still due, and records
 * how it went. Call it in the line's turn. Gives the checkpoints that it wrote: one that still falls short gets one even
 * with checkpoints off.
 */
export async function closeMilestone(
  line: Line,
  place: Place,
  { hito, ...asker }: { hito: string } & Pick<Asker, "usage" | "worker" | "signal">,
): Promise<string[] | "over-budget"> {
  const { signal } = asker;
  const { name, settings, branch, host: { project } } = line;
  const ifDue = (files: Files): Milestone | undefined => {
    const due = dueClosing(readSituation(files, project.settings), name);
    return due?.slug === hito ? due : undefined;
  };
  const milestone = ifDue((await project.store.read()).files);
  if (!milestone) return [];

  const tip = await branch.tip();
  const commits = [...workToCover(milestone).keys()].flatMap((subtask) => details(subtask).commit ?? []);
  const present = tip ? await workIn(project.git, commits, [tip]) : new Set();
  const own = ownChecksOf(milestone, (subtask) => subtask.state === "x" || present.has(details(subtask).commit));
  line.emit({ type: "closing", line: name, hito, state: "started" });
  // Where the work is only in another clone there is nothing to check, and `accept` runs them all the same.
  const [commit, further] = [present.size > 0 ? tip : undefined, closingChecks(settings, own)];
  const checked: Checked = commit && further.length > 0
    ? await withChecker(
      line,
      { signal },
      (context) =>
        verifyOnLine(line, context, {
          commit,
          checks: settings.verify ?? [],
          further,
        }),
    )
    : { results: [] };
  if (checked.failure && mayBeOutage(line, checked)) {
    // The closing is still due afterwards.
    await waitOutOutage(line, place, { failure: checked.failure, signal });
    return [];
  }
  const isWorthTrying = commit && !checked.failure && acceptanceCriteria(milestone).length > 0;
  const validation = isWorthTrying ? await validate({ line, ...asker }, { milestone, tip: commit }) : { criteria: [] };
  if (validation === "over-budget") return validation;
  const flakes = flakesOf(line);

  const recorded = await changePlan(project, (draft) => {
    const current = ifDue(draft);
    if (!current || [...workToCover(current).values()].join() !== [...workToCover(milestone).values()].join()) {
      return undefined;
    }
    const { fixes, halts } = recordClosing(draft, current, {
      ...checked,
      ...validation,
      flakes: flakes.map(({ why }) => why),
      commit: shortCommit(tip ?? "none"),
    });
    const situation = readSituation(draft, project.settings);
    const red = halts ? situation.plan.find(hito) : undefined;
    return {
      fixes,
      checkpoints: red ? [writeCheckpoint(draft, situation, red)] : writeDueCheckpoints(draft, project.settings, name),
    };
  }, { summary: `close ${hito}` });
  if (!recorded) return [];
  forgetFlakes(line, flakes);
  const { fixes, checkpoints } = recorded;
  const why = shortfallOf({ red: checked.failure?.why, criteria: [...validation.criteria] });
  line.emit({
    type: "closing",
    line: name,
    hito,
    state: why ? "red" : "green",
    why,
    fix: fixes.join(", ") || undefined,
  });
  for (const file of checkpoints) line.emit({ type: "checkpoint", line: name, file });
  return checkpoints;
}
