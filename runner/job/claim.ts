import { editGate, frontMatterText } from "../../src/gates/edit_gate.ts";
import { bodyOf, PENDING, resolveCommand } from "../../src/gates/gate.ts";
import { actionTitle, readHumanActions } from "../../src/gates/read_gates.ts";
import { track, type Tracked } from "../../src/journal/records.ts";
import { type ClaimRecord, claimRecords, lostClaimRecords } from "../../src/journal/runs.ts";
import { taskKey } from "../../src/journal/tasks.ts";
import { decide, type Question } from "../../src/line/decide.ts";
import { readSituation } from "../../src/line/situation.ts";
import { details } from "../../src/plan/details.ts";
import type { Draft } from "../../src/plan/draft.ts";
import { markSubtask } from "../../src/plan/edit_milestone.ts";
import { planFile, PLANNING, textOf } from "../../src/plan/files.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import type { Project } from "../../src/project/project.ts";
import { digest } from "../../src/system/digest.ts";
import { thisProcess } from "../../src/system/process_identity.ts";
import { randomToken } from "../../src/system/token.ts";
import { localMinute } from "../../src/text/format.ts";
import { textField } from "../../src/text/front_matter.ts";
import { blockQuote, oneLine, shellWord } from "../../src/text/plain.ts";
import { yamlString } from "../../src/text/yaml.ts";
import type { Line } from "../queue/line.ts";
import type { Briefing } from "./job.ts";

const QUOTE_LIMIT = 6000;

export type Claimed = Briefing & { claim: Tracked<ClaimRecord> };

/** Claims a subtask that `decision` found ready, unless a gate, a person or another runner got in between. */
export async function claimReady(
  { host: { project, identity: { handle } }, run, leases }: Line,
  question: Question,
  { milestone: seen, subtask: chosen }: Pick<Briefing, "milestone" | "subtask">,
): Promise<Claimed | undefined> {
  const { hito, id } = chosen;
  await leases?.ensure();
  const token = leases?.newToken() ?? randomToken();
  const record: ClaimRecord = {
    ...{ token, run, process: thisProcess(), line: question.line, hito, id, text: details(chosen).text },
    taskKey: taskKey(seen, chosen),
    allow: details(chosen).allowed,
    started: new Date().toISOString(),
  };
  claimRecords(project).write(token, record);
  const briefing = await changePlan(project, (draft): Briefing & Pick<ClaimRecord, "fresh"> | undefined => {
    const { milestone, survey, situation: { gates, plan: { find } } } = decide(
      readSituation(draft, project.settings),
      question,
    );
    const subtask = survey.ready.find((ready) => ready.hito === hito && ready.id === id && ready.body === chosen.body);
    if (!milestone || !subtask) return undefined;
    const claim = { handle, token, time: localMinute(draft.now) };
    draft.edit(milestone, markSubtask(milestone, subtask, { state: ">", claim }));
    const actions = gates.humanActions.filter(({ task }) => task === fullId(subtask));
    const asked = actions.map(({ frontMatter }) => frontMatter && textField(frontMatter, "fresh")).join("");
    return {
      milestone,
      subtask,
      find,
      plan: textOf(draft, planFile(subtask)),
      answers: actions.map(bodyOf),
      fresh: asked ? digest(asked) : undefined,
    };
  }, { summary: `claim ${hito} ${id} by ${handle}` });
  if (!briefing) claimRecords(project).remove(token);
  return briefing && { ...briefing, claim: track(claimRecords(project), token, { ...record, fresh: briefing.fresh }) };
}

/** Returns a subtask to `[ ]` if it still carries the claim. With a request, it gives the human action's path. */
export async function releaseClaim(
  project: Project,
  claim: ClaimRecord,
  request?: ActionRequest,
): Promise<string | undefined> {
  const released = await freeClaimed(project, claim, request);
  if (!released) lostClaimRecords(project).write(claim.token, claim);
  claimRecords(project).remove(claim.token);
  return released?.file;
}

/** The plan's side of a release. Gives nothing when no subtask carries the claim. */
export function freeClaimed(
  project: Project,
  claim: Pick<ClaimRecord, "token" | "hito" | "id">,
  request?: ActionRequest,
): Promise<{ file?: string } | undefined> {
  return changePlan(project, (draft) => {
    const claimed = findClaimed(draft, claim);
    if (!claimed) return undefined;
    // The action is written first, so that no crash leaves the subtask free without it.
    const file = request && writeHumanAction(draft, claimed.subtask, request);
    draft.edit(claimed.milestone, markSubtask(claimed.milestone, claimed.subtask, { state: " " }));
    return { file };
  }, { summary: `release ${claim.hito} ${claim.id}` });
}

export interface ActionRequest {
  /** One sentence on what happened, and the agent's words or the output behind it. */
  why: string;
  quote: string;
  keptRef: string | undefined;
}

/** Writes the human action that holds a subtask back, or reopens its earlier one. Gives the path. */
function writeHumanAction(draft: Draft, subtask: Subtask, request: ActionRequest): string {
  const task = fullId(subtask);
  const earlier = readHumanActions(draft).find((action) =>
    action.task === task && action.frontMatter && !action.file.startsWith("/")
  );
  let name = earlier?.name ?? `${subtask.hito}-${subtask.id}`;
  for (let copy = 2; !earlier && draft.read(`${PLANNING}/human/${name}.md`) !== undefined; copy++) {
    name = `${subtask.hito}-${subtask.id}-${copy}`;
  }
  const file = earlier?.file ?? `${PLANNING}/human/${name}.md`;
  const body = [
    oneLine(request.why, 1000),
    request.quote.trim() && blockQuote(request.quote.slice(-QUOTE_LIMIT)),
    [
      ...request.keptRef ? [`- The work is kept at \`${request.keptRef}\`.`] : [],
      `- The full output: \`ops logs ${shellWord(task)}\``,
      `- To go on, answer below, then: \`${resolveCommand({ name })}\``,
      ...request.keptRef ? ["- The next attempt resumes that work. To start again without it, add `--fresh`."] : [],
    ].join("\n"),
    "## Answer",
  ].filter(Boolean).join("\n\n");
  const title = actionTitle(subtask);
  const frontMatter = frontMatterText({ task: yamlString(task), status: PENDING, title: yamlString(title) });
  draft.write(
    file,
    earlier
      ? editGate(earlier, { status: PENDING }, `# Again on ${localMinute(draft.now)}\n\n${body}`)
      : `${frontMatter}# ${task}: ${title}\n\n${body}\n`,
  );
  return draft.shown(file);
}
