import { openGit } from "../git/git.ts";
import { gitConfigFor, identityOf } from "../git/identity.ts";
import { moveBranch } from "../git/move_branch.ts";
import { howToPublish } from "../history/tips.ts";
import type { CheckResult } from "../journal/landings.ts";
import { closingChecks, ownChecksOf } from "../line/closing.ts";
import { formatChecks } from "../line/evidence.ts";
import { forgottenLandings, restoreLandings } from "../line/restore.ts";
import { Draft } from "../plan/draft.ts";
import { readPlan } from "../plan/read_plan.ts";
import type { Caller, Progress } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { type Project, writableProjectOf } from "../project/project.ts";
import { lineSettings, requireChecks } from "../settings/line_settings.ts";
import { OpsError, restated } from "../text/errors.ts";
import { lastLines } from "../text/failure.ts";
import { oneLine, shellWord } from "../text/plain.ts";
import { requireApproval } from "../tracker/approval.ts";
import { checkCommit } from "../workspace/verify.ts";
import { type Acceptance, approveMilestone } from "./approve.ts";
import { type BranchMove, refuseLocalChanges, undoMove } from "./base_checkout.ts";
import { combineWithBase, conflictError } from "./combine.ts";
import { commitPlan } from "./commit_plan.ts";
import type { MilestoneWork } from "./locate_work.ts";
import { obstacleTo } from "./obstacle.ts";
import { findWork, type Packet, packetOf } from "./packet.ts";

export interface AcceptOptions extends Progress {
  /** A person's words, such as `apruebo orders`, or the function that shows them the packet and asks. */
  approve?: string | ((packet: Packet) => Promise<string | undefined>);
}

export interface Accepted {
  hito: string;
  line: string;
  base: string;
  /** The commit that was checked and brought into the base; null when the base had the work already. */
  merged: string | null;
  checks: CheckResult[];
  /** The subtasks that became `[x]`, the checkpoints that were resolved, and the plan files that were committed. */
  approved: string[];
  checkpoints: string[];
  committed: string[];
  /** What it takes to bring the base's upstream up to date, if anything. Accepting pushes no code. */
  toPublish: "push" | "pull-and-push" | null;
}

/**
 * Checks a milestone's work merged with the base, brings it in, and records the approval. When it throws, nothing has
 * changed. Each step finds out whether it is done already, so after a crash it can simply be run again.
 */
export async function accept(caller: Caller, hito: string, options: AcceptOptions = {}): Promise<Accepted> {
  const opened = await writableProjectOf(caller, options);
  const identity = await identityOf(opened.git);
  const git = openGit(opened.repository?.top ?? opened.root, { config: gitConfigFor(identity) });
  const project = { ...opened, git };
  const { situation, work } = await findWork(project, hito, { fetches: true });
  const { milestone, tips, isInUpstream } = work;
  const { slug, line } = milestone;
  const base = tips.base.name;

  const obstacle = obstacleTo(work);
  if (obstacle) throw new OpsError(`cannot accept ${slug}: ${obstacle.why}`, { "to go on": obstacle.wayOut });
  const combined = await combineWithBase(git, work);
  if (combined.kind === "conflict") throw conflictError(work, combined);
  const move = combined.kind === "merged" ? { from: tips.local, to: combined.commit } : undefined;
  if (!isInUpstream) await refuseLocalChanges(project, base, move);
  const approval: Acceptance = { shown: milestone, settings: project.settings, by: identity.handle, base };
  // A rehearsal, so that a broken checkpoint is found before the checks and not after.
  approveMilestone(new Draft(situation.files, new Date()), approval);

  const { approve } = options;
  const words = typeof approve === "function" ? await approve(await packetOf(project, { situation, work })) : approve;
  requireApproval(words, [slug, milestone.name]);
  const checks = await runChecks(project, { work, commit: move?.to });
  project.signal?.throwIfAborted();
  const recorded = await mergeAndRecord(project, {
    ...approval,
    checks: move || checks.length > 0 ? formatChecks(checks) : undefined,
  }, move);

  // A commit on a base that only takes pull requests could never be pushed, and would part it from its upstream.
  const committed = isInUpstream ? [] : await commitPlan(project, milestone, base).catch((error) => {
    if (!(error instanceof OpsError)) throw error;
    project.warn(`${slug} is accepted, but its plan files aren't committed: ${error.message}`);
    return [];
  });
  const toPublish = move || committed.length > 0 ? await howToPublish(project, line) : null;
  return { hito: slug, line, base, merged: move?.to ?? null, checks, ...recorded, committed, toPublish };
}

async function runChecks(
  project: Project,
  { work: { milestone, pieces, tips }, commit: merged }: { work: MilestoneWork; commit?: string },
): Promise<CheckResult[]> {
  const { slug, line } = milestone;
  const settings = lineSettings(project.settings, line);
  const checks = merged ? requireChecks(settings, line) : settings.verify ?? [];
  // A `[~]` with no commit has its work somewhere else.
  const elsewhere = new Set(pieces.filter(({ place }) => place === "elsewhere").map(({ subtask }) => subtask));
  const further = closingChecks(
    settings,
    ownChecksOf(milestone, (subtask) => subtask.state === "x" || !elsewhere.has(subtask)),
  );
  // Work that a person merged has had the base's own checks, but not the milestone's.
  if (further.length + (merged ? checks.length + settings.setup.length : 0) === 0) return [];
  const commit = merged ?? tips.target;
  project.onProgress?.(
    `checking ${slug} merged with ${tips.base.name}: ${oneLine([...checks, ...further].join("; "), 400)}`,
  );
  const { results, failure, logFile } = await checkCommit(project, {
    line,
    commit,
    checks,
    further,
    before: tips.target,
  });
  if (!failure) return results;
  throw new OpsError(`${slug} merged with ${tips.base.name} is red: ${failure.why}; nothing was changed`, {
    output: lastLines(failure.output),
    "all of it": logFile,
    "to go on": `ops rework ${shellWord(slug)} <X.Y> "what to change"`,
  });
}

/** The base moves under the store's lock, once the plan is known to be as shown, and moves back if that can't be saved. */
async function mergeAndRecord(
  project: Project,
  approval: Acceptance,
  move: BranchMove | undefined,
): Promise<ReturnType<typeof approveMilestone>> {
  const { base, shown: { slug } } = approval;
  const { files } = await project.store.read({ maxAgeMs: Infinity });
  const forgotten = (await forgottenLandings(project, readPlan(files))).filter(({ hito }) => hito === slug);
  const again = { "to go on": `ops accept ${shellWord(slug)}` };
  let hasMoved = false;
  try {
    return await changePlan(project, (draft) => {
      restoreLandings(draft, forgotten);
      return approveMilestone(draft, approval);
    }, {
      summary: `accept ${slug}`,
      async beforeSaving() {
        if (!move || hasMoved) return;
        hasMoved = await moveBranch(project, base, move);
        if (!hasMoved) throw new OpsError(`${base} moved while the checks ran; nothing was changed`, again);
      },
    });
  } catch (error) {
    if (!move || !hasMoved) throw error;
    await undoMove(project, base, move).catch(() => {
      throw restated(error, `${base} has the work of ${slug}, but the approval isn't recorded: `, again);
    });
    throw error;
  }
}
