import { shortCommit } from "../git/git.ts";
import { gitAsPerson, identityOf } from "../git/identity.ts";
import { moveBranch } from "../git/move_branch.ts";
import { committerFor } from "../history/commit_rules.ts";
import { lineBranch } from "../history/line_refs.ts";
import { howToPublish } from "../history/tips.ts";
import type { CheckResult } from "../journal/landings.ts";
import { reworkRecords } from "../journal/reworks.ts";
import { formatChecks } from "../line/evidence.ts";
import { forgottenLandings, restoreLandings } from "../line/restore.ts";
import { Draft } from "../plan/draft.ts";
import { isUnfinished, readPlan } from "../plan/read_plan.ts";
import type { Caller, Progress } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { type Project, writableProjectOf } from "../project/project.ts";
import { OpsError, restated } from "../text/errors.ts";
import { oneLine, shortList } from "../text/plain.ts";
import { requireApproval } from "../tracker/approval.ts";
import { approveMilestone } from "./approve.ts";
import { type BranchMove, refuseLocalChanges, undoMove } from "./base_checkout.ts";
import { runChecks } from "./check_merge.ts";
import { type Combined, combineWithBase } from "./combine.ts";
import { commitPlan } from "./commit_plan.ts";
import { findWork, namesOf, type Work } from "./locate_work.ts";
import { assess, refusalOf } from "./obstacle.ts";
import { type Packet, packetOf } from "./packet.ts";

/** The approval that `accept` needs, and what it may let through. */
export interface AcceptOptions extends Progress {
  /** A person's words, such as `approve orders`, or the function that shows them the packet and asks. */
  approve?: string | ((packet: Packet) => Promise<string | undefined>);
  /** Takes code that was cancelled or sent back all the same, and records that. */
  keepCode?: boolean;
}

/** The answer of `ops accept`. */
export interface Accepted {
  /** The milestone's slug, or several with spaces between them. */
  hito: string;
  /** The line that the work was built on. */
  line: string;
  /** The name of the branch that has the work now. */
  base: string;
  /** The commit that was checked and brought into the base; null when the base had the work already. */
  merged: string | null;
  /** Those that ran before the approval was recorded. */
  checks: CheckResult[];
  /** The subtasks that became `[x]`, by full id when there were several milestones. */
  approved: string[];
  /** The files of the checkpoints that were resolved. */
  checkpoints: string[];
  /** The plan files that were committed. */
  committed: string[];
  /** What it takes to bring the base's upstream up to date, if anything. Accepting pushes no code. */
  toPublish: "push" | "pull-and-push" | null;
  /** The remote that `toPublish` is about. */
  remote: string;
  /** Whether the line still has a milestone to build. */
  hasWorkLeft: boolean;
}

/**
 * Checks the work of one milestone or several, merged with the base, brings it in, and records the approval. When it throws, nothing has
 * changed. Each step finds out whether it is done already, so after a crash it can simply be run again.
 */
