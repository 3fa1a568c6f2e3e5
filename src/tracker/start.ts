import { holdFinder } from "../gates/read_gates.ts";
import { quickSituation } from "../line/quick_situation.ts";
import { byHand, decide } from "../line/decide.ts";
import { restoreLandings } from "../line/restore.ts";
import { Draft } from "../plan/draft.ts";
import { findSubtask } from "../plan/find_milestone.ts";
import { fullId, isCancelled, type Milestone, type Subtask } from "../plan/milestone.ts";
import type { Survey } from "../plan/pick.ts";
import { requireMove } from "../plan/transitions.ts";
import type { Caller, Progress } from "../project/caller.ts";
import { type Project, workFolder, writableProjectOf } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { AGENT_NAMES, type AgentName } from "../settings/schema.ts";
import { findProgram } from "../system/find_program.ts";
import { OpsError } from "../text/errors.ts";
import { shellWord } from "../text/plain.ts";
import { annotateMilestone } from "./annotate_milestone.ts";
import { applyProposals, type Settled } from "./apply_proposals.ts";
import { claimSubtask } from "./claim.ts";
import { isAnothers, staleAdvice } from "./claims.ts";
import { nextStep, planOf, workToTake } from "./next_step.ts";
import { openMilestone, withHandle } from "./open_milestone.ts";
import { type Proposal, proposeRecovery } from "./recovery.ts";
import { titleOf } from "./subtask_entries.ts";
import { readSources } from "./working_copy.ts";

/** The subtask that a sitting is for. */
export interface Started {
  /** The milestone's slug. */
  hito: string;
  /** The subtask's `X.Y`. */
  id: string;
  /** Its text up to the definition of done. */
  title: string;
  /** It was in progress already, and nobody else's. */
  isResumed: boolean;
  /** The line's first coding CLI, else one that is installed, else `claude`. */
  agent: AgentName;
  /** The shell command that opens an agent on it, from any folder. */
  command: string;
}

/** How each agent is opened for a conversation that begins with a given message. */
const SESSIONS: Record<AgentName, string> = {
  claude: "claude",
  codex: "codex",
  gemini: "gemini --prompt-interactive",
  opencode: "opencode --prompt",
};

/** Claims a subtask, by default the next one, for a fresh agent session. Naming one waives what it waits for. */
async function startSubtask(project: Project, name: string, id?: string): Promise<Started> {
  const { handle, files, milestone, forgotten } = await withHandle(project, openMilestone(project, name));
  const restored = new Draft(files, new Date());
  restoreLandings(restored, forgotten);
  const { survey, halts, situation: { gates } } = decide(quickSituation(project, restored), byHand(milestone));
  for (
    const { text, command } of survey.taken.flatMap((one) =>
      isAnothers(one, handle) && one.id !== id && staleAdvice(one) || []
    )
  ) {
    project.warn(`${text}; to free it: ${command}`);
  }
  const chosen = id ?? workToTake(survey, handle)?.id;
  const subtask = chosen === undefined ? undefined : findSubtask(milestone, chosen);
  if (!subtask || isCancelled(milestone)) {
    const { text, command } = nextStep(files, milestone, { handle, holdOf: holdFinder(gates.humanActions) });
    throw new OpsError(`${milestone.slug} has nothing to start`, { next: text, command: command ?? undefined });
  }
  if (subtask.state !== ">") requireMove(subtask, ">");
  if (subtask.state === "~") {
    throw new OpsError(`${fullId(subtask)} is [~]: it is built, and waits for approval`, {
      "it can go to": `[x] by: ops milestone done ${milestone.slug} ${subtask.id}\n` +
        `[-] by: ops milestone cancel ${milestone.slug} ${subtask.id}`,
    });
  }
  const plan = planOf(files, milestone, subtask);
  if (plan?.exists === false) {
    throw new OpsError(`${fullId(subtask)} is [complejo] and has no plan, so it wasn't claimed`, {
      "to go on": `write its waves, files and symbols in ${files.shown(plan.file)}, then start it again`,
    });
  }
  const isResumed = subtask.state === ">" && !isAnothers(subtask, handle);
  const claim = isResumed ? undefined : await claimSubtask(project, milestone.slug, subtask.id);
  if (claim && !claim.ok) {
    throw new OpsError(`${claim.result}: ${claim.detail}`, { "to free it": staleAdvice(subtask)?.command });
  }

  for (const caution of cautions(survey, subtask)) project.warn(caution);
  for (const { file, why } of halts) project.warn(`${file} halts this line: ${why}`);
  const agent = sessionAgent(project, milestone);
  const command = sessionCommand(project, milestone, { agent, subtask, plan: plan && files.shown(plan.file) });
  return { hito: milestone.slug, id: subtask.id, title: titleOf(subtask), isResumed, agent, command };
}

function cautions(survey: Survey, subtask: Subtask): string[] {
  const on = survey.waiting.find((waiting) => waiting.subtask.id === subtask.id)?.on;
  if (on) return [`${subtask.id} waits for ${fullId(on)}, which is [${on.state}]`];
  return survey.held.some(({ id }) => id === subtask.id) ? [`${subtask.id} has an open human action: ops context`] : [];
}

/** Nobody can talk to a `command`, so an installed CLI stands in for it. */
function sessionAgent({ settings }: Project, { line }: Milestone): AgentName {
  const [named] = lineSettings(settings, line).agent.flatMap((one) =>
    typeof one === "string" ? [one] : "cli" in one ? [one.cli] : []
  );
  return named ?? AGENT_NAMES.find((name) => findProgram(name)) ?? "claude";
}

/** The message names the subtask and quotes none of the plan, so no plan text gets into a command. */
function sessionCommand(
  project: Project,
  milestone: Milestone,
  work: { agent: AgentName; subtask: Subtask; plan: string | null },
): string {
  const [slug, { id }] = [shellWord(milestone.slug), work.subtask];
  const message =
    `Build subtask ${id} of the milestone ${slug}, and no other. For its context, run: ops milestone show ${slug}` +
    `${work.plan ? ` and read ${work.plan}` : ""} ; when you stop, run: ops milestone end ${slug} ${id}`;
  return `cd ${shellWord(workFolder(project))} && ${SESSIONS[work.agent]} ${shellWord(message)}`;
}

/** What was put right in a milestone before a sitting. */
export interface Refreshed {
  /** What was mended in its form, in words. */
  repairs: string[];
  /** Each move that the evidence suggests, of which only the sure ones are applied. */
  proposals: Settled[];
}

/** Refreshes a milestone, so that work which is already done isn't handed out again, and then starts a subtask. */
export async function startSitting(
  caller: Caller,
  name: string,
  { id, ...progress }: Progress & { id?: string } = {},
): Promise<Started & Refreshed> {
  const project = await writableProjectOf(caller, progress);
  const opened = await openMilestone(project, name);
  const { slug } = opened.milestone;
  if (id !== undefined) findSubtask(opened.milestone, id);
  const { proposals: found } = await proposeRecovery(await readSources(project, opened.files), opened);
  // Changed files alone prove less here than in `update`: whoever starts again may be halfway through them.
  const isSure = (proposal: Proposal): boolean =>
    proposal.kind === "restore" || (proposal.kind === "upgrade" && Boolean(proposal.commit) && proposal.id !== id);
  const settled = await applyProposals(project, found, { confirm: isSure });
  const repairs = await annotateMilestone(project, slug, { keepsNumbers: true });
  project.signal?.throwIfAborted();
  const started = await startSubtask(project, slug, id);
  const proposals = settled.filter(({ id, to }) => id !== started.id || to === "~");
  return { ...started, repairs, proposals };
}