export async function accept(
  caller: Caller,
  hito: string | readonly string[],
  options: AcceptOptions = {},
): Promise<Accepted> {
  const opened = await writableProjectOf(caller, options);
  const project = { ...opened, git: await gitAsPerson(opened) };
  const work = await findWork(project, hito, { fetches: true });
  const { milestones, line, tips, isInUpstream } = work;
  const [base, slugs] = [tips.base.name, milestones.map(({ slug }) => slug)];

  const { obstacle, combined, strays } = await assess(project, work, options);
  if (obstacle) throw refusalOf("accept", work, obstacle);
  const moveTo = (merge?: Combined): BranchMove | undefined =>
    merge?.kind === "merged" && !isInUpstream ? { from: tips.local, to: merge.commit } : undefined;
  if (!isInUpstream) await refuseLocalChanges(project, base, moveTo(combined));
  const { handle: by } = await identityOf(project.git);
  const approveAll = (draft: Draft, checks?: string): Recorded => {
    const kept = strays.filter(({ remover }) => !slugs.includes(remover?.hito ?? ""));
    const each = milestones.map((shown, index) => {
      const done = approveMilestone(draft, {
        shown,
        settings: project.settings,
        by,
        base,
        checks,
        kept: index > 0 ? [] : kept,
      });
      return { ...done, approved: done.approved.map((id) => slugs.length > 1 ? `${shown.slug}/${id}` : id) };
    });
    return {
      approved: each.flatMap(({ approved }) => approved),
      checkpoints: each.flatMap(({ checkpoints }) => checkpoints),
    };
  };
  // A rehearsal, so that a broken checkpoint is found before the checks and not after.
  approveAll(new Draft(work.situation.files, new Date()));

  const { approve, keepCode } = options;
  const words = typeof approve === "function" ? await approve(await packetOf(project, work, { keepCode })) : approve;
  const names = [slugs, [hito].flat(), milestones.map(({ name }) => name)].map((all) => all.join(" "));
  requireApproval(words, names, `ops accept ${namesOf(work)}${keepCode ? " --keep-code" : ""} `);
  const move = moveTo(combined) &&
    moveTo(await combineWithBase(project, work, committerFor(project, line, { mayPrompt: true })));
  const checks = await runChecks(project, work, move?.to);
  project.signal?.throwIfAborted();
  const shownChecks = move || checks.length > 0 ? formatChecks(checks) : undefined;
  const recorded = await mergeAndRecord(project, work, { move, record: (draft) => approveAll(draft, shownChecks) });
  for (const slug of slugs) reworkRecords(project).remove(slug);
  if (combined?.kind === "merged" && combined.leftOut.length > 0) {
    project.warn(
      `this checkout's plan was kept, and not the copy on ${lineBranch(line)}: ${combined.leftOut.join(", ")}`,
    );
  }

  const left = work.leftBehind.map(({ id, subject }) => `${shortCommit(id)} ${oneLine(subject, 60)}`);
  if (left.length > 0) {
    project.warn(`commits by hand stay on ${lineBranch(line)}, behind other work: ${shortList(left, 5)}`);
  }

  // A commit on a base that only takes pull requests could never be pushed, and would part it from its upstream.
  const committed = isInUpstream ? [] : await commitPlan(project, work, base).catch((error) => {
    if (!(error instanceof OpsError)) throw error;
    project.warn(`${namesOf(work)} is accepted, but its plan files aren't committed: ${error.message}`);
    return [];
  });
  const toPublish = move || committed.length > 0 ? await howToPublish(project, line) : null;
  const remote = tips.base.upstream?.remote ?? project.git.remote;
  return {
    hito: slugs.join(" "),
    line,
    base,
    merged: move?.to ?? null,
    checks,
    ...recorded,
    committed,
    toPublish,
    remote,
    hasWorkLeft: work.situation.headsOf(line).some(isUnfinished),
  };
}

type Recorded = Pick<Accepted, "approved" | "checkpoints">;

/** The base moves under the store's lock, once the plan is known to be as shown, and moves back if that can't be saved. */
async function mergeAndRecord(
  project: Project,
  work: Work,
  { move, record }: { move: BranchMove | undefined; record(draft: Draft): Recorded },
): Promise<Recorded> {
  const [base, names] = [work.tips.base.name, namesOf(work)];
  const { files } = await project.store.read({ maxAgeMs: Infinity });
  const forgotten = (await forgottenLandings(project, readPlan(files))).filter(({ hito }) =>
    work.milestones.some(({ slug }) => slug === hito)
  );
  const again = { "to go on": `ops accept ${names}` };
  let hasMoved = false;
  try {
    return await changePlan(project, (draft) => {
      restoreLandings(draft, forgotten);
      return record(draft);
    }, {
      summary: `accept ${names}`,
      async beforeSaving() {
        if (!move || hasMoved) return;
        hasMoved = await moveBranch(project, base, move);
        if (!hasMoved) throw new OpsError(`${base} moved while the checks ran; nothing was changed`, again);
      },
    });
  } catch (error) {
    if (!move || !hasMoved) throw error;
    await undoMove(project, base, move).catch(() => {
      throw restated(error, `${base} has the work of ${names}, but the approval isn't recorded: `, again);
    });
    throw error;
  }
}
